"""Branch flow of whole programs, against the truth and against perf."""

import csv
import shutil
import sys

import pytest

from builder.synth import needs_x86, read_truth, synth
from flow_support import ENGINES, assert_as_perf, branches, rows_by_thread
from support import SYNTHETIC, jsonl, needs_perf, of_kind, perf, ptdump
from truth import assert_in_time_order, by_thread, load_truth, paired, tolerance_of

FLAGS = dict(jcc=["jcc"], jmp=["jmp"], ijmp=["jmp"], call=["call"], icall=["call"],
             ret=["return"], syscall=["tr end", "syscall"], interrupt=["tr end", "async"],
             begin=["tr strt"])
PEBS = SYNTHETIC / "flow-pebs"
STUB = SYNTHETIC / "flow-stub"
STUB_PAGE = range(0x10000, 0x11000)


def in_folder(folder, symfs="symfs"):
    return "--symfs", folder / symfs, "-i", folder / "perf.data"


def assert_flow_matches(events, truth, tolerance):
    assert not of_kind("error", events)
    assert_in_time_order(events)
    for event, true in paired(events, truth, tolerance):
        assert event["kind"] == true["kind"]
        if event["kind"] == "branch":
            assert (int(event["from"], 16), int(event["to"], 16)) == (true["from"], true["to"])
            assert event["flags"] == FLAGS[true["type"]]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name, symfs", [("flow", "symfs"), ("flow-pebs", "symfs"),
                                         ("flow-stub", "symfs-patched")])
def test_truth(name, symfs, engine):
    folder = SYNTHETIC / name
    if not folder.exists():
        pytest.skip("only in the whole corpus")
    events = jsonl("script", "--itrace=be", "--engine", engine, *in_folder(folder, symfs))
    truth = of_kind("branch", load_truth(folder / "truth.jsonl"))
    assert_flow_matches(events, truth, tolerance_of(folder))


@pytest.mark.parametrize("engine", ENGINES)
def test_stubs_are_crossed_and_hits_keep_their_place(engine):
    events = jsonl("script", "--itrace=bew", "--engine", engine, "--probes", STUB / "tracefs",
                   *in_folder(STUB))
    truth = [row for row in load_truth(STUB / "truth.jsonl")
             if not (row.get("stub") and row["type"] == "jmp")]
    assert any(row.get("from") in STUB_PAGE for row in truth), "no interrupt inside a stub"
    assert_flow_matches(events, truth, tolerance_of(STUB))


def test_pebs_records_beside_branches():
    events = jsonl("script", "--itrace=bo", *in_folder(PEBS))
    assert of_kind("pebs", events) == of_kind("pebs", jsonl("script", *in_folder(PEBS))) != []
    assert of_kind("branch", events) == branches("--itrace=b", *in_folder(PEBS))


@needs_perf
@pytest.mark.parametrize("itrace, fields", [
    ("b", "tid,comm,period,event,ip,addr,sym,symoff,dso,flags"),
    ("c", "tid,ip,addr,flags"), ("r", "tid,ip,addr,flags"), ("cr", "tid,ip,addr,sym"),
    ("i0", "tid,ip,period,event"), ("i7i", "tid,ip,period,sym,symoff"),
    ("p", "tid,event,synth")])
def test_letters_as_perf(itrace, fields):
    assert_as_perf(PEBS / "perf.data", "--symfs", PEBS / "symfs", itrace=itrace, fields=fields)


@needs_perf
def test_text_is_perfs_to_the_byte():
    arguments = ["script", "--itrace=b", "-F", "comm,period,event,ip,addr,sym,symoff,dso,flags",
                 *in_folder(PEBS)]
    assert sorted(ptdump(*arguments).stdout.split("\n")) == sorted(perf(*arguments).split("\n"))


def test_chains_and_last_branches_follow_from_the_truth():
    truth = by_thread(of_kind("branch", load_truth(PEBS / "truth.jsonl")))
    events = by_thread(jsonl("script", "--itrace=bi9ig4l3", *in_folder(PEBS)))
    for tid, rows in truth.items():
        seen = 0
        for event in events[tid]:
            if event["kind"] == "branch":
                seen += 1
                continue
            assert event["event"] == "instructions:u"
            last = [(int(row["from"], 16), int(row["to"], 16)) for row in event["branch_stack"]]
            assert last == [(row["from"], row["to"]) for row in rows[:seen][::-1][:3]]
            chain = [int(frame["ip"], 16) for frame in event["callchain"]]
            calls = {row["from"] for row in rows[:seen] if "call" in row["type"]}
            assert chain[0] == int(event["ip"], 16) and len(chain) <= 4
            assert all(any(0 < ip - call <= 7 for call in calls) for ip in chain[1:])
    assert any(len(event.get("callchain", [])) == 4 for event in events[tid])


