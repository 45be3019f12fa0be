"""Branch flow in the less common ways to record and to read it, and on particular CPUs."""

import re

import pytest

from builder import pt
from builder.synth import needs_x86
from flow_support import (ENGINES, MISMATCH, NO_CODE, Program, assert_as_perf, begin, branches,
                          flow_of, recording_of)
from support import jsonl, needs_perf, of_kind, ptdump

pytestmark = needs_x86
each_engine = pytest.mark.parametrize("engine", ENGINES)


def saved(rec, tmp_path, *packets):
    if packets:
        rec.trace(*packets, time=10**6)
    return rec.write(tmp_path / "perf.data")


def addresses(path, itrace, *options):
    text = ptdump("script", f"--itrace={itrace}", "-F", "ip", *options, path).stdout
    return [int(word, 16) for word in text.split()]


def model(number):
    return f"GenuineIntel,6,{number},0"


# One of each form in Intel's manuals for APX, AVX10.2, AMX and the like.
NEWER_THAN_ZYDIS = [
    "d51801c8", "d518b8" + "11" * 8, "66d510b81111", "d590af4c2408", "d50850",  # REX2
    "62f4fc1801c8", "62f4fc1883c001", "62f4fc1881c011111111", "62f47d1881c01111",  # EVEX map 4
    "62f4fd1881c011111111", "62f47c0cf7d8", "62f4840af7c011111111", "62f4840af6c011",
    "62f4fc1824c803", "62f57d4858842411111111", "62f67c48980511111111", "62f37f4852c811",
    "62f17f48c2c811", "c4e27350c2", "c4e271e0042511111111", "c4e578fd4308", "c4e77bf8c011111111",
    "c4e371dec211", "0f38fc08", "480f388b4c2408", "f20f00f0", "f20f01c6",
]


def test_instructions_newer_than_zydis(tmp_path):
    source = "".join(f"i{n}: .byte {','.join(map(str, bytes.fromhex(code)))};"
                     for n, code in enumerate(NEWER_THAN_ZYDIS))
    p = Program(tmp_path / "a", source + "call: .byte 0xd5, 0x10, 0xff, 0xd0; end: syscall;"
                "jmpabs: .byte 0xd5, 0, 0xa1; .quad f; f: ret")
    path = saved(recording_of(p), tmp_path, begin(p.i0), pt.tip(p.jmpabs), pt.tip(p.f), pt.tnt("T"),
                 pt.pgd())
    assert flow_of(path)[1:] == [(p.call, p.jmpabs, "call"), (p.jmpabs, p.f, "jmp"),
                                 (p.f, p.end, "return"), (p.end, 0, "tr end syscall")]
    lines = ptdump("script", "--itrace=i0", "-F", "insn,insnlen", path).stdout.splitlines()
    assert [line.replace(" ", "") for line in lines[:-4]] == [
        f"ilen:{len(code) // 2}insn:{code}" for code in NEWER_THAN_ZYDIS]


def test_bytes_of_no_known_form_are_an_error(tmp_path):
    p = Program(tmp_path / "a", "a: nop; b: .byte 0xc4, 0xef, 0x78, 0, 0xc0; syscall")
    assert flow_of(saved(recording_of(p), tmp_path, begin(p.a), pt.pgd()))[1:] == [(NO_CODE, p.b)]


FILTERED = "out: ret; a: jmp b; nop; b: call out; c: jz out; d: jz a; past: ret"


@each_engine
@pytest.mark.parametrize("ranges", ["filter {a}/{size}@{link}",
                                    "filter 0x9000/0x8@{path},filter {a}/{size}@{path}",
                                    "stop 0x1000/0x1@{path},stop {past}/0x1@{path}"])
