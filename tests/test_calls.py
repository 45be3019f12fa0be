"""ptdump calls, on recordings whose values testdata/recorded/demo.c gives, and synthetic ones."""

import csv
import io
import math
import os
import random
import shutil

import pytest

from builder import Recording, tracepoint_format, tracing_data
from builder.recording import MISC_KERNEL
from calls_support import X86, Probes, calls
from probe_support import needs_x86_64, target, with_tracefs
from support import PTDUMP, RECORDED, TESTDATA, jsonl, needs_corpus, needs_perf, ptdump, run

WRITES = [(9, 1000 + i, 1000 + i) for i in range(10)] + [(99, 7, -9)]
DEPTH_MAX = 65536


def outline(rows, argument="n"):
    return [(row["depth"], row["fields"][argument], (row["return_fields"] or {}).get("ret"))
            for row in rows]


def fib(n, depth=0):
    if n < 2:
        return [(depth, n, n)]
    first, second = fib(n - 1, depth + 1), fib(n - 2, depth + 1)
    return [(depth, n, first[0][2] + second[0][2]), *first, *second]


def writes(rows, name):
    return [(row["fields"]["fd"], row["fields"]["count"], row["return_fields"]["ret"])
            for row in rows if row["function"] == name]


@pytest.mark.parametrize("name", ["x86_64/fprobe", "x86_64/fprobe-pipe", "x86_64/kprobe",
                                  "arm64/kprobe-write"])
def test_kernel_probes_pair_as_perf_shows_them(name):
    rows = calls(TESTDATA / f"recorded/{name}.data")
    assert writes(rows, "ksys_write") == WRITES
    lines = (TESTDATA / f"recorded/{name}.script.txt").read_text().splitlines()
    times = [int(line.split()[3].strip(":").replace(".", "")) for line in lines
             if " demo:ksys_write" in line]
    assert ([(row["time"], row["time"] + row["duration"]) for row in rows if not row["depth"]]
            == list(zip(times[::2], times[1::2])))


def test_a_callee_nests_and_takes_from_self_time():
    rows = calls(X86 / "fprobe.data")
    for i, (outer, inner) in enumerate(zip(rows[:20:2], rows[1::2], strict=True)):
        assert (inner["function"], inner["depth"]) == ("vfs_write", 1)
        assert inner["return_fields"]["count"] == 1000 + i
        assert outer["self"] == outer["duration"] - inner["duration"]


def test_system_calls_from_a_big_endian_pipe():
    data = (TESTDATA / "recorded/s390x/syscalls-pipe.data").read_bytes()
    assert writes(calls("-", stdin=data), "write") == WRITES


@needs_corpus
def test_a_raw_and_a_named_system_call_are_one():
    rows = calls(RECORDED / "s390x/syscalls.data")
    assert writes(rows, "write") == WRITES
    assert {row["depth"] for row in rows} == {0} and not rows[-1]["returned"]


def test_big_endian_uprobes():
    rows = calls(TESTDATA / "recorded/s390x/uprobe.data")
    assert ([(row["fields"]["delta"], row["fields"]["vals"], row["fields"]["name"],
              row["return_fields"]["ret"]) for row in rows]
            == [(-5 - i, [i, -i, 10 * i, 7], ["alpha", "beta", "two words", ""][i % 4],
                 2000 - 300 * i) for i in range(10)])


def test_recursion():
    assert outline(calls(X86 / "uprobe-recursion.data")) == fib(6)


def test_interleaved_threads():
    rows = calls(X86 / "uprobe-threads.data")
    assert [row["time"] for row in rows] == sorted(row["time"] for row in rows)
    for comm, n in ("fib-four", 4), ("fib-five", 5):
        assert outline(row for row in rows if row["comm"] == comm) == fib(n)
        assert outline(calls(X86 / "uprobe-threads.data", "--comm", comm)) == fib(n)


def test_longjmp():
    rows = calls(X86 / "uprobe-longjmp.data")
    assert outline(rows, "i") == [call for i in range(6) for call in (
        [(0, i, -1), (1, i, None)] if i % 2 else [(0, i, 10 * i + 1), (1, i, 10 * i)])]
    assert [row["duration"] is None for row in rows] == [False, False, False, True] * 3


def test_several_probes_on_one_function_make_one_call(tmp_path):
    (tmp_path / "opt/demo").mkdir(parents=True)
    shutil.copy(X86 / "demo", tmp_path / "opt/demo")
    rows = calls(X86 / "uprobe-types.data", "--symfs", tmp_path)
    assert ([(row["function"], row["depth"], row["fields"]["count"], row["fields"]["a_s32"][1],
              row["returned"]) for row in rows]
            == [("work", 0, 1000 + i, -i, True) for i in range(8)])


@pytest.mark.parametrize("pipe", [False, True])
def test_addresses_pair_whatever_the_names(tmp_path, pipe):
    rec = Probes(entries=["a", "b", "mark"], exits=["x", "y"])
    rec.enter(1, "mark", 0x3000)
    rec.enter(2, "a", 0x1000)
    rec.enter(3, "mark", 0x3000)
    rec.enter(4, "b", 0x2000, cpu=1)
    rec.leave(40, "x", 0x2000)
    rec.leave(20, "y", 0x1000)
    assert (outline(calls("-", stdin=rec.to_bytes(pipe=pipe)))
            == [(0, 1, None), (0, 2, 20), (1, 3, None), (1, 4, 40)])


