"""Branch flow through each kind of packet that real traces hold, in a few instructions."""

import shutil

import pytest

from builder import pt
from builder.synth import needs_x86
from flow_support import (ENGINES, MISMATCH, NO_CODE, Program, assert_as_perf, begin, flow_of,
                          recording_of)
from support import jsonl, needs_perf, of_kind, ptdump

pytestmark = [needs_x86, pytest.mark.parametrize("engine", ENGINES)]


@pytest.fixture(name="check")
def checker(tmp_path, engine):
    def check(rec, expected, *options, as_perf=True):
        path = rec.write(tmp_path / "perf.data")
        assert flow_of(path, "--engine", engine, *options) == expected
        if as_perf and engine == "fast" and shutil.which("perf"):
            assert_as_perf(path)
        return path
    return check


def test_deferred_tips(tmp_path, check):
    p = Program(tmp_path / "a", "a: jz b; nop; b: jmp *%rax; c: call *%rax; d: syscall;"
                                "e: jz f; nop; f: ret")
    rec = recording_of(p)
    rec.trace(begin(p.a), pt.tnt("TTT"), pt.tip(p.c), pt.tip(p.e), pt.pgd(), time=2000)
    check(rec, [(0, p.a, "tr strt"), (p.a, p.b, "jcc"), (p.b, p.c, "jmp"), (p.c, p.e, "call"),
                (p.e, p.f, "jcc"), (p.f, p.d, "return"), (p.d, 0, "tr end syscall")])


def test_transactions(tmp_path, check):
    p = Program(tmp_path / "a", "a: xbegin fail; b: jz c; nop; c: xend; d: jmp again;"
                                "again: xbegin fail; e: nop; f: xabort $1; fail: syscall")
    rec = recording_of(p)
    rec.trace(begin(p.a), pt.mode_tsx(True), pt.fup(p.a), pt.tnt("T"), pt.mode_tsx(), pt.fup(p.c),
              pt.mode_tsx(True), pt.fup(p.again), pt.mode_tsx(abort=True), pt.fup(p.f),
              pt.tip(p.fail), pt.pgd(), time=2000)
    check(rec, [(0, p.a, "tr strt"), (p.b, p.c, "jcc x"), (p.d, p.again, "jmp"),
                (p.f, p.fail, "tx abrt"), (p.fail, 0, "tr end syscall")])


def test_32_bit_code(tmp_path, check):
    # In 64-bit code, 0x40 is a prefix and this load is four bytes longer.
    p = Program(tmp_path / "a", "a: inc %eax; mov 0x1234, %eax; b: call f; c: int $0x80;"
                                "f: dec %eax; g: ret", bits=32)
    rec = recording_of(p)
    rec.trace(begin(p.a, bits=32), pt.tnt("T"), pt.pgd(), time=2000)
    check(rec, [(0, p.a, "tr strt"), (p.b, p.f, "call"), (p.g, p.c, "return"),
                (p.c, 0, "tr end int")])


def test_far_jump_changes_the_mode(tmp_path, check):
    p = Program(tmp_path / "a", "a: ljmp *(%rax); .code32; b: mov 0x1234, %eax; c: jmp d; nop;"
                                "d: int $0x80")
    rec = recording_of(p)
    rec.trace(begin(p.a), pt.mode_exec(32), pt.tip(p.b), pt.pgd(), time=2000)
    check(rec, [(0, p.a, "tr strt"), (p.a, p.b, "jmp"), (p.c, p.d, "jmp"), (p.d, 0, "tr end int")],
          as_perf=False)


def test_address_filter(tmp_path, check):
    p = Program(tmp_path / "a", "a: jmp b; nop; b: call out; c: jmp *%rax; d: jz out; out: ret")
    rec = recording_of(p, address_filter=f"filter 0x1000/{p.out - p.a:#x}@{p.path}")
    rec.trace(begin(p.a), pt.pgd(p.out), pt.pge(p.c), pt.pgd(p.out), time=2000)
    expected = [(0, p.a, "tr strt"), (p.a, p.b, "jmp"), (p.b, p.out, "tr end call"),
                (0, p.c, "tr strt"), (p.c, p.out, "tr end")]
    check(rec, expected)
    # perf gives the target as the source of a conditional branch that leaves the filter.
    rec.trace(pt.pge(p.d), pt.pgd(p.out), time=3000)
    check(rec, expected + [(0, p.d, "tr strt"), (p.d, p.out, "tr end jcc")], as_perf=False)