def test_filters_tell_where_a_trace_ended(tmp_path, engine, ranges):
    p = Program(tmp_path / "a", FILTERED)
    (tmp_path / "link").symlink_to("a")
    rec = recording_of(p, address_filter=ranges.format(
        a=hex(p.a - p.out + 0x1000), past=hex(p.past - p.out + 0x1000), size=hex(p.past - p.a),
        path=p.path, link=tmp_path / "link"))
    path = saved(rec, tmp_path, begin(p.a), pt.pgd(), pt.pge(p.c), pt.pgd(), pt.pge(p.d), pt.pgd(),
                 pt.pge(p.c), pt.tnt("N"), pt.pgd(p.past))
    assert [row for row in flow_of(path, "--engine", engine) if row[0]] == [
        (p.a, p.b, "jmp"), (p.b, p.out, "tr end call"), (p.c, p.out, "tr end jcc"),
        (p.d, p.past, "tr end jcc"), (p.d, p.past, "tr end jcc")]


def test_a_filter_on_another_file_ends_nothing(tmp_path):
    p = Program(tmp_path / "a", "a: jmp b; nop; b: jz a")
    rec = recording_of(p, address_filter="filter 0x1000/0x1@/elsewhere")
    assert flow_of(saved(rec, tmp_path, begin(p.a), pt.pgd()))[1:] == [(p.a, p.b, "jmp"),
                                                                       (MISMATCH, p.b)]


@each_engine
def test_a_call_out_of_a_filter_returns_unseen(tmp_path, engine):
    p = Program(tmp_path / "a", "a: call f; b: syscall; f: call out; c: ret; out: ret")
    rec = recording_of(p, address_filter=f"filter 0x1000/{p.out - p.a:#x}@{p.path}")
    path = saved(rec, tmp_path, begin(p.a), pt.pgd(p.out), pt.pge(p.c), pt.tnt("T"), pt.pgd())
    assert flow_of(path, "--engine", engine)[-2:] == [(p.c, p.b, "return"),
                                                      (p.b, 0, "tr end syscall")]


@each_engine
def test_a_mapping_made_before_the_next_stamp(tmp_path, engine):
    p = Program(tmp_path / "a", "a: call *%rax; b: call *%rax; c: syscall")
    early, late = (Program(tmp_path / f"{n}.so", "f: ret", base=n << 20) for n in (7, 8))
    rec = recording_of(p)
    early.map_into(rec, time=1500)
    late.map_into(rec, time=2500)
    path = saved(rec, tmp_path, begin(p.a), pt.tip(early.f), pt.tnt("T"), pt.tip(late.f),
                 pt.tnt("T"),
                 pt.tsc(2000))
    assert flow_of(path, "--engine", engine)[1:] == [
        (p.a, early.f, "call"), (early.f, p.b, "return"), (p.b, late.f, "call"), (NO_CODE, late.f)]
    assert branches("--itrace=b", path)[1]["to_dso"] == str(early.path)


LOOP = "a: jz b; nop; b: jz a; c: syscall; handler: iretq"


@pytest.mark.parametrize("cpu, is_overflow", [(0x4e, True), (0xa6, True), (0xbe, False)])
def test_skd007_overflow_inside_a_cyc(tmp_path, cpu, is_overflow):
    p = Program(tmp_path / "a", LOOP)
    path = saved(recording_of(p, "branch cyc ptw", cpuid=model(cpu)), tmp_path, begin(p.a), b"\x47",
                 pt.OVF, pt.fup(p.c), pt.pgd())
    for itrace in "be", "we":
        assert len(of_kind("lost", jsonl("script", f"--itrace={itrace}", path))) == is_overflow
    assert ((0, p.c, "tr strt") in flow_of(path)) == is_overflow


@each_engine
def test_skd010_no_fup_after_an_overflow(tmp_path, engine):
    p = Program(tmp_path / "a", LOOP)
    path = saved(recording_of(p, cpuid=model(0x5e)), tmp_path, begin(p.a), pt.OVF, pt.tnt("TT"),
                 pt.fup(p.b), pt.tip(p.handler), pt.tip(p.c), pt.pgd())
    assert flow_of(path, "--engine", engine)[1:] == [
        (p.b, p.handler, "hw int"), (p.handler, p.c, "iret"), (p.c, 0, "tr end syscall")]