def test_no_call_spans_lost_samples():
    rec = Probes()
    rec.enter(1, pid=100, cpu=0)
    rec.enter(2, pid=200, cpu=1)
    rec.record("LOST", rec.words(1, 5), pid=100, cpu=0, time=rec.time + 1)
    rec.leave(7)
    rec.enter(3)
    rec.leave(30)
    rec.leave(20, pid=200, cpu=1)
    rows = jsonl("calls", "-", stdin=rec.to_bytes())
    assert rows.pop(2)["count"] == 5
    assert outline(rows) == [(0, 1, None), (0, 2, 20), (0, 3, 30)]
    assert "1 exit had no entry" in ptdump("calls", "-", stdin=rec.to_bytes()).stderr


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("options", [[], ["--pair", "f,f__return"],
                                     ["--pair", "f,f__return", "--key", "n=ret"]])
def test_the_first_exit_after_a_loss_ends_no_call(options, compressed, tmp_path):
    """The kernel takes a sample's time before it writes the LOST record that goes in front."""
    rec = Probes()
    rec.enter(1, time=100)
    rec.enter(2, time=110, pid=200, cpu=1)
    rec.record("LOST", rec.words(1, 5), pid=100, cpu=0, time=9002)
    rec.leave(1, time=9000)
    rec.leave(2, time=9001, pid=200, cpu=1)
    rec.enter(3, time=9100, pid=100, cpu=0)
    rec.leave(3, time=9130)
    rec.record("LOST", rec.words(1, 5), pid=100, cpu=0, time=9131)
    path = rec.write(tmp_path / "plain")
    if compressed:
        ptdump("inject", "-z", "-i", path, "-o", path := tmp_path / "compressed")
    assert [(row["fields"]["n"], row["duration"]) for row in calls(path, *options)] == [
        (1, None), (2, 8891), (3, 30)]
    stacks = ptdump("export", "--to", "folded", path, "--pid", 100, *options).stdout
    assert sum(int(line.split()[-1]) for line in stacks.splitlines()) == 30


@pytest.mark.parametrize("end", [Recording.exit, lambda rec, **at: rec.comm("new", True, **at)])
def test_exit_and_exec_end_a_threads_calls(end):
    rec = Probes()
    rec.enter(1)
    end(rec, time=rec.time + 1)
    rec.enter(2)
    rec.leave(20)
    assert outline(calls("-", stdin=rec.to_bytes())) == [(0, 1, None), (0, 2, 20)]


def test_a_sampled_stack_pointer_reveals_a_longjmp():
    rec = Probes(with_sp=True)
    for n, sp in enumerate([0x900, 0x800, 0x700, 0x800]):
        rec.enter(n, sp=sp)
    rec.leave(30)
    rec.leave(0)
    assert (outline(calls("-", stdin=rec.to_bytes()))
            == [(0, 0, 0), (1, 1, None), (2, 2, None), (1, 3, 30)])


def test_function_graph_events():
    rec = Recording()
    entry = rec.event("ftrace:funcgraph_entry", "identifier tid time raw", type=2, config=11)
    leave = rec.event("ftrace:funcgraph_exit", "identifier tid time raw", type=2, config=10)
    formats = [(X86 / "formats/ftrace-funcgraph_entry.format").read_text(), tracepoint_format(
        "funcgraph_exit", 10, [("unsigned long func", 8), ("long retval", 8)], '""')]
    rec.feature("TRACING_DATA", tracing_data({"ftrace": formats}))
    for time, (event, function, value) in enumerate(
            [(entry, 0xa0, 0), (entry, 0xb0, 1), (leave, 0xb0, 5), (leave, 0xa0, 6)], 1):
        rec.sample(event, MISC_KERNEL, time=time, raw=bytes(8) + rec.words(function, value))
    assert ([(row["function"], row["depth"], row["duration"], row["return_fields"])
             for row in calls("-", stdin=rec.to_bytes())]
            == [("0xa0", 0, 3, {"retval": 6}), ("0xb0", 1, 1, {"retval": 5})])


def test_filters_choose_whole_calls():
    rec = Probes(entries=["f", "g"], exits=["f__return", "g__return"])
    rec.enter(1, time=1000, cpu=0)
    rec.enter(2, "g", 0x2000, time=2000, cpu=1)
    rec.leave(20, "g__return", 0x2000, time=2500)
    rec.leave(10, time=9000)
    outer, inner = (0, 1, 10), (1, 2, 20)
    for options, expected in [("--cpu 0", [outer]), ("--event test:g", [inner]),
                              ("--time ,0.0000015", [outer]), ("--time 0.0000015,", [inner]),
                              ("--min-duration 0.501us", [outer]),
                              ("--min-duration 500ns", [outer, inner]), ("--tid 7", [])]:
        assert outline(calls("-", *options.split(), stdin=rec.to_bytes())) == expected, options
    assert "such as 2us" in ptdump("calls", "--min-duration", "2", status=2).stderr


