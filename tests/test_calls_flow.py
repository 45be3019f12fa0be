"""Calls from Intel PT, against the true branches of synthetic recordings."""

import pytest

from builder import PtRecording, pt
from calls_support import FLOW, calls, phase, timeline, true_calls
from probe_support import compile_c, needs_x86_64
from support import BUILD, SYNTHETIC, TESTDATA, jsonl, of_kind, ptdump, run
from truth import by_thread, tolerance_of

SYMFS = ("--symfs", FLOW / "symfs")


@pytest.mark.parametrize("engine", ["fast", "libipt"])
@pytest.mark.parametrize("folder", sorted(SYNTHETIC.glob("flow*")), ids=lambda path: path.name)
def test_calls_match_the_truth(folder, engine):
    """Tail calls, longjmp, a zero-length call, recursion past 64, interrupts and migration."""
    probes = [f"--probes={path}" for path in folder.glob("tracefs")]
    found = by_thread(calls(folder / "perf.data", "--itrace=cr", "--symfs", folder / "symfs",
                            "--engine", engine, *probes))
    expected, tolerance = true_calls(folder), tolerance_of(folder)
    assert found.keys() == expected.keys()
    assert max(depth for rows in expected.values() for _, depth, *_ in rows) > 64
    for tid, rows in expected.items():
        assert ([(row["function"], row["depth"], row["returned"]) for row in found[tid]]
                == [(name, depth, end is not None) for name, depth, _, end in rows])
        for row, (_, _, start, end) in zip(found[tid], rows):
            assert abs(row["time"] - start) <= tolerance
            assert end is None or abs(row["time"] + row["duration"] - end) <= tolerance


def test_a_trace_needs_no_option_and_slices_exactly():
    whole = ptdump("calls", FLOW / "perf.data", *SYMFS, "--itrace=cr").stdout
    assert whole and whole == "".join(
        ptdump("calls", FLOW / "perf.data", *SYMFS, "--slice", f"{i}/9").stdout
        for i in range(1, 10))


def test_a_trace_without_branches_has_no_calls():
    result = ptdump("calls", TESTDATA / "synthetic/ptw-basic/perf.data")
    assert not result.stdout and "no exits to pair" in result.stderr


def test_a_timeline_nests_by_its_times_alone():
    found = by_thread(phase("X", timeline(FLOW / "perf.data", "--itrace=cr", *SYMFS)))
    for tid, rows in true_calls(FLOW).items():
        ends, nested = [], []
        for event in found[tid]:
            ends = [end for end in ends if end >= event["ts"]]
            nested.append((event["name"], len(ends)))
            assert event["dur"] and all(event["ts"] + event["dur"] < end for end in ends)
            ends.append(event["ts"] + event["dur"])
        assert nested == [(name, depth) for name, depth, *_ in rows]


def test_calls_after_a_gap_nest_afresh():
    """Without their definitions, the probes' stubs cannot be followed."""
    folder = TESTDATA / "synthetic/flow-stub"
    events = jsonl("calls", folder / "perf.data", "--symfs", folder / "symfs")
    assert of_kind("error", events)
    for rows in by_thread(events).values():
        for before, row in zip(rows, rows[1:]):
            assert before["kind"] == "call" or not row.get("depth")
        for error in of_kind("error", rows):
            assert not any(row["time"] < error["time"] < row["time"] + (row["duration"] or 0)
                           for row in of_kind("call", rows))


def test_tracing_that_resumes_in_a_caller():
    call_in_unwind, abandon = 0x40044c, 0x4003f0
    rec = PtRecording("branch")
    rec.start("flowprog", pid=100, time=1000)
    rec.mmap("/opt/demo/flowprog", 0x400000)
    stretch = pt.pge(call_in_unwind) + pt.fup(abandon) + pt.pgd()
    rec.trace(pt.psb_plus(tsc=1100), stretch, stretch, time=2000)
    assert ([(row["function"], row["depth"]) for row in calls("-", *SYMFS, stdin=rec.to_bytes())]
            == [("abandon", 0)] * 2)


def test_folded_stacks_have_the_true_paths():
    paths = set()
    for rows in true_calls(FLOW).values():
        stack = ["flowprog"]
        for name, depth, *_ in rows:
            stack[depth + 1:] = [name]
            paths.add(";".join(stack))
    lines = ptdump("export", "--to", "folded", "--itrace=cr", FLOW / "perf.data", *SYMFS).stdout
    found = {line.split()[0] for line in lines.splitlines()}
    assert "flowprog;run;round_of_work;sort" in found and found <= paths


PROGRAM = """
#include <setjmp.h>
#define KEEP __attribute__((noipa))
static jmp_buf back;
static volatile int sink;
KEEP void leaf(void) { sink++; }
KEEP void flee(int n) { if (n) flee(n - 1); else longjmp(back, 1); sink++; }
KEEP void guard(void) { if (!setjmp(back)) flee(2); leaf(); sink++; }
KEEP void pong(int n);
KEEP void ping(int n) { if (n) pong(n); leaf(); sink++; }
KEEP void pong(int n) { sink++; ping(n - 1); }
int main(void) { guard(); ping(1); leaf(); return 0; }
"""


@pytest.fixture(scope="module")
def stepped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stepped")
    program = compile_c(folder, PROGRAM, "-static")
    run(BUILD / "tests/builder/synth", "flow", "--threads", 1, "-o", folder / "perf.data", "--",
        program)
    return folder / "perf.data"


@needs_x86_64
def test_calls_after_a_longjmp_and_a_tail_call_into_a_caller(stepped):
    rows = calls(stepped, "--event", "main,guard,flee,leaf,ping,pong")
    base = rows[0]["depth"]
    assert [(row["function"], row["depth"] - base, row["returned"]) for row in rows] == [
        ("main", 0, True), ("guard", 1, True), ("flee", 2, False), ("flee", 3, False),
        ("flee", 4, False), ("leaf", 2, True), ("ping", 1, True), ("pong", 2, True),
        ("leaf", 3, True), ("leaf", 2, True), ("leaf", 1, True)]
