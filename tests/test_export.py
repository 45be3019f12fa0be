"""ptdump export, and what other tools make of CSV and JSON Lines."""

import csv
import io
import json
import re
import shutil
from collections import Counter

import pytest

from builder import Recording
from calls_support import X86, Probes, phase, timeline
from report_support import USER, folded
from support import BUILD, ROOT, TESTDATA, of_kind, ptdump, run
from truth import by_thread, load_truth, number


def test_calls_are_slices_on_named_tracks():
    events = timeline(X86 / "uprobe-threads.data")
    assert ({(event["name"], event["tid"], event["args"]["name"]) for event in phase("M", events)}
            >= {("thread_name", 302, "fib-four"), ("thread_name", 303, "fib-five")})
    assert [event["name"] for event in phase("M", events)].count("process_name") == 1
    lines = [line.split() for line in (X86 / "uprobe-threads.script.txt").read_text().splitlines()]
    assert (sorted(time for event in phase("X", events)
                   for time in (event["ts"], event["ts"] + event["dur"]))
            == [int(line[3].strip(":").replace(".", "")) for line in lines])
    assert phase("X", events)[1]["args"] == {"n": 5, "return": {"ret": 5}}


def test_what_never_returned_and_what_was_lost():
    rec = Probes(entries=["f", "mark"])
    rec.enter(2**60 + 1, time=1000)
    rec.enter(2, "mark", 0x2000, time=1500)
    rec.record("LOST", rec.words(1, 5), time=2000)
    events = timeline("-", stdin=rec.to_bytes())[:3]
    assert [(event["ph"], event["name"], event["ts"], event["args"]) for event in events] == [
        ("X", "f", 1000, {"n": str(2**60 + 1), "no return": True}),
        ("i", "test:mark", 1500, {"n": 2}), ("i", "lost: samples", 2000, {"count": 5})]
    assert 500 <= events[0]["dur"] <= 502


def test_time_and_duration_keep_it_small():
    path = X86 / "uprobe-longjmp.data"
    assert [event["dur"] for event in phase("X", timeline(path, "--min-duration", "0.37ms",
                                                          "--time", ",61.7863"))] == [2040389]
    assert timeline(path, "--time", "0,1") == []


def test_probe_hits_are_instants():
    folder = TESTDATA / "synthetic/ptw-basic"
    events = timeline(folder / "perf.data", "--probes", folder / "tracefs")
    found = by_thread(event for event in phase("i", events) if event["cat"] == "probe")
    for tid, hits in by_thread(of_kind("probe", load_truth(folder / "truth.jsonl"))).items():
        for event, true in zip(found[tid], hits, strict=True):
            assert event["name"] == true["event"].replace("/", ":")
            assert {name: int(value, 0) if len(str(value)) > 15 and isinstance(value, str)
                    else number(value) for name, value in event["args"].items()} == true["args"]


def test_pebs_records_are_instants():
    folder = TESTDATA / "synthetic/pebs-multi"
    assert (Counter((event["name"], event["tid"], event["ts"], number(event["args"]["ip"]))
                    for event in phase("i", timeline(folder / "perf.data")))
            == Counter((true["event"], true["tid"], true["time"], true["ip"])
                       for true in of_kind("pebs", load_truth(folder / "truth.jsonl"))))


def test_a_warning_where_a_viewer_would_struggle(tmp_path):
    run(BUILD / "tests/builder/synth", "pebs", "--size", "96M", "-o", tmp_path / "perf.data")
    export = ("export", tmp_path / "perf.data", "-o", "/dev/null")
    assert "may struggle" in ptdump(*export).stderr
    assert "may struggle" not in ptdump(*export, "--time", "1%/1").stderr


def test_refusals():
    assert "no timeline" in ptdump("export", TESTDATA / "synthetic/ptw-timeless/perf.data",
                                   status=2).stderr
    assert "pprof, trace-json or folded" in ptdump("export", "--to", "svg", status=2).stderr