@pytest.mark.parametrize("by_exec", [False, True])
def test_code_changes(tmp_path, check, by_exec):
    old = Program(tmp_path / "old", "a: jmp b; nop; b: syscall")
    new = Program(tmp_path / "new", "a: nop; b: call c; nop; nop; c: syscall")
    rec = recording_of(old)
    rec.trace(begin(old.a), pt.pgd(), time=2000)
    if by_exec:
        rec.comm("new", exec=True, time=2500)
    new.map_into(rec, time=3000)
    rec.trace(pt.tsc(3100), pt.pge(new.a), pt.pgd(), time=4000)
    check(rec, [(0, old.a, "tr strt"), (old.a, old.b, "jmp"), (old.b, 0, "tr end syscall"),
                (0, new.a, "tr strt"), (new.b, new.c, "call"), (new.c, 0, "tr end syscall")])


def test_interrupt_into_traced_code(tmp_path, check):
    p = Program(tmp_path / "a", "a: nop; b: nop; c: syscall; handler: iretq")
    rec = recording_of(p)
    rec.trace(begin(p.a), pt.fup(p.b), pt.tip(p.handler), pt.tip(p.b), pt.pgd(), time=2000)
    check(rec, [(0, p.a, "tr strt"), (p.b, p.handler, "hw int"), (p.handler, p.b, "iret"),
                (p.c, 0, "tr end syscall")])


def test_kernel_code_comes_from_kcore_dir(tmp_path, engine):
    user = Program(tmp_path / "a", "a: syscall; b: nop")
    folder = tmp_path / "recording"
    (folder / "kcore_dir").mkdir(parents=True)
    k = Program(folder / "kcore_dir/kcore", "_text: call f; a: sysretq; f: ret",
                base=0xffffffff81000000)
    (folder / "kcore_dir/kallsyms").write_text(f"{k.base:x} T _text\n{k.f:x} T f\n")
    with k.path.open("r+b") as kcore:
        kcore.seek(16)
        kcore.write(b"\4")  # ET_CORE
    rec = recording_of(user)
    rec.mmap("[kernel.kallsyms]_text", k.base, offset=k.base, misc=1)
    rec.trace(begin(user.a), pt.tip(k.base), pt.tnt("T"), pt.tip(user.b), time=2000)
    rec.write(folder / "data")
    assert flow_of(folder, "--engine", engine) == [
        (0, user.a, "tr strt"), (user.a, k.base, "syscall"), (k.base, k.f, "call"),
        (k.f, k.a, "return"), (k.a, user.b, "sysret")]


def test_overflow(tmp_path, check):
    p = Program(tmp_path / "a", "a: jz b; nop; b: jz a; c: jmp d; nop; d: syscall")
    rec = recording_of(p)
    rec.trace(begin(p.a), pt.tnt("T"), pt.OVF, pt.fup(p.c), pt.pgd(), time=2000)
    check(rec, [(0, p.a, "tr strt"), (p.a, p.b, "jcc"), (0, p.c, "tr strt"), (p.c, p.d, "jmp"),
                (p.d, 0, "tr end syscall")], as_perf=False)


def test_missing_code_is_one_error(tmp_path, check):
    p = Program(tmp_path / "a", "a: call *%rax; b: syscall")
    rec = recording_of(p)
    rec.mmap(tmp_path / "gone", 0x700000, build_id=b"\xab" * 20)
    inside = pt.tnt("TN") + pt.tip(0x700100) + pt.tnt("T")
    rec.trace(begin(p.a), pt.tip(0x700000), inside, pt.tip(p.b), pt.pgd(), time=2000)
    path = check(rec, [(0, p.a, "tr strt"), (p.a, 0x700000, "call"), (NO_CODE, 0x700000),
                       (0, p.b, "tr strt"), (p.b, 0, "tr end syscall")], as_perf=False)
    summary = ptdump("script", "--itrace=e", path).stderr
    assert f"gone (build id {'ab' * 20})" in summary and f"; {len(inside)} bytes" in summary


def test_mismatch_and_bad_packet(tmp_path, check):
    p = Program(tmp_path / "a", "a: jz a; b: jmp c; nop; c: syscall")
    rec = recording_of(p)
    rec.trace(begin(p.a), pt.tip(p.b), pt.pgd(), b"\x02\xff", pt.psb_plus(tsc=1200, ip=p.c),
              pt.pgd(), time=2000)
    check(rec, [(0, p.a, "tr strt"), (MISMATCH, p.a), (0, p.b, "tr strt"), (p.b, p.c, "jmp"),
                (p.c, 0, "tr end syscall"), ("Bad packet", p.b), (0, p.c, "tr strt"),
                (p.c, 0, "tr end syscall")], as_perf=False)


def test_endless_loop(tmp_path, engine):
    p = Program(tmp_path / "a", "a: jmp b; b: jmp a")
    rec = recording_of(p)
    rec.trace(begin(p.a), (pt.tnt("T") + pt.tip(p.a)) * 300, time=2000)
    flow = flow_of(rec.write(tmp_path / "perf.data"), "--engine", engine)
    assert sum(row[0] == "Never-ending loop" for row in flow) == 300
    assert len(flow) < 3000


