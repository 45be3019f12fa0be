"""perf reads from the builder's small recordings what the tests spelled out."""

import re

import pytest

from builder import PtRecording, Recording, pt, tracepoint_format, tracing_data
from support import needs_perf, perf

pytestmark = needs_perf


def script(rec, tmp_path, *args, **options):
    """perf script's lines, with single spaces."""
    path = rec.write(tmp_path / "perf.data", **options)
    source = dict(stdin=path.read_bytes()) if options.get("pipe") else {}
    text = perf("script", "--ns", "-i", "-" if source else path, *args, **source)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def words(rec, tmp_path, fields="tid", **options):
    lines = script(rec, tmp_path, "--itrace=qwe", "-F", fields + ",synth", **options)
    return [re.sub(r"IP: \d payload: (\w+).*", r"\1", line) for line in lines]


PACKETS = [
    (pt.PSB, "PSB"), (pt.tsc(0x1234), "TSC 0x1234"), (pt.tma(5, 6), "TMA CTC 0x5 FC 0x6"),
    (pt.cbr(7), "CBR 0x7"), (pt.pip(0x5000, True), "PIP 0x280 (NR=1)"),
    (pt.vmcs(0x6000), "VMCS 0x6"), (pt.mode_exec(32), "MODE.Exec IF:0 32"),
    (pt.mode_tsx(intx=True), "MODE.TSX TXAbort:0 InTX:1"), (pt.PSBEND, "PSBEND"),
    (pt.pge(0x401000), "TIP.PGE 0x401000"), (pt.tnt("TTN"), "TNT TTN (3)"),
    (pt.tnt("NTTTTTTN"), "TNT NTTTTTTN (8)"), (pt.tip(0x401234, 16), "TIP 0x1234"),
    (pt.tip(1 << 63, 64), "TIP 0x8000000000000000"), (pt.pgd(), "TIP.PGD no ip"),
    (pt.mtc(9), "MTC 0x9"), (pt.cyc(1000), "CYC 0x3e8"), (pt.mnt(11), "MNT 0xb"),
    (pt.mwait(0x21, 1), "MWAIT 0x100000021 Hints 0x21 Extensions 0x1"),
    (pt.pwre(2, 1), "PWRE 0x2100 HW:0 CState:2 Sub-CState:1"),
    (pt.exstop(0x10), "EXSTOP IP:1|FUP 0x10"),
    (pt.pwrx(1, 2, store=True), "PWRX 0x412 Last CState:1 Deepest CState:2 Wake Reason 0x4"),
    (pt.ptw(-1, 4), "PTWRITE 0xffffffff IP:0"), (pt.ptw(5, ip=0x20), "PTWRITE 0x5 IP:1|FUP 0x20"),
    (pt.block(1, {2: 3}, 4), "BBP SZ 4-byte Type 0x1|BIP ID 0x02 Value 0x3"),
    (pt.bep(0x30), "BEP IP:1|FUP 0x30"), (pt.evd(1, 0x40), "EVD Type 0x01 Payload 0x40"),
    (pt.cfe(1, 14, ip=0x50), "CFE IP:1 Type 0x01 Vector 0xe|FUP 0x50"),
    (pt.OVF, "OVF"), (pt.STOP, "TraceSTOP"),
]


def test_packets(tmp_path):
    rec = PtRecording()
    rec.trace(*(data for data, _ in PACKETS))
    dump = perf("report", "-D", "-i", rec.write(tmp_path / "perf.data"))
    listed = re.findall(r"^\.  [0-9a-f]{8}: .{48} (.*)", dump, re.MULTILINE)
    assert "|".join(listed) == "|".join(text for _, text in PACKETS)


def test_trig_which_no_perf_decodes():
    assert pt.trig(3) + pt.trig(1, count=0x102, more=True) == bytes.fromhex("d90003 d960010201")


@pytest.mark.parametrize("switches", ["cpu-wide", "task"])
@pytest.mark.parametrize("options", [{}, {"compress": "COMPRESSED"}], ids=str)
def test_per_cpu(tmp_path, switches, options):
    rec = PtRecording("ptw fup_on_ptw", cpus=2, switches=switches)
    rec.start("one", pid=100, time=1000)
    rec.fork(100, 101)
    rec.start("two", pid=200, cpu=1)
    rec.switch_to(100, 101, cpu=0, time=2000)
    rec.trace(pt.psb_plus(tsc=1100), pt.hit(7, 1, ip=0x7000), pt.psb_plus(tsc=2100), pt.ptw(3))
    rec.trace(pt.psb_plus(tsc=1500), pt.ptw(2), cpu=1)
    assert words(rec, tmp_path, "comm,tid,cpu,time", **options) == [
        "one 100 [000] 0.000001100: 0x7015054525731", "one 100 [000] 0.000001100: 0x1",
        "two 200 [001] 0.000001500: 0x2", "one 101 [000] 0.000002100: 0x3"]


@pytest.mark.parametrize("options", [{}, {"pipe": True}], ids=str)
def test_per_thread_without_time(tmp_path, options):
    rec = PtRecording(threads=[100, 101], timed=False)
    for tid in rec.threads:
        rec.start(tid=tid)
        rec.trace(pt.psb_plus(), pt.ptw(tid))
        rec.exit()
    assert words(rec, tmp_path, **options) == ["100 0x64", "101 0x65"]


