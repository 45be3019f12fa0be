"""Branch flow through the kernel: its code, its patches, its threads and its guests.

Each trace is spelt out beside the code, and the expected branches are read off the two.
"""

import subprocess

import pytest

from builder import pt
from builder.kernel import TEXT, KernelRecording, patched_kernel
from builder.synth import needs_x86
from calls_support import calls
from flow_support import ENGINES, NO_CODE, Program, begin, branches, flow_of, recording_of
from support import jsonl, of_kind, ptdump

pytestmark = needs_x86
each_engine = pytest.mark.parametrize("engine", ENGINES)


@pytest.fixture(name="machine")
def machine_maker(tmp_path):
    def machine(kernel, user="start: syscall; back: syscall", config="branch", **options):
        """Returns both programs and a recording. Labels with a capital are no symbols."""
        k = Program(tmp_path / "kernel", kernel, base=TEXT)
        u = Program(tmp_path / "app", user)
        subprocess.run(["objcopy", "-O", "binary", "-j", ".text", k.path, tmp_path / "text"],
                       check=True)
        code = (tmp_path / "text").read_bytes()
        rec = KernelRecording(code, {
            name: address for name, address in vars(k).items() if name != "base"
            and isinstance(address, int) and address - TEXT < len(code) and not name[0].isupper()
        }, config, **options)
        rec.start("demo", pid=100, time=1000)
        u.map_into(rec)
        return k, u, rec
    return machine


def saved(rec, tmp_path):
    return rec.write_folder(tmp_path / "recording")


@each_engine
def test_missing_kernel_costs_no_user_branch(tmp_path, engine):
    u = Program(tmp_path / "a",
                "a: call f; b: syscall; f: call g; c: ret; g: syscall; d: nop; e: ret")
    rec = recording_of(u)
    kernel = pt.tip(TEXT) + pt.tnt("TNT") + pt.tip(TEXT + 99) + pt.tnt("T")
    rec.trace(begin(u.a), kernel, pt.tip(u.d), pt.fup(u.e), kernel, pt.tip(u.e), pt.tnt("TT"),
              pt.pgd(), time=2000)
    path = rec.write(tmp_path / "perf.data")
    assert flow_of(path, "--engine", engine) == [
        (0, u.a, "tr strt"), (u.a, u.f, "call"), (u.f, u.g, "call"), (u.g, TEXT, "syscall"),
        (NO_CODE, TEXT), (0, u.d, "tr strt"), (u.e, TEXT, "hw int"), (NO_CODE, TEXT),
        (0, u.e, "tr strt"), (u.e, u.c, "return"), (u.c, u.b, "return"), (u.b, 0, "tr end syscall")]
    rows = calls(path, "--engine", engine)
    assert [(row["depth"], row["returned"]) for row in rows] == [(n, True) for n in (0, 1, 2, 2)]


def test_interrupts_in_missing_code_do_not_pile_up(tmp_path):
    """No return is seen, for the user code that they interrupt is missing too."""
    rec = recording_of(Program(tmp_path / "a", "nop"))
    rec.trace(begin(0x700000), (pt.fup(0x700004) + pt.tip(TEXT) + pt.tip(0x700004)) * 3, time=2000)
    path = rec.write(tmp_path / "perf.data")
    assert [row["depth"] for row in calls(path)] == [0] * 3
    assert [row["depth"] for row in branches("--call-trace", path)] == [1] * 3


@each_engine
def test_calls_into_missing_user_code_are_not_guessed_at(tmp_path, engine):
    """The library calls back, so the next compressed return is not to `b`."""
    u = Program(tmp_path / "a", "a: call *%rax; b: syscall; callback: ret")
    rec = recording_of(u)
    rec.trace(begin(u.a), pt.tip(0x700000), pt.tip(u.callback), pt.tnt("T"), time=2000)
    assert flow_of(rec.write(tmp_path / "perf.data"), "--engine", engine)[2:] == [
        (NO_CODE, 0x700000), (0, u.callback, "tr strt")]


@each_engine
def test_kcore_beyond_the_mappings(tmp_path, machine, engine):
    k, u, rec = machine("entry: call *%rax; Out: sysretq")
    far = 0xffffffffc0001000
    rec.segments[far] = b"\x90\xc3"
    rec.trace(begin(u.start), pt.tip(k.entry), pt.tip(far), pt.tnt("T"), pt.tip(u.back), time=2000)
    assert flow_of(saved(rec, tmp_path), "--engine", engine)[2:] == [
        (k.entry, far, "call"), (far + 1, k.Out, "return"), (k.Out, u.back, "sysret")]