def test_call_chains_fold_as_perf_shows_them(tmp_path):
    (tmp_path / "opt/demo").mkdir(parents=True)
    shutil.copy(X86 / "demo", tmp_path / "opt/demo")

    def own_frames(names):
        return tuple(name for name in names if name in ("main", "outer", "middle", "leaf"))

    found, samples = Counter(), (X86 / "callchain.script.txt").read_text().strip().split("\n\n")
    for stack, weight in folded(X86 / "callchain.data", "--symfs", tmp_path).items():
        found[stack.split(";")[0], own_frames(stack.split(";"))] += weight
    assert found == Counter((sample.split()[0], own_frames(re.findall(r" (\w+)\+0x", sample)[::-1]))
                            for sample in samples)


def test_odd_names_stay_whole():
    rec = Recording()
    rec.event(fields="identifier ip tid time callchain")
    rec.comm("a b;c\n")
    rec.mmap("/lib/odd [x];y.so", 0x1000)
    for chain in [0x1010, 0x5000], [0x1020, 0x5000], [0x1010]:
        rec.sample(ip=chain[0], callchain=[USER, *chain])
    assert folded("-", stdin=rec.to_bytes()) == {
        "a b:c\\n;[unknown];[odd [x]:y.so]": 2, "a b:c\\n;[odd [x]:y.so]": 1}
    assert folded("-", "--max-stack", 1, stdin=rec.to_bytes()) == {"a b:c\\n;[odd [x]:y.so]": 3}


def test_calls_fold_by_self_time():
    rec = Probes()
    rec.comm("demo")
    rec.enter(time=100)
    rec.enter(time=110)
    rec.leave(time=140)
    rec.leave(time=200)
    assert folded("-", stdin=rec.to_bytes()) == {"demo;f": 70, "demo;f;f": 30}


@pytest.mark.parametrize("command", ["script", "calls"])
@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", 'a,"b"\nc'])
def test_csv_quotes_and_makes_no_formula(command, name):
    rec = Probes()
    rec.comm(name)
    rec.enter()
    text = ptdump(command, "--format", "csv", "-", stdin=rec.to_bytes()).stdout
    header, row = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert text.endswith("\r\n") and len(header) == len(row)
    cell = row[header.index("comm")]
    assert cell == name if name[0] == "a" else cell[0] == "'" and cell.endswith(name.strip())


@pytest.fixture
def duckdb(tmp_path):
    """Runs a query in a folder that holds the files which the manual names."""
    if not shutil.which("duckdb"):
        pytest.skip("duckdb is not installed")
    basic = TESTDATA / "synthetic/ptw-basic"
    for layout in "jsonl", "csv":
        ptdump("calls", X86 / "fprobe.data", "--format", layout, "-o", tmp_path / f"calls.{layout}")
        ptdump("ptwrite", basic / "perf.data", "--probes", basic / "tracefs", "--format", layout,
               "--event", "srv:request", "-o", tmp_path / f"hits.{layout}")
    return lambda query: json.loads(run("duckdb", "-json", "-c", query, cwd=tmp_path).stdout)


@pytest.mark.parametrize("layout", ["jsonl", "csv"])
def test_duckdb_finds_the_types(duckdb, layout):
    types = {row["column_name"]: row["column_type"]
             for row in duckdb(f"FROM (DESCRIBE FROM 'calls.{layout}')")}
    assert ([types[name] for name in ("time", "tid", "duration", "function", "returned")]
            == ["BIGINT", "BIGINT", "BIGINT", "VARCHAR", "BOOLEAN"])
    truth = of_kind("probe", load_truth(TESTDATA / "synthetic/ptw-basic/truth.jsonl"))
    assert duckdb(f"SELECT count(*) AS n FROM 'hits.{layout}' WHERE time > 0") == [
        {"n": sum(true["event"] == "srv/request" for true in truth)}]


def test_duckdb_runs_the_queries_in_the_manual(duckdb):
    manual = (ROOT / "docs/json.md").read_text()
    latency, failures, rate = map(duckdb, re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)[:3])
    assert {row["function"]: row["calls"] for row in latency} == {"ksys_write": 11, "vfs_write": 10}
    assert [(row["fd"], int(row["ret"])) for row in failures] == [(99, -9)]
    assert rate and all(row["hits"] > 0 for row in rate)