def test_text_and_csv():
    path = X86 / "uprobe-longjmp.data"
    assert ptdump("calls", "--ns", path).stdout.splitlines()[2:4] == [
        "            demo     331 [000]    61.785873318:      369.482 us  guard(i=1) -> ret=-1",
        "            demo     331 [000]    61.785965210:       no return    escape(i=1)"]
    rows = list(csv.DictReader(io.StringIO(ptdump("calls", "--format", "csv", path).stdout)))
    assert ([[row[key] for key in ("function", "depth", "duration", "fields", "return_fields")]
             for row in rows[2:4]]
            == [["guard", "0", "369482", "i=1", "ret=-1"], ["escape", "1", "", "i=1", ""]])


@pytest.fixture(scope="module")
def long_call(tmp_path_factory):
    """One call around more rows than stay in memory; and the durations of those."""
    rec = Probes(entries=["main", "f"], exits=["main__return", "f__return"])
    numbers = random.Random(1)
    durations = [1 + numbers.getrandbits(numbers.randrange(1, 34)) for _ in range(30001)]
    rec.enter(0, "main", 0x2000)
    for n, duration in enumerate(durations):
        rec.enter(n)
        rec.leave(n, time=rec.time + duration)
    rec.leave(0, "main__return", 0x2000)
    return rec.write(tmp_path_factory.mktemp("calls") / "perf.data"), durations


def test_rows_wait_on_disk_for_their_caller(long_call):
    path, durations = long_call
    main, *rows = calls(path)
    assert main["self"] == main["duration"] - sum(durations)
    assert [(row["fields"]["n"], row["duration"]) for row in rows] == list(enumerate(durations))
    assert "temporary" in ptdump("calls", "--format", "jsonl", path, status=1,
                                 env={"TMPDIR": "/nonexistent"}).stderr


def test_the_summary_is_exact(long_call):
    path, durations = long_call
    ranked = sorted(durations)
    main, row = jsonl("calls", "--histogram", path)
    assert main["self"] == main["total"] - sum(ranked)
    assert ({bucket["from"]: bucket["count"] for bucket in row.pop("histogram")}
            == {1 << k: count for k in range(64)
                if (count := sum(value >> k == 1 for value in ranked))})
    assert row == dict(kind="summary", function="f", count=len(ranked), unreturned=0,
                       total=sum(ranked), self=sum(ranked), min=ranked[0], max=ranked[-1],
                       median=ranked[len(ranked) // 2],
                       p99=ranked[math.ceil(len(ranked) * 0.99) - 1])


def test_the_summary_as_text_and_csv():
    rec = Probes()
    for duration in 1000, 1000, 3000:
        rec.enter()
        rec.leave(time=rec.time + duration)
    rec.enter()
    lines = ptdump("calls", "--histogram", "-", stdin=rec.to_bytes()).stdout.splitlines()
    assert lines[1].split() == "4 1 5.000 5.000 1.000 1.000 3.000 3.000 f".split()
    assert [line.split() for line in lines[-3:]] == [
        ["0.512", "2", "#" * 40], ["1.024", "0"], ["2.048", "1", "#" * 20]]
    table = ptdump("calls", "--summary", "--format", "csv", "-", stdin=rec.to_bytes()).stdout
    assert table.splitlines() == ["kind,function,count,unreturned,total,self,min,median,p99,max",
                                  "summary,f,4,1,5000,5000,1000,1000,3000,3000"]


def test_the_depth_limit():
    rec = Probes()
    for _ in range(DEPTH_MAX + 1):
        rec.enter()
    result = ptdump("calls", "-", stdin=rec.to_bytes(), status=1)
    assert f"more than {DEPTH_MAX} calls deep" in result.stderr
    assert result.stdout.endswith(f"[{DEPTH_MAX - 1}] f(n=0)\n")


@needs_perf
@needs_x86_64
@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2"])
def test_from_definition_to_duration(tmp_path, build):
    elf, data, group = target(build), tmp_path / "perf.data", f"ptdump_calls_{os.getpid()}"
    probe = (*with_tracefs(), PTDUMP, "probe")
    try:
        run(*probe, "-x", elf, "--add", f"{group}:in=sum count",
            "--add", f"{group}:out=sum%return ret=$retval:s64",
            "--add", f"{group}:draw=draw count", "--add", f"{group}:draw__return=draw%return")
        run(*with_tracefs(), "perf", "record", "-N", "-o", data, "-e", f"{group}:*", elf, 3)
    finally:
        run(*probe, "--del", f"{group}:*", status=None)
    assert not run(*probe, "--list", f"{group}:*").stdout
    rows = calls(data)
    assert [row["function"] for row in rows] == ["draw", "sum"] * 3
    assert outline(rows, "count") == [call for i in range(3)
                                      for call in ((0, 1000 + i, None), (0, 3, 24))]
    assert all(row["duration"] > 0 for row in rows)