@pytest.mark.parametrize("in_psb", [False, True])
def test_skz84_damaged_tma(tmp_path, in_psb):
    p = Program(tmp_path / "a", LOOP)
    tma = bytes.fromhex("027331a45c270019")
    status = pt.psb_plus(tma, tsc=1200, ip=p.b) if in_psb else pt.tsc(1200) + tma
    path = saved(recording_of(p, cpuid=model(0x8f)), tmp_path, begin(p.a), pt.tnt("T"), status,
                 pt.tnt("N"), pt.pgd())
    assert flow_of(path)[1:] == [(p.a, p.b, "jcc"), (p.c, 0, "tr end syscall")]


@pytest.mark.parametrize("cpu, after, is_stray", [(0x5c, "pge", True), (0x5f, "psb", True),
                                                  (0x5c, "tnt", False), (0xbe, "pge", False)])
def test_apl12_fup_while_tracing_is_off(tmp_path, cpu, after, is_stray):
    p = Program(tmp_path / "a", LOOP)
    rest = {"pge": pt.mode_exec() + pt.pge(p.c), "psb": begin(p.c, 1300), "tnt": pt.tnt("N")}[after]
    path = saved(recording_of(p, cpuid=model(cpu)), tmp_path, pt.psb_plus(tsc=1100), pt.OVF,
                 pt.fup(p.b), pt.tsc(1200), rest, pt.pgd())
    assert flow_of(path)[0] == (0, p.c if is_stray else p.b, "tr strt")


def test_quick_modes_and_notnt(tmp_path):
    p = Program(tmp_path / "a", "a: nop")
    packets = [begin(0x5000), pt.tip(0x6000), pt.fup(0x6004), pt.tip(0x7000),
               *[pt.PAD * 5000 + pt.psb_plus(tsc=1200, ip=0x7010)] * 5, pt.pgd()]
    path = saved(recording_of(p), tmp_path, *packets)
    every = [0x5000, 0x6000, 0x6004, 0x7000] + [0x7010] * 5
    assert addresses(path, "qi") == every
    assert addresses(path, "qqi") == [0x7010] * 5
    path = saved(recording_of(p, "branch notnt"), tmp_path, *packets)
    assert addresses(path, "i") == every
    assert [row[-1] for row in flow_of(path)] == ["tr strt", "hw int", "tr end"]
    assert "notnt" in ptdump("script", "--itrace=b", path).stderr


def test_power_events_take_the_address_of_their_fup(tmp_path):
    p = Program(tmp_path / "a", "a: nop; b: mwait; syscall")
    path = saved(recording_of(p, "branch pwr_evt"), tmp_path, begin(p.a), pt.mwait(0x21, 1),
                 pt.pwre(2, 1), pt.tsc(1200), pt.exstop(p.b), pt.pwrx(1, 3), pt.pgd(),
                 pt.pwre(2, 1),
                 pt.exstop())
    events = jsonl("script", "--itrace=p", path)[1:]
    assert [event["event"] for event in events] == ["mwait", "pwre", "exstop", "pwrx", "pwre",
                                                    "exstop"]
    assert {int(event["ip"], 16) for event in events[:4]} == {p.b}
    assert [events[n]["fields"]["has_ip"] for n in (2, 5)] == [1, 0]


@each_engine
def test_transaction_samples(tmp_path, engine):
    p = Program(tmp_path / "a", "a: xbegin fail; b: xend; c: jmp a; fail: syscall")
    path = saved(recording_of(p), tmp_path, begin(p.a), pt.mode_tsx(True), pt.fup(p.a),
                 pt.mode_tsx(),
                 pt.fup(p.b), pt.mode_tsx(True), pt.fup(p.a), pt.mode_tsx(abort=True), pt.fup(p.b),
                 pt.tip(p.fail), pt.pgd())
    assert addresses(path, "x") == [p.a, p.b, p.a, p.b]
    assert [event["event"][0]
            for event in jsonl("script", "--itrace=bx", "--engine", engine, path)] \
        == list("bttbttbb")
    assert [event["tsx"] for event in jsonl("script", "--itrace=x", "--engine", engine, path)] == [
        "begin", "commit", "begin", "abort"]
    assert ptdump("script", "--itrace=x", "-F", "flags,ip", "--where", 'tsx != "commit"',
                  path).stdout.split() == f"x {p.a:x} x {p.a:x} tx abrt {p.b:x}".split()