def test_snapshots_that_overlap(tmp_path):
    first, second, third = (pt.psb_plus(tsc=1000 * n) + pt.ptw(n) for n in (1, 2, 3))
    rec = PtRecording(snapshot=True)
    rec.start()
    rec.trace(first, second, time=2500)
    rec.trace(second, third, time=3500)
    assert words(rec, tmp_path) == ["100 0x1", "100 0x2", "100 0x3"]


def test_aux_samples(tmp_path):
    rec = PtRecording()
    event = rec.sampling_event()
    rec.start()
    rec.sample(event, aux=pt.psb_plus(tsc=1000) + pt.ptw(5), time=2000)
    assert "payload: 0x5" in "".join(script(rec, tmp_path, "--itrace=qwe"))


def test_truncation(tmp_path):
    rec = PtRecording()
    rec.start()
    rec.trace(pt.psb_plus(tsc=1000), flags="truncated", time=2000)
    assert "Lost trace data" in "".join(script(rec, tmp_path, "--itrace=qwe"))


def test_pebs(tmp_path):
    rec = PtRecording("")
    rec.start()
    rec.hw_id(rec.pebs_event("cycles"), 1)
    rec.hw_id(rec.pebs_event("instructions", config=1), 32)
    rec.trace(pt.psb_plus(tsc=1000), pt.pebs(0x10, [32], 1100), pt.pebs(0x20, [1], 1200))
    assert script(rec, tmp_path, "--itrace=oe", "-F", "time,event,ip") == [
        "0.000001100: instructions: 10", "0.000001200: cycles: 20"]


def test_branches(tmp_path):
    (tmp_path / "code").write_bytes(bytes.fromhex("90 75fd ffe0"))  # nop; jnz back; jmp *%rax
    rec = PtRecording("branch")
    rec.start()
    rec.mmap(tmp_path / "code", 0x1000)
    rec.trace(pt.psb_plus(tsc=1000), pt.mode_exec(), pt.pge(0x1000), pt.tnt("TN"), pt.pgd())
    assert script(rec, tmp_path, "--itrace=be", "-F", "ip,addr") == [
        "0 => 1000", "1001 => 1000", "1003 => 0"]


@pytest.mark.parametrize("byte_order, options", [
    ("little", {}), ("big", {}), ("little", {"pipe": True}),
    ("little", {"compress": "COMPRESSED", "flush_size": 50}),
], ids=str)
def test_samples(tmp_path, byte_order, options):
    rec = Recording(byte_order=byte_order)
    rec.event("plain", mmap=1)
    rich = rec.event("rich", "identifier ip tid time period addr callchain raw regs_user "
                     "stack_user weight phys_addr", sample_regs_user=3, sample_stack_user=8)
    rec.comm("demo", pid=7, time=10)
    rec.sample(ip=0x10, period=3)
    rec.sample(rich, time=20, ip=0x20, addr=0x30, callchain=[-512, 0x20, 0x40], raw=b"abcde",
               regs_user=[1, 2], stack_user=bytes(8), weight=5, phys_addr=0x50)
    assert script(rec, tmp_path, "-F", "comm,tid,time,period,ip", "-G", **options) == [
        "demo 7 0.000000010: 3 10", "demo 7 0.000000020: 1 20"]
    if not options:
        dump = perf("report", "-D", "-i", tmp_path / "perf.data")
        for text in ("2: 0000000000000040", "BX    0x0000000000000002", "weight: 5",
                     "phys_addr: 0x50"):
            assert text in dump


def test_branch_stack(tmp_path):
    rec = Recording()
    rec.event(fields="ip tid branch_stack", branch_sample_type=8)
    rec.sample(branch_stack=[(1, 2, True, 9)])
    assert script(rec, tmp_path, "-F", "brstack")[0].startswith("0x1/0x2/M/-/-/9")


@pytest.mark.parametrize("byte_order, pipe", [("little", False), ("little", True), ("big", False)])
def test_tracepoint(tmp_path, byte_order, pipe):
    rec = Recording(byte_order=byte_order)
    rec.event("demo:tick", "ip tid time cpu raw", type=2, config=55)
    text = tracepoint_format("tick", 55, [("int a", 4), ("int b", 4)], '"%d %d", REC->a, REC->b')
    rec.feature("TRACING_DATA", tracing_data({"demo": [text]}, byte_order))
    # perf swaps a foreign sample as whole words, which these values survive in either order.
    rec.sample(raw=rec.pack("HBBIII", 55, 0, 0, 100, -1, -1))
    assert script(rec, tmp_path, "-F", "event,trace", pipe=pipe) == ["demo:tick: -1 -1"]


def test_compressed2_holds_the_stream_that_perf_reads_from_compressed():
    rec = Recording()
    rec.event()
    rec.sample(ip=1)
    old, new = (rec.to_bytes(pipe=True, compress=kind) for kind in ("COMPRESSED", "COMPRESSED2"))
    stream = old[old.index(b"\x28\xb5\x2f\xfd"):]
    assert new.endswith(rec.framed(83, rec.words(len(stream)) + stream + bytes(-len(stream) % 8)))