def test_call_trace_keeps_its_depth_across_cpus():
    """perf starts each CPU's depth afresh. This looks at the calls before the first longjmp."""
    stack, expected = [], []
    for row in by_thread(of_kind("branch", load_truth(PEBS / "truth.jsonl")))[4300]:
        if row["type"] in ("call", "icall"):
            stack.append(row["from"])
            expected.append(4 * len(stack))
        elif row["type"] == "ret" and not 0 < row["to"] - stack.pop() <= 7:
            break
    text = ptdump("script", "--call-ret-trace", "--tid", 4300, *in_folder(PEBS)).stdout
    names = [line.split("\t")[1] for line in text.splitlines() if "  call  " in line]
    assert names[0].strip() == "run" and len(expected) > 20
    assert [len(name) - len(name.lstrip()) for name in names][:20] == expected[:20]


def test_csv():
    text = ptdump("script", "--itrace=b", "--format", "csv", *in_folder(PEBS)).stdout
    rows = list(csv.DictReader(text.splitlines()))
    truth = of_kind("branch", load_truth(PEBS / "truth.jsonl"))
    assert sorted((int(row["ip"] or "0", 16), row["fields"].split()[0]) for row in rows) == \
        sorted((row["from"], f"to={row['to']:#x}") for row in truth)


@pytest.mark.parametrize("option, complaint", [
    ("--itrace=by", "'y'"), ("--itrace=g2000", "'g'"), ("--engine=slow", "fast or libipt")])
def test_refusals(option, complaint):
    assert complaint in ptdump("script", option, *in_folder(PEBS), status=2).stderr


@pytest.mark.parametrize("engine", ENGINES)
def test_missing_binary_is_named_once_with_its_cost(tmp_path, engine):
    result = ptdump("script", "--itrace=be", "--engine", engine, "--symfs", tmp_path,
                    PEBS / "perf.data")
    assert "Failed to get instruction" in result.stdout
    [line] = [line for line in result.stderr.splitlines() if "flowprog" in line]
    assert "bytes of trace could not be followed" in line


@pytest.fixture(scope="module", name="large")
def large_program(tmp_path_factory):
    """The Python interpreter, in 12 processes on several CPUs: many chunks for each."""
    folder = tmp_path_factory.mktemp("large")
    path = synth(folder, "flow", "--steps", 60000, "--skip", 3000, "--threads", 12, "--interrupt",
                 ".002", "--long-tnt", "--deferred-tips", "--",
                 sys.executable, "-c", "while True: str(1.5).encode()")
    yield path
    shutil.rmtree(folder)


@needs_x86
@pytest.mark.parametrize("engine", ENGINES)
def test_large_program(large, engine):
    text = ptdump("script", "--itrace=be", "-F", "tid,ip,addr", "--engine", engine, large).stdout
    truth = "".join(f"{row['tid']} {row['from']:x} => {row['to']:x}\n"
                    for row in read_truth(large.parent))
    assert rows_by_thread(text) == rows_by_thread(truth)


@needs_x86
@needs_perf
def test_whole_run_through_the_vdso(tmp_path):
    path = synth(tmp_path, "flow", "--threads", 1, "--", "date", "-u", "+%s")
    assert_as_perf(path, fields="tid,ip,addr,dso,flags")
    assert "([vdso])" in ptdump("script", "--itrace=b", "-F", "ip,dso", path).stdout


@needs_x86
@needs_perf
@pytest.mark.parametrize("itrace, fields", [("be", "tid,ip,addr,flags"), ("i97i", "tid,ip")])
def test_large_program_as_perf(large, itrace, fields):
    assert_as_perf(large, itrace=itrace, fields=fields)


@needs_x86
@pytest.mark.parametrize("itrace", ["bep", "i50igl4"])
def test_jobs_and_slices_change_nothing(large, itrace):
    def listing(*options):
        return ptdump("script", f"--itrace={itrace}", "--ns", *options, large).stdout
    whole = listing("--jobs", 1)
    assert whole.count("\n") > 10000
    assert listing("--jobs", 5) == whole
    assert "".join(listing("--slice", f"{part}/3") for part in (1, 2, 3)) == whole


@needs_x86
@pytest.mark.parametrize("key, value", [("tid", 4103), ("cpu", 1)])
def test_filters_skip_nothing_that_is_wanted(large, key, value):
    expected = [event for event in branches("--itrace=b", large) if event[key] == value]
    assert branches("--itrace=b", f"--{key}", value, large) == expected != []