@needs_perf
@pytest.mark.parametrize("itrace", ["b", "bA", "cr", "i0", "i3iA"])
def test_instructions_per_cycle(tmp_path, itrace):
    """It is long enough for several chunks, across which the counts go on."""
    p = Program(tmp_path / "a", "a: nop; call f; b: jz a; c: jmp *%rax; f: nop; jz g; nop; g: ret")
    lap = (pt.cyc(45) + pt.tnt("TTT") + pt.cyc(20) + pt.tnt("NTN") + pt.cyc(7) + pt.tip(p.a)
           + pt.cyc(3) + pt.psb_plus(pt.cbr(10), tsc=1100, ip=p.a) + pt.PAD * 1000)
    path = saved(recording_of(p, "branch cyc"), tmp_path, pt.psb_plus(pt.cbr(10), tsc=1100),
                 pt.mode_exec(), pt.cyc(9), pt.pge(p.a), lap * 30, pt.cyc(5), pt.fup(p.a), pt.pgd())
    assert "IPC: " in ptdump("script", f"--itrace={itrace}", "-F", "ip,ipc", path).stdout
    assert_as_perf(path, itrace=itrace, fields="tid,ip,ipc")


def test_cycles_are_estimated_without_cyc(tmp_path):
    """1000 ticks at twice the TSC's rate."""
    p = Program(tmp_path / "a", "a: nop; nop; jz a")
    path = saved(recording_of(p), tmp_path, pt.psb_plus(pt.cbr(20), tsc=1100), pt.mode_exec(),
                 pt.pge(p.a), pt.tnt("T"), pt.tsc(2100), pt.tnt("TT"))
    assert [(row.get("insn_cnt"), row.get("cyc_cnt"))
            for row in branches("--itrace=b", "-F", "+ipc", path)] \
        == [(None, None), (None, None), (6, 2000), (None, None)]


def test_insn_trace_and_graph_function(tmp_path):
    p = Program(tmp_path / "a", "a: call leaf; call solve; call leaf; syscall;"
                                "solve: call leaf; ret; leaf: ret")
    path = saved(recording_of(p), tmp_path, begin(p.a), pt.tnt("TTTT"), pt.pgd())
    assert re.findall(r"insn: (\w\w)", ptdump("script", "--insn-trace", path).stdout) == \
        "e8 c3 e8 e8 c3 c3 e8 c3 0f".split()
    assert ptdump("script", "--itrace=b", "-F", "insn", path).stdout.split()[-3:] == ["insn:", "0f",
                                                                                      "05"]
    rows = jsonl("script", "--call-ret-trace", "--graph-function", "solv,solve", path)
    assert [(row["flags"], row["depth"]) for row in rows] == [
        (["call"], 1), (["call"], 2), (["return"], 2), (["return"], 1)]


EMULATION = ('a: call emulate; b: jmp a; emulate: jmp 1f; ud2; .ascii "perf,ptwrite  ";'
             "1: mov %rdi, %rax; bits: .rept 64; shl %rax; jc 1f; 1:; .endr; ret")


def payload_bits(value, first=0, end=65):
    """Those of a payload and of the return after it."""
    bits = (f"{value:064b}".replace("0", "N").replace("1", "T") + "T")[first:end]
    return b"".join(pt.tnt(bits[n:n + 6]) for n in range(0, len(bits), 6))


def payloads(*arguments):
    return [int(row["payload"], 16) for row in of_kind("ptwrite", jsonl(*arguments))]