def test_bytes_at_an_interrupt_and_beyond_the_mappings(tmp_path, machine):
    """As in perf, an interrupt has those of the instruction that it came before."""
    k, u, rec = machine("entry: call *%rax; Out: sysretq; irq: iretq")
    far = 0xffffffffc0001000
    rec.segments[far] = b"\x90\xc3"
    rec.trace(begin(u.start), pt.tip(k.entry), pt.tip(far), pt.tnt("T"), pt.fup(k.Out),
              pt.tip(k.irq), pt.tip(k.Out), pt.tip(u.back), time=2000)
    path = saved(rec, tmp_path)

    def shown(itrace):
        text = ptdump("script", f"--itrace={itrace}", "-F", "insn", path).stdout
        return [line.replace(" ", "").removeprefix("insn:") for line in text.splitlines()]
    assert shown("b") == ["", "0f05", "ffd0", "c3", "480f07", "48cf", "480f07"]
    assert shown("i0") == ["0f05", "ffd0", "90", "c3", "48cf", "480f07"]


def test_fred_returns(tmp_path, machine):
    k, u, rec = machine("entry: nop; Eretu: .byte 0xf3, 0x0f, 0x01, 0xca; int3;"
                        "nested: clac; Erets: .byte 0xf2, 0x0f, 0x01, 0xca; int3")
    rec.trace(begin(u.start), pt.tip(k.entry), pt.fup(k.Eretu), pt.tip(k.nested), pt.tip(k.Eretu),
              pt.tip(u.back), time=2000)
    assert flow_of(saved(rec, tmp_path))[2:] == [
        (k.Eretu, k.nested, "hw int"), (k.Erets, k.Eretu, "iret"), (k.Eretu, u.back, "iret")]


@each_engine
def test_each_pass_runs_the_code_of_its_time(tmp_path, machine, engine):
    """A static key inside a block, and then only the displacement of a static call."""
    k, u, rec = machine("entry: push %rbx; Key: .byte 0x0f, 0x1f, 0x44, 0, 0; Call: call one;"
                        "Out: sysretq; Slow: jmp Call; one: ret; two: ret")
    nop, jump = bytes.fromhex("0f1f440000"), bytes([0xe9, k.Slow - k.Call, 0, 0, 0])
    rec.poke(k.Key, nop, jump, time=1500)
    rec.poke(k.Key, jump, nop, time=2500)
    rec.poke(k.Call + 1, bytes([k.one - k.Out]), bytes([k.two - k.Out]), time=3500)
    lap = pt.tip(k.entry) + pt.tnt("T") + pt.tip(u.start)
    rec.trace(begin(u.start), *(pt.tsc(time) + lap for time in (1200, 2000, 3000, 4000)), time=5000)

    def expected(callee, *detour):
        return [(u.start, k.entry, "syscall"), *detour, (k.Call, callee, "call"),
                (callee, k.Out, "return"), (k.Out, u.start, "sysret")]
    assert flow_of(saved(rec, tmp_path), "--engine", engine)[1:] == (
        expected(k.one) + expected(k.one, (k.Key, k.Slow, "jmp"), (k.Slow, k.Call, "jmp"))
        + expected(k.one) + expected(k.two))


@each_engine
def test_a_trampoline_is_freed_and_its_place_used_again(tmp_path, machine, engine):
    """The trace's clock has not yet come to the second when that runs."""
    k, u, rec = machine("entry: call *%rax; Out: sysretq")
    place, first, second = 0xffffffffc0000000, b"\xc3\xcc\xcc", b"\x90\x90\xc3"
    rec.trampoline("hook", place, 3, time=1150)
    rec.poke(place, b"", first)
    rec.poke(place, first, b"", time=1500)
    rec.trampoline("hook", place, 3, is_freed=True)
    rec.trampoline("other", place, 3, time=2500)
    rec.poke(place, b"", second, time=2600)
    lap = pt.tip(k.entry) + pt.tip(place) + pt.tip(k.Out) + pt.tip(u.start)
    rec.trace(begin(u.start), *(pt.tsc(time) + lap for time in (1200, 2000)), pt.tsc(2100),
              lap, time=5000)
    flow = flow_of(saved(rec, tmp_path), "--engine", engine)
    assert [row for row in flow if row[0] == NO_CODE or row[-1] == "return"] == [
        (place, k.Out, "return"), (NO_CODE, place), (place + 2, k.Out, "return")]