def test_psbs_lose_and_repeat_nothing(tmp_path, check):
    """Each PSB comes between two direct jumps, and its FUP is compressed against zero."""
    p = Program(tmp_path / "a", "a: jmp b; nop; b: jmp c; nop; c: jz a")
    rec = recording_of(p)
    psb = pt.PSB + pt.tsc(1200) + pt.mode_exec() + pt.fup(p.b, bits=32) + pt.PSBEND
    rec.trace(begin(p.a), (psb + pt.tnt("T")) * 2000, time=2000)
    lap = [(p.a, p.b, "jmp"), (p.b, p.c, "jmp"), (p.c, p.a, "jcc")]
    check(rec, [(0, p.a, "tr strt")] + lap * 2000, as_perf=False)


def test_more_branches_than_a_chunk_holds(tmp_path, engine):
    p = Program(tmp_path / "a", "a: call f; b: syscall; f: jz f; g: ret")
    rec = recording_of(p)
    rec.trace(begin(p.a), pt.tnt("T" * 40) * 4000, pt.tnt("NT"), pt.pgd(), time=2000)
    lines = ptdump("script", "--itrace=be", "-F", "ip", "--engine", engine,
                   rec.write(tmp_path / "perf.data")).stdout.split()
    assert [int(ip, 16) for ip in lines] == [0, p.a] + [p.f] * 160000 + [p.g, p.b]


def test_hit_resumes_in_a_stub_on_another_cpu(tmp_path, check):
    p = Program(tmp_path / "a", "a: jmp one; nop; one: nopl 8(%rax,%rax); b: jmp two; nop;"
                                "two: nopl 8(%rax,%rax); c: jmp d; nop; d: syscall")
    tracefs = tmp_path / "tracefs"
    lines = ""
    for probe_id, name in enumerate(["one", "two"], 7):
        (tracefs / "events/demo" / name).mkdir(parents=True)
        (tracefs / "events/demo" / name / "id").write_text(f"{probe_id}\n")
        lines += f"ptw:demo/{name} {p.path}:{getattr(p, name) - p.a + 0x1000:#x} x=%di\n"
    (tracefs / "uprobe_events").write_text(lines)
    rec = recording_of(p, "branch ptw fup_on_ptw", cpus=2)
    header, argument = pt.hit_words(8, 5, ip=0x1043)
    rec.trace(begin(p.a), pt.hit(7, 4, ip=0x1003), header, pt.psb_plus(tsc=1200, ip=0x104c),
              pt.fup(0x104f), pt.pgd(), time=2000)
    rec.switch_to(0, time=2100)
    rec.switch_to(100, cpu=1, time=2200)
    rec.trace(begin(0x104f, tsc=2300), argument, pt.pgd(), time=3000)
    check(rec, [(0, p.a, "tr strt"), (p.a, p.one, "jmp"), (p.b, p.two, "jmp"),
                (0x104f, 0, "tr end async"), (0, 0x104f, "tr strt"), (p.c, p.d, "jmp"),
                (p.d, 0, "tr end syscall")], "--probes", tracefs, as_perf=False)


@needs_perf
def test_power_events(tmp_path, engine):
    p = Program(tmp_path / "a", "a: mwait; b: syscall")
    rec = recording_of(p, "branch pwr_evt")
    rec.trace(pt.psb_plus(pt.cbr(20), tsc=1100), pt.mode_exec(), pt.pge(p.a),
              pt.mwait(0x21, 1), pt.pwre(2, 1), pt.exstop(p.a), pt.pwrx(1, 3, interrupt=True),
              pt.cbr(20), pt.cbr(12), pt.pgd(), time=2000)
    path = rec.write(tmp_path / "perf.data")
    assert_as_perf(path, itrace="p", fields="tid,event,synth")
    events = jsonl("script", "--itrace=bep", "--engine", engine, path)
    assert [event["fields"]["cbr"] for event in events if event.get("event") == "cbr"] == [20, 12]
    assert len(of_kind("branch", events)) == 2 and not of_kind("error", events)


def test_quick_reads_no_code(tmp_path, engine):
    p = Program(tmp_path / "a", "a: nop")
    rec = recording_of(p)
    rec.trace(begin(0x5000), pt.tnt("T"), pt.tip(0x6000), pt.fup(0x6004), pt.pgd(), time=2000)
    path = rec.write(tmp_path / "perf.data")
    assert flow_of(path, "--itrace=qbe", "--engine", engine) == \
        [(0, 0x5000, "tr strt"), (0x6004, 0, "tr end async")]