@each_engine
def test_emulated_ptwrite(tmp_path, engine):
    """Payloads are split by PSBs and chunks, by a move to another CPU, and by an overflow."""
    p = Program(tmp_path / "a", EMULATION)
    rec = recording_of(p, cpus=2)
    values = [0x0123456789abcdef * (n + 1) % 2**64 for n in range(40)]
    split = [payload_bits(value, 0, n + 1) + pt.PAD * 2000
             + pt.psb_plus(tsc=1200, ip=p.bits + 5 * n + 5)
             + payload_bits(value, n + 1, 64) + pt.tip(p.b) for n, value in enumerate(values)]
    rec.trace(begin(p.a), payload_bits(42), *split, payload_bits(2**63 + 1, 0, 9),
              pt.fup(p.bits + 45),
              pt.pgd(), time=2000)
    rec.switch_to(0, time=2100)
    rec.switch_to(100, cpu=1, time=2200)
    path = saved(rec, tmp_path, begin(p.bits + 45, 2300), payload_bits(2**63 + 1, 9, 64),
                 pt.tip(p.b),
                 payload_bits(5, 0, 9), pt.OVF, pt.fup(p.bits + 45), payload_bits(6, 9, 64),
                 pt.tip(p.b),
                 payload_bits(7))
    for command in ["script"], ["script", "--itrace=bw"], ["ptwrite"], ["ptwrite", "--words"]:
        options = ["--engine", engine] * (command[0] == "script")
        assert payloads(*command, *options, path) == [42, *values, 2**63 + 1, 7]
    assert not payloads("script", "--itrace=qw", path)


@each_engine
def test_a_stub_at_an_odd_address_and_a_path_through_a_link(tmp_path, engine):
    p = Program(tmp_path / "a", "a: jmp one; nop; one: nopl 8(%rax,%rax); b: jmp two; nop;"
                                "two: nopl 8(%rax,%rax); c: jmp d; nop; d: syscall")
    (tmp_path / "link").symlink_to("a")
    (tmp_path / "probes").write_text("ptdump-probes 1\n" + "".join(
        f"event demo/{name} {number}\n"
        f"ptw:demo/{name} {tmp_path}/./link:{site - p.a + 0x1000:#x} x=%di\n"
        for number, name, site in ((7, "one", p.one), (8, "two", p.two))) + "end\n")
    rec = recording_of(p, "branch ptw fup_on_ptw", cpus=2)
    header, argument = pt.hit_words(8, 5, ip=0x1048)
    rec.trace(begin(p.a), pt.hit(7, 4, ip=0x1003), header, pt.fup(0x1054), pt.pgd(), time=2000)
    rec.switch_to(0, time=2100)
    rec.switch_to(100, cpu=1, time=2200)
    path = saved(rec, tmp_path, begin(0x1054, tsc=2300), argument, pt.pgd())
    assert flow_of(path, "--probes", tmp_path / "probes", "--engine", engine)[-3:] == [
        (0, 0x1054, "tr strt"), (p.c, p.d, "jmp"), (p.d, 0, "tr end syscall")]


@each_engine
def test_calls_outlast_the_pauses_in_a_chunk(tmp_path, engine):
    """Many CPUs make the pauses frequent. TIPs are deferred past their TNT."""
    p = Program(tmp_path / "a",
                "a: call f; b: syscall; f: call g; jz f; c: ret; g: jmp *%rax; h: ret")
    rec = recording_of(p, cpus=512)
    for cpu in range(511, 0, -1):
        rec.trace(pt.psb_plus(tsc=1100), cpu=cpu)
    rec.at(cpu=0)
    lap = pt.tnt("TTTT") + pt.tip(p.h) * 2
    path = saved(rec, tmp_path, begin(p.a), lap * 1000, pt.tip(p.h), pt.tnt("TNT"), pt.pgd())
    assert addresses(path, "be", "--engine", engine) == (
        [0, p.a] + [p.f, p.g, p.h, p.f + 5] * 2000 + [p.f, p.g, p.h, p.c, p.b])