def test_pokes_that_change_no_branch(tmp_path):
    outputs = {
        ptdump("script", "--itrace=be", "-F", "ip,addr,sym", "--jobs", jobs,
               patched_kernel(20_000, pokes, 99, 400,
                              300).write_folder(tmp_path / f"{pokes}")).stdout
        for pokes, jobs in ((0, 1), (400, 1), (400, 3))}
    assert len(outputs) == 1 and "error" not in min(outputs) and len(min(outputs)) > 10**6


SCHEDULER = ("entry: jz Before; nop; Before: jmp __switch_to; int3;"
             "__switch_to: jz After; nop; After: jz Out; nop; Out: sysretq")


def switching_rows(k, u, old, new):
    return [(old, u.start, k.entry), (old, k.entry, k.Before), (old, k.Before, k.__switch_to),
            (new, k.__switch_to, k.After), (new, k.After, k.Out), (new, k.Out, u.start)]


def thread_rows(path, *options):
    return [(row["tid"], int(row["from"], 16), int(row["to"], 16))
            for row in branches("--itrace=be", path, *options) if "tr strt" not in row["flags"]]


@pytest.mark.parametrize("switches", ["cpu-wide", "task"])
@pytest.mark.parametrize("psb", ["before", "after", "none, and the clock lags"])
def test_threads_change_at_switch_to(tmp_path, machine, switches, psb):
    """With this much padding, chunks start at the PSB that lies between a switch's two records."""
    k, u, rec = machine(SCHEDULER, switches=switches)
    rec.fork(100, 101)
    packets, expected = [begin(u.start)], []
    for lap in range(12):
        time, (old, new) = 2000 + 1000 * lap, (101, 100) if lap % 2 else (100, 101)
        for out, tid, other in (True, old, new), (False, new, old):
            rec.switch(out, other=(100, other) if switches == "cpu-wide" else None,
                       event=rec.events[1], time=time + (100 if out else 500), pid=100, tid=tid)
        packets += [pt.tsc(time), pt.tip(k.entry), pt.PAD * 3000, *{
            "before": [pt.psb_plus(tsc=time + 200, ip=k.entry), pt.tnt("TT"), pt.tsc(time + 600)],
            "after": [pt.tsc(time + 200), pt.tnt("TT"), pt.psb_plus(tsc=time + 300, ip=k.After)],
        }.get(psb, [pt.tnt("TT")]), pt.tnt("T"), pt.tip(u.start)]
        expected += switching_rows(k, u, old, new)
    rec.trace(*packets, time=20000)
    path = saved(rec, tmp_path)
    assert thread_rows(path) == expected
    assert thread_rows(path, "--tid", 101) == [row for row in expected if row[0] == 101]
    assert [row for n in (1, 2, 3) for row in thread_rows(path, "--slice", f"{n}/3")] == expected


def test_an_interrupt_at_switch_to_switches_once(tmp_path, machine):
    k, u, rec = machine(SCHEDULER + "; nmi: iretq")
    rec.fork(100, 101)
    rec.switch_to(100, 101, time=1200)
    rec.switch_to(100, 100, time=1900)
    rec.trace(begin(u.start), pt.tip(k.entry), pt.tsc(1300), pt.tnt("T"), pt.fup(k.__switch_to),
              pt.tip(k.nmi), pt.tip(k.__switch_to), pt.tnt("TT"), pt.tip(u.start), time=3000)
    assert [row[0] for row in thread_rows(saved(rec, tmp_path))] == [100] * 3 + [101] * 5


def test_a_thread_runs_on_after_its_exit(tmp_path, machine):
    k, u, rec = machine(SCHEDULER)
    rec.fork(101)
    rec.exit(time=1150)
    rec.switch(True, other=(101, 101), event=rec.events[1], time=1200, pid=2**32 - 1)
    rec.switch(False, other=(2**32 - 1,) * 2, event=rec.events[1], time=1500, pid=101)
    rec.trace(begin(u.start), pt.tip(k.entry), pt.tsc(1300), pt.tnt("TTT"), pt.tip(u.start),
              time=2000)
    assert thread_rows(saved(rec, tmp_path)) == switching_rows(k, u, 100, 101)


@each_engine
@pytest.mark.parametrize("exits", [False, True])
def test_trace_outlasts_the_last_record_and_precedes_the_first(tmp_path, machine, engine, exits):
    k, u, rec = machine("entry: jz Off; nop; Off: wrmsr; on: jz Out; nop; Out: sysretq",
                        switches="task")
    rec.fork(100, 101)
    rec.switch(event=rec.events[1], time=1050)
    if exits:
        rec.exit(time=1200)
    else:
        rec.switch(out=True, event=rec.events[1], time=1200)
    rec.switch(event=rec.events[1], time=1900, tid=101)
    rec.trace(begin(u.start), pt.tip(k.entry), pt.tsc(1300), pt.tnt("T"), pt.fup(k.Off), pt.pgd(),
              pt.tsc(1800), pt.pge(k.on), pt.tnt("T"), pt.tsc(2000), pt.tip(u.back), time=3000)
    rows = branches("--itrace=b", "--engine", engine, saved(rec, tmp_path))
    assert [row["tid"] for row in rows] == [100] * 4 + [101] * 3


@each_engine
@pytest.mark.parametrize("has_psb", [False, True])
def test_a_guest_is_not_walked_through_the_host(tmp_path, machine, engine, has_psb):
    k, u, rec = machine("entry: call run; Out: sysretq; run: vmresume; Exit: ret;"
                        "host_only: jz host_only; jmp *%rax")
    guest = [pt.tnt("TTN"), pt.fup(k.host_only), pt.tip(k.entry), pt.tip(k.host_only)]
    if has_psb:
        guest += [pt.psb_plus(pt.pip(0x7000, True), tsc=1200, ip=k.host_only), pt.tnt("TT")]
    back = [pt.tip(k.Out)] if has_psb else [pt.tnt("T")]
    rec.trace(begin(u.start), pt.tip(k.entry), pt.pip(0x7000, True), pt.tip(k.host_only), *guest,
              pt.fup(k.host_only + 2), pt.pip(0x1000), pt.tip(k.Exit), *back, pt.tip(u.back),
              time=2000)
    path = saved(rec, tmp_path)
    flow = flow_of(path, "--engine", engine)
    assert (NO_CODE, k.host_only) in flow
    assert [row for row in flow[2:] if row[0] != NO_CODE] == [
        (k.entry, k.run, "call"), (k.run, k.host_only, "vmentry"),
        (k.host_only + 2, k.Exit, "vmexit"),
        (k.Exit, k.Out, "return"), (k.Out, u.back, "sysret")]
    assert "host_only" not in ptdump("script", "--itrace=bi0", "--engine", engine, path).stdout
    assert [(row["function"], row["depth"], row["returned"]) for row in calls(path)] == [
        ("entry", 0, True), ("run", 1, True)]


RETPOLINES = ("entry: call outer; Out: sysretq;"
              "outer: call __x86_indirect_thunk_rax; Next: call leaf; End: ret;"
              "target: call leaf; Tail: jmp __x86_indirect_thunk_rax; leaf: ret;"
              "__x86_indirect_thunk_rax: call Set; int3; Set: mov %rax, (%rsp); Ret: ret;"
              "irq: call __x86_indirect_thunk_rax; Iret: iretq")


@each_engine
def test_calls_nest_through_retpolines(tmp_path, machine, engine):
    """An interrupt comes inside the first, and uses one too. The last is a tail call."""
    k, u, rec = machine(RETPOLINES)
    rec.trace(begin(u.start), pt.tip(k.entry), pt.fup(k.Set), pt.tip(k.irq), pt.tip(k.leaf),
              pt.tnt("T"),
              pt.tip(k.Set), pt.tip(k.target), pt.tnt("T"), pt.tip(k.leaf), pt.tnt("TTT"),
              pt.tip(u.back), time=2000)
    path = saved(rec, tmp_path)
    returns = [row[:2] for row in flow_of(path, "--engine", engine) if row[-1] == "return"]
    assert returns == [(k.Ret, k.leaf), (k.leaf, k.Iret), (k.Ret, k.target), (k.leaf, k.Tail),
                       (k.Ret, k.leaf), (k.leaf, k.Next), (k.leaf, k.End), (k.End, k.Out)]
    nesting = [("entry", 0), ("outer", 1), ("irq", 2), ("leaf", 3), ("target", 2), ("leaf", 3),
               ("leaf", 2)]
    rows = calls(path, "--engine", engine)
    assert [(row["function"], row["depth"]) for row in rows] == nesting
    assert all(row["returned"] for row in rows)
    traced = branches("--call-trace", "--engine", engine, path)
    assert [(row["to_sym"], row["depth"] - 1) for row in traced] == nesting


def test_the_kernel_may_return_elsewhere(tmp_path, machine):
    """An exception is fixed up, and then a signal is delivered from deep in a system call."""
    k, u, rec = machine("entry: call deep; int3; deep: nop; Fault: nop; Fixup: sysretq;"
                        "fault: iretq",
                        "start: call f; nop; f: syscall; int3; handler: call g; nop; g: syscall")
    rec.trace(begin(u.start), pt.tip(k.entry), pt.fup(k.Fault), pt.tip(k.fault), pt.tip(k.Fixup),
              pt.tip(u.handler), pt.pgd(), time=2000)
    path = saved(rec, tmp_path)
    assert [(row["function"], row["depth"], row["returned"]) for row in calls(path)] == [
        ("f", 0, False), ("entry", 1, True), ("deep", 2, False), ("fault", 3, True),
        ("g", 1, False)]
    assert [row["depth"] for row in branches("--call-trace", path)][:5] == [1, 2, 3, 4, 2]


@pytest.mark.parametrize("clock_lags", [False, True])
def test_samples_get_the_history_from_before_their_interrupt(tmp_path, machine, clock_lags):
    k, u, rec = machine("nmi: call handler; Iret: iretq; handler: jz Done; nop; Done: ret",
                        "start: call f; a: syscall; f: call g; b: ret; g: nop; hot: nop; c: ret")
    cycles = rec.event("cycles", rec.fields, type=0)
    rec.sample(cycles, ip=u.hot, time=1500)
    tick = [] if clock_lags else [pt.tsc(1600)]
    rec.trace(begin(u.start), pt.fup(u.hot), pt.tip(k.nmi), pt.tnt("T"), *tick, pt.tnt("T"),
              pt.tip(u.hot), pt.tnt("TT"), pt.pgd(), time=2000)
    path = saved(rec, tmp_path)
    assert ptdump("script", "--itrace=G", "-F", "ip", path).stdout.split() == [
        f"{address:x}" for address in (u.hot, u.b, u.a)]
    text = ptdump("script", "--itrace=L2", "-F", "brstack", path).stdout
    assert [word.split("/")[:2] for word in text.split()] == [
        [hex(u.f), hex(u.g)], [hex(u.start), hex(u.f)]]


@each_engine
def test_event_trace(tmp_path, machine, engine):
    k, u, rec = machine("fault: jmp Sti; nop; Sti: sti; Jump: jmp Cli; nop; Cli: cli; Iret: iretq",
                        "start: nop; touch: nop; end: syscall", "branch event")
    off, on = b"\x99\x01", b"\x99\x05"
    rec.trace(pt.psb_plus(tsc=1100), on, pt.pge(u.start), pt.evd(0, 0x604010), pt.cfe(1, 14),
              pt.fup(u.touch), off, pt.tip(k.fault), on, pt.fup(k.Sti), off, pt.fup(k.Cli),
              pt.cfe(2, ip=k.Iret), on, pt.tip(u.touch), pt.pgd(), time=2000)
    path = saved(rec, tmp_path)
    assert [row[2] for row in flow_of(path, "--engine", engine)] == [
        "tr strt", "hw int t", "jmp D", "jmp", "iret D t", "tr end syscall"]
    assert "iret             (Dt)" in ptdump("script", "--itrace=b", "-F", "flags,ip", path).stdout
    events = of_kind("power", jsonl("script", "--itrace=I", "--engine", engine, path))
    assert [(int(event["ip"], 16), event["fields"]) for event in events] == [
        (u.touch, dict(cfe=1, has_ip=1, vector=14, pfa=0x604010)),
        (u.touch, dict(iflag=0, via_branch=1)), (k.Sti, dict(iflag=1, via_branch=0)),
        (k.Cli, dict(iflag=0, via_branch=0)), (k.Iret, dict(cfe=2, has_ip=1, vector=0)),
        (k.Iret, dict(iflag=1, via_branch=1))]
