"""ptdump report, against perf, the truth of synthetic recordings, and counts made from script."""

import csv
import fcntl
import io
import os
import pty
import random
import re
import struct
import subprocess
import termios
from collections import Counter, defaultdict

import pytest

from builder import Recording
from calls_support import X86, Probes
from parquet_support import evaluate
from report_support import (ORDERS, USER, Profile, Schedule, entries, folded, functions_of,
                            with_symfs)
from support import (BUILD, PTDUMP, RECORDED, SYNTHETIC, TESTDATA, jsonl, needs_perf, of_kind, perf,
                     ptdump, run)
from truth import load_truth, number

STACKS = TESTDATA / "stacks"
BEFORE = with_symfs(ORDERS, "before.data")


def weights(found, name="self"):
    return {key[1:] if len(key) > 2 else key[1]: row[name] for key, row in found.items()}


def perfs_weights(path, keys):
    text = perf("report", "-i", path, "-f", "--stdio", "--no-children", "-g", "none", "--no-group",
                "-t", "|", "-F", f"period,{keys}", "--sort", keys)
    found = Counter()
    for line in text.splitlines():
        if match := re.match(r"# Samples: .* of events? '(.*)'", line):
            event = match[1]
        elif line and not line.startswith("#"):
            period, *values = (cell.strip() for cell in line.split("|"))
            found[event, *values] += int(period)
    return found


def varying_periods(folder):
    rec, draw = Recording(), random.Random(1)
    rec.event("cycles", type=0, freq=1, sample_period=4000)
    for pid in 100, 200:
        rec.comm(f"app{pid}", pid=pid)
        for index in range(3):
            rec.mmap(f"/lib/lib{index}.so", 0x1000 * (1 + index))
    for time in range(10, 500):
        rec.sample(time=time, pid=draw.choice([100, 200]), ip=draw.randrange(0x1000, 0x5000),
                   period=draw.randrange(1, 10**9))
    return rec.write(folder / "perf.data")


@needs_perf
@pytest.mark.parametrize("path", [None, ORDERS / "before.data", STACKS / "kernel/perf.data",
                                  RECORDED / "s390x/group-read.data",
                                  RECORDED / "s390x/callchain.data"], ids=str)
def test_weights_by_comm_and_dso_are_perfs(path, tmp_path):
    path = path or varying_periods(tmp_path)
    found = Counter()
    for (event, comm, dso), row in entries(path, "--sort", "comm,dso").items():
        found[event, comm, os.path.basename(dso or "[unknown]")] += row["self"]
    assert +found == perfs_weights(path, "comm,dso") != Counter()


@pytest.mark.parametrize("options", [[], ["--no-inline"], ["--max-stack", 3]], ids=str)
@pytest.mark.parametrize("name", ["cxx-gcc", "deep", "jit-fp", "kernel"])
def test_self_and_total_equal_a_count_from_script(name, options):
    arguments = [*with_symfs(STACKS / name), *options]
    own, totals = Counter(), Counter()
    for sample in of_kind("sample", jsonl("script", *arguments)):
        start = sample["event"], sample["comm"]
        place = sample.get("dso"), sample.get("sym")
        own[*start, *place] += sample["period"]
        for key in {place, *((frame.get("dso"), sym) for sym, frame in functions_of(sample))}:
            totals[*start, *key] += sample["period"]
    found = entries(*arguments)
    assert {key: (row["self"], row["total"]) for key, row in found.items()} == {
        key: (own[key], total) for key, total in totals.items()}
    assert {key: (row["self"], row["total"])
            for key, row in entries(*arguments, "--no-children").items()} == {
        key: (weight, None) for key, weight in own.items()}


def test_lines_equal_a_count_from_script():
    arguments, totals = with_symfs(STACKS / "cxx-gcc"), Counter()
    for sample in of_kind("sample", jsonl("script", "--srcline", *arguments)):
        parts = [part for frame in sample["callchain"]
                 for part in [*frame.get("inlines", []), frame]]
        for line in {part.get("file") and f"{os.path.basename(part['file'])}:{part['line']}"
                     for part in parts}:
            totals[sample["event"], line] += sample["period"]
    found = entries(*arguments, "-s", "srcline")
    assert {key: row["total"] for key, row in found.items()} == totals


@pytest.fixture
def recursion(tmp_path):
    rec = Profile()
    for stack, period in ("mfff", 5), ("mfg", 30), ("mg", 200), ("m", 1), ("h", 764):
        rec.stack(stack, period=period)
    return rec.save(tmp_path)


def test_recursion_counts_once_and_the_heaviest_is_first(recursion):
    assert [(row["keys"], row["samples"], row["self"], row["total"])
            for row in jsonl("report", *recursion, "--sort", "symbol")] == [
        ({"symbol": "h"}, 1, 764, 764), ({"symbol": "m"}, 1, 1, 236),
        ({"symbol": "g"}, 2, 230, 230), ({"symbol": "f"}, 1, 5, 35)]
    assert list(weights(entries(*recursion, "-s", "sym", "--percent-limit", 23.6))) == ["h", "m"]
    assert list(weights(entries(*recursion, "-s", "sym", "--no-children"))) == ["h", "g", "f", "m"]
    assert weights(entries(*recursion, "-s", "sym", "--weight", "samples"), "total")["m"] == 4


def tree(*arguments):
    return [(row["depth"], row["keys"]["sym"], row["total"]) for row in jsonl("report", *arguments)]


def test_trees(recursion):
    assert tree(*recursion, "--callers", "g") == [
        (0, "g", 230), (1, "m", 200), (1, "f", 30), (2, "m", 30)]
    assert tree(*recursion, "--callers", "f") == [
        (0, "f", 35), (1, "m", 30), (1, "f", 5), (2, "f", 5), (3, "m", 5)]
    assert tree(*recursion, "--callees", "f") == [
        (0, "f", 35), (1, "g", 30), (1, "f", 5), (2, "f", 5)]
    assert tree(*recursion, "--callees", "m", "--percent-limit", 3.2) == [
        (0, "m", 236), (1, "g", 200), (1, "f", 35)]
    assert "no stack has" in ptdump("report", *recursion, "--callers", "nobody").stderr


def test_the_text_of_a_deep_tree_grows_with_its_depth_alone():
    rec = Profile()
    rec.stack("f" * 3000)
    lines = ptdump("report", "-", "-q", "--callees", "[perf-100.map]",
                   stdin=rec.to_bytes()).stdout.splitlines()
    assert len(lines) == 3000 and " 2999: " in lines[-1] and len(lines[-1]) < 300


def test_the_root_of_a_tree_needs_no_symbol_version(tmp_path):
    rec = Profile()
    for period, name in enumerate(["wait@@V2", "wait@V1", "wait@plt", "waitpid"]):
        rec.stack(["m", name], period=10 ** period)
    arguments = rec.save(tmp_path)
    assert tree(*arguments, "--callers", "wait") == [(0, "wait", 11), (1, "m", 11)]
    assert tree(*arguments, "--callers", "wait@V1") == [(0, "wait@V1", 10), (1, "m", 10)]


@pytest.mark.parametrize("option", ["--callers", "--callees"])
def test_the_tree_of_an_inlined_function(option):
    arguments, wanted = [*with_symfs(STACKS / "cxx-gcc"), "--event", "page-faults"], Counter()
    for sample in of_kind("sample", jsonl("script", *arguments)):
        names = [sym for sym, _ in functions_of(sample)][::1 if option == "--callers" else -1]
        if "operator()" in names:
            for depth, name in enumerate(names[names.index("operator()"):]):
                wanted[depth, name] += sample["period"]
    found = Counter()
    for depth, name, total in tree(*arguments, option, "operator()"):
        found[depth, name] += total
    assert found == wanted != Counter()


def statistics(values):
    values = sorted(values)
    ranks = {f"p{percent}": values[-(-len(values) * percent // 100) - 1]
             for percent in (50, 90, 99)}
    return {"count": len(values), "min": values[0], "max": values[-1], "sum": sum(values),
            "mean": pytest.approx(sum(values) / len(values)), **ranks}


@pytest.mark.parametrize("event, key, value", [("srv/request", "method", "len"),
                                               ("srv/widths", "comm", "h"),
                                               ("srv/fields", "tid", "delta")])
def test_statistics_and_histograms_equal_the_truth(event, key, value):
    folder, groups = SYNTHETIC / "ptw-basic", defaultdict(list)
    for hit in of_kind("probe", load_truth(folder / "truth.jsonl")):
        if hit["event"] == event:
            groups[key != "comm" and {**hit, **hit["args"]}[key]].append(hit["args"][value])
    rows = jsonl("report", folder / "perf.data", "--probes", folder / "tracefs", "--event", event,
                 "--sort", "event" if key == "comm" else key, "--stats", value,
                 "--histogram", value)
    assert len(rows) == len(groups)
    for row in rows:
        values = groups[key != "comm" and number(row["keys"][key])]
        assert (row["self"], row["total"], row["stats"]) == (len(values), None, statistics(values))
        assert sum(part["count"] for part in row["histogram"]) == len(values)
        for part in row["histogram"]:
            assert part["count"] == sum(part["from"] <= each <= part["to"] for each in values)


def test_hits_go_by_event_unless_told_otherwise():
    folder = SYNTHETIC / "ptw-basic"
    true = Counter(hit["event"].replace("/", ":")
                   for hit in of_kind("probe", load_truth(folder / "truth.jsonl")))
    found = weights(entries(folder / "perf.data", "--probes", folder / "tracefs"))
    assert found.pop("ptwrite") and found == true


def test_many_values_and_rows_are_the_same_for_any_jobs(tmp_path):
    run(BUILD / "tests/builder/synth", "probes", "--size", "12M", "-o", tmp_path / "perf.data")
    for options in ["--sort", "kind", "--stats", "time"], ["--sort", "time,tid"]:
        one, many = (ptdump("report", tmp_path / "perf.data", *options, "--format", "csv", "--jobs",
                            jobs).stdout for jobs in (1, 16))
        assert one == many and one.count("\n") > 1
    assert max(row["samples"] for row in jsonl("report", tmp_path / "perf.data")) > 100_000


def test_a_field_as_the_weight():
    rec = Probes(exits=())
    for tid, value in (1, 5), (1, 7), (2, 100), (2, -3):
        rec.enter(value % 2**64, pid=tid)
    arguments = "-", "--sort", "tid", "--weight", "n"
    assert weights(entries(*arguments, stdin=rec.to_bytes())) == {2: 100, 1: 12}
    assert "1 event was left out" in ptdump("report", *arguments, stdin=rec.to_bytes()).stderr


def test_weights_that_overflow_are_refused():
    rec = Profile()
    for _ in range(2):
        rec.stack("f", period=2**63)
    assert "64 bits" in ptdump("report", "-", stdin=rec.to_bytes(), status=1).stderr


def test_each_entry_of_a_branch_stack_counts(tmp_path):
    rec = Profile(fields="branch_stack")
    f, g = rec.address("f"), rec.address("g")
    rec.stack("f", period=1000, branch_stack=[(f, g), (g, f), (f, g)])
    rec.stack("f", period=1000, branch_stack=[(f, g)])
    assert weights(entries(*rec.save(tmp_path), "--sort", "symbol_from,symbol_to")) == {
        ("f", "g"): 3, ("g", "f"): 1}


def test_statistics_and_conditions_go_by_branch_too(tmp_path):
    rec = Profile(fields="branch_stack")
    rec.stack("f", branch_stack=[(1, 2, False, 5), (1, 2, True, 200), (1, 2, False, 300)])
    arguments = [*rec.save(tmp_path), "-s", "comm", "--stats", "cycles"]
    assert jsonl("report", *arguments)[0]["stats"]["sum"] == 505
    assert jsonl("report", *arguments, "--where", "cycles > 100")[0]["stats"]["sum"] == 500


def test_two_events_of_one_name_have_a_table_each(tmp_path):
    rec = Profile("cpu/cycles/")
    rec.stack("f", period=5)
    rec.stack("f", period=6, event=rec.event("cpu/cycles/", " ".join(rec.events[0].fields)))
    arguments = rec.save(tmp_path)
    rows = jsonl("report", *arguments, "--baseline", arguments[0])
    assert [(row["self"], row["baseline_self"]) for row in rows] == [(5, 5), (6, 6)]
    assert folded(*arguments, "--weight", "period") == {"app;f": 5}


def test_memory_levels():
    rec, load_hit = Profile(fields="weight data_src"), 2 | 2 << 5
    for level, weight in (0x08, 5), (0x08, 7), (0x20, 40):
        rec.stack("f", weight=weight, data_src=load_hit | level << 5)
    assert weights(entries("-", "--sort", "mem", "--weight", "weight", stdin=rec.to_bytes())) == {
        "L2 hit": 40, "L1 hit": 12}


def test_memory_accesses_without_weights_count_once_each():
    rec = Profile(fields="addr data_src")
    for level in 0x08, 0x08, 0x20:
        rec.stack("f", period=1000, data_src=2 | 2 << 5 | level << 5)
    assert weights(entries("-", "--mem-mode", "--sort", "mem", stdin=rec.to_bytes())) == {
        "L1 hit": 2, "L2 hit": 1}


def test_keys_after_a_plus_follow_the_default_ones(recursion):
    assert jsonl("report", *recursion, "--sort", "+pid,cpu")[0]["keys"].keys() == {
        "comm", "dso", "sym", "pid", "cpu"}


def test_self_goes_by_the_sampled_address(tmp_path):
    rec = Profile()
    rec.sample(ip=rec.address("precise"),
               callchain=[USER, rec.address("skid"), rec.address("main")])
    assert {key[1]: (row["self"], row["total"])
            for key, row in entries(*rec.save(tmp_path), "-s", "sym").items()} == {
        "precise": (1, 1), "skid": (0, 1), "main": (0, 1)}


def waits(rec, *options):
    return weights(entries("-", "--off-cpu", "--sort", "tid", *options,
                           stdin=rec.to_bytes(pipe=True)))


def test_a_wait_ends_in_an_event_that_the_filters_leave_out():
    rec = Schedule(1, 2)
    for time, leaving, coming in (100, 1, 2), (130, 2, 0), (400, 0, 1), (900, 1, 2):
        rec.swap(time, leaving, coming, cpu=int(time >= 400))
    assert waits(rec) == {2: 770, 1: 300}
    for options in ["--pid", 1], ["--time", ",0.00000011"], ["--where", "next_pid == 2"]:
        assert waits(rec, *options) == {1: 300}


def test_the_period_of_a_switch_is_its_wait():
    rec = Schedule(1)
    for time, leaving, coming in (100, 1, 0), (130, 0, 1), (400, 1, 0), (900, 0, 1):
        rec.swap(time, leaving, coming)
    row, = jsonl("report", "-", "--off-cpu", "-s", "tid", "--stats", "period", stdin=rec.to_bytes())
    assert [row["stats"][name] for name in ("count", "min", "max")] == [2, 30, 500]
    assert waits(rec, "--where", "period > 100") == {1: 500}
    assert weights(entries("-", "--off-cpu", "-s", "period", stdin=rec.to_bytes())) == {
        30: 30, 500: 500}


@pytest.mark.parametrize("end", [lambda rec: rec.swap(9000, 0, 1),
                                 lambda rec: rec.switch(time=9000, pid=1)])
def test_the_first_switch_after_a_loss_ends_no_wait(end):
    """The kernel takes a record's time before it writes the LOST record that goes in front."""
    rec = Schedule(1)
    rec.swap(100, 1, 0)
    rec.record("LOST", rec.words(1, 9), time=9001)
    end(rec)
    rec.swap(9100, 1, 0)
    rec.swap(9130, 0, 1)
    rec.record("LOST", rec.words(1, 9), time=9131)
    assert waits(rec) == {1: 30}


def test_waits_without_a_recorded_end_are_left_out():
    rec = Schedule(1, 2, 3)
    rec.swap(100, 1, 0)
    rec.swap(200, 1, 0)  # nothing tells when it came back
    rec.swap(250, 0, 1)
    rec.swap(300, 2, 0, state=16)
    rec.fork(2, pid=1, time=400)
    rec.swap(500, 0, 2)  # a new thread with that tid
    rec.swap(600, 3, 0)
    rec.record("LOST", rec.words(1, 9), time=700)
    rec.swap(800, 0, 3)
    assert waits(rec) == {1: 50}
    assert "3 waits were left" in ptdump("report", "--off-cpu", "-", stdin=rec.to_bytes()).stderr


@pytest.mark.parametrize("offset", [0, 7000])
def test_a_switch_record_ends_a_wait(offset):
    rec = Schedule(1)
    rec.swap(100, 1, 55, offset=offset)
    rec.switch(out=True, time=101)
    rec.switch(time=400)
    assert waits(rec) == {1: 300}


def test_waits_of_a_real_recording_equal_a_count_from_perf_script():
    since, wanted = {}, Counter()
    text = run("zstd", "-dc", X86 / "sched.script.txt.zst").stdout
    for tid, seconds, nanoseconds, rest in re.findall(r"(-?\d+) \[\d+\] +(\d+)\.(\d+): (.*)", text):
        time = int(seconds + nanoseconds)
        switch = re.search(r"sched_switch: .*prev_pid=(\d+) .* next_pid=(\d+)", rest)
        coming = int(switch[2]) if switch else int(tid) if "SWITCH_CPU_WIDE IN" in rest else 0
        if coming in since:
            wanted[coming] += time - since.pop(coming)
        if switch and switch[1] != "0":
            since[int(switch[1])] = time
    assert weights(entries(X86 / "sched.data", "--off-cpu", "--sort", "prev_pid")) == wanted


def test_a_baseline_keeps_the_rows_of_both_sides(tmp_path):
    after, before = Profile("cycles:P"), Profile("cycles:ppp")
    before.names = after.names
    before.stack(["main", "gone"], period=7)
    before.stack(["main", "kept"], period=10)
    after.stack(["main", "kept"], period=30)
    after.stack(["main", "new"], period=2)
    arguments = [*after.save(tmp_path), "--baseline", before.write(tmp_path / "old"), "-s", "sym"]
    assert {key: (row["self"], row["total"], row["baseline_self"], row["baseline_total"])
            for key, row in entries(*arguments).items()} == {
        ("cycles:P", "main"): (0, 32, 0, 17), ("cycles:P", "kept"): (30, 30, 10, 10),
        ("cycles:P", "new"): (2, 2, 0, 0), ("cycles:P", "gone"): (0, 0, 7, 7)}
    assert [line.split() for line in ptdump("report", *arguments).stdout.splitlines()[3:6]] == [
        ["+20", "+200.00%", "10", "30", "+20", "kept"], ["-7", "gone", "7", "0", "-7", "gone"],
        ["+2", "new", "0", "2", "+2", "new"]]


def sampled_in(path, periods):
    rec = Recording()
    rec.event("cycles", "ip tid time period addr", type=0)
    for n, (binary, period) in enumerate(periods.items(), 1):
        rec.mmap(binary, n << 24)
        rec.sample(ip=n << 24, addr=n << 24, period=period, time=rec.time + 10)
    return rec.write(path)


@pytest.mark.parametrize("key", ["dso", "addr_dso"])
def test_a_baseline_matches_binaries_by_file_name_as_perf_diff_does(key, tmp_path):
    after = sampled_in(tmp_path / "after", {"/new/app": 1, "/a/lib.so": 2, "/b/lib.so": 3})
    before = sampled_in(tmp_path / "before", {"/old/app": 10, "/a/lib.so": 20, "/c/lib.so": 30})
    found = entries(after, "--baseline", before, "-s", key)
    assert {path: (row["self"], row["baseline_self"]) for (_, path), row in found.items()} == {
        "/new/app": (1, 10), "/a/lib.so": (2, 20), "/b/lib.so": (3, 0), "/c/lib.so": (0, 30)}


def test_a_baseline_matches_the_jit_code_of_another_process(tmp_path):
    after, before = Profile(), Profile()
    before.names = after.names
    before.at(pid=200)
    before.comm("app")
    before.mmap("//anon", 1 << 32, size=1 << 30)
    before.stack("f", period=7)
    after.stack("f", period=3)
    arguments = after.save(tmp_path)
    (tmp_path / "symfs/tmp/perf-200.map").symlink_to("perf-100.map")
    row, = jsonl("report", *arguments, "--baseline", before.write(tmp_path / "old"))
    assert (*row["keys"].values(), row["self"], row["baseline_self"]) == ("app", "[JIT]", "f", 3, 7)


def test_two_events_of_a_baseline_are_not_added_into_one(tmp_path):
    after, before = Profile("cycles"), Profile("cycles")
    after.stack("f", period=1)
    before.stack("f", period=20)
    before.stack("f", period=300, event=before.event("cycles:u", " ".join(before.events[0].fields)))
    found = entries(*after.save(tmp_path), "--baseline", before.write(tmp_path / "old"),
                    "-s", "event")
    assert weights(found, "baseline_self") == {"cycles": 20, "cycles:u": 300}


def test_statistics_leave_the_baseline_out():
    row, = jsonl("report", *BEFORE, "--baseline", BEFORE[0], "-s", "event", "--stats", "period")
    assert row["stats"]["count"] == row["samples"] and row["stats"]["sum"] == row["baseline_self"]


def test_parquet_has_typed_columns(tmp_path):
    ptdump("report", *BEFORE, "--stats", "period", "--format", "parquet", "-o", tmp_path / "report")
    rows = evaluate(f"checked({str(tmp_path / 'report')!r}).to_pylist()")
    assert [(row["sym"], row["self"], row["total"], row["p50"], row["mean"]) for row in rows] == [
        (row["keys"]["sym"], row["self"], row["total"], row["stats"]["p50"], row["stats"]["mean"])
        for row in jsonl("report", *BEFORE, "--stats", "period")]


@pytest.mark.parametrize("cast", [[], ["--as", "ret=double"]])
def test_the_sum_of_no_values_is_zero(cast):
    rec = Probes()
    rec.enter()
    text = ptdump("report", "-", "--stats", "ret", *cast, "--format", "csv",
                  stdin=rec.to_bytes()).stdout
    row, = csv.DictReader(io.StringIO(text))
    assert (row["count"], float(row["sum"]), row["min"]) == ("0", 0, "")


def test_trouble_with_a_baseline_is_told_as_such(tmp_path):
    old = tmp_path / "old"
    assert "--baseline" in ptdump("report", *BEFORE, "--baseline", old, status=1).stderr
    old.write_bytes((X86 / "killed.data").read_bytes())
    assert "page-faults" in ptdump("report", *BEFORE, "--baseline", old, status=3).stdout
    ptdump("report", *BEFORE, "--baseline", old, "-o", old, status=2)
    assert old.read_bytes() == (X86 / "killed.data").read_bytes()


def test_a_baseline_can_be_standard_input():
    old = Schedule(1)
    for _ in range(3):
        old.swap(100, 1, 0)
    found = entries(X86 / "sched.data", "--baseline", "-", "-s", "comm", stdin=old.to_bytes())
    assert found["sched:sched_switch", "t1"]["baseline_self"] == 3
    assert "both" in ptdump("report", "-", "--baseline", "-", stdin=b"", status=2).stderr


def test_text_has_units_and_states_loss(tmp_path):
    rec = Profile("cpu-clock", type=1)
    rec.stack("mf", period=1_500_000_000)
    rec.stack("m", period=250_000)
    rec.record("LOST", rec.words(1, 9))
    assert ptdump("report", *rec.save(tmp_path), "-n", "-s", "sym,comm").stdout == (
        "# cpu-clock: 2 samples, 1.500 s\n"
        "# Lost, and not counted: 9 records\n"
        "  total    self      time  samples  sym  comm\n"
        "100.00%   0.02%  250.0 us        1  m    app\n"
        " 99.98%  99.98%   1.500 s        1  f    app\n")


def on_a_terminal(arguments):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
    subprocess.run([PTDUMP, *arguments], stdout=theirs, check=True)
    return os.read(ours, 1 << 16).decode().splitlines()


@pytest.mark.parametrize("name, shown", [
    ("std::map<int, std::vector<%s> >::find", "std::map<..>::find"),
    ("Sort<T>::run<%s>::operator()", "Sort<T>::run<..>::operator()"),
    ("<Map<fn() -> %s> as Iterator>::fold", "<Map<..> as Iterator>::fold"),
    ("void Press.squeeze(%s, int)", "void Press.squeeze(..)"),
    ("Box<%s>::operator<", "Box<..>::operator<"),
    ("Box<int>::fits", "Box<int>::fits")])
def test_a_long_name_keeps_its_end_on_a_terminal(name, shown, tmp_path):
    rec = Profile()
    rec.stack([name.replace("%s", "T" * 70)])
    assert on_a_terminal(["report", *rec.save(tmp_path), "-s", "sym"])[-1].endswith("  " + shown)


def test_a_row_that_must_wrap_keeps_its_name(tmp_path):
    rec = Profile()
    rec.stack(["a_function_with_a_long_name"], period=123456)
    lines = on_a_terminal(["report", *rec.save(tmp_path), "-s", "sym", "--stats", "period"])
    assert lines[-1].endswith("  a_function_with_a_long_name")


@pytest.mark.parametrize("options", [[], ["--callees", "main"]])
def test_text_fits_the_terminal(options, tmp_path):
    rec = Profile()
    rec.stack(["main", *"ab" * 20, "long_" * 40, "宽" * 50])
    arguments = ["report", *rec.save(tmp_path), *options]
    lines = on_a_terminal(arguments)
    assert max(len(line) + line.count("宽") for line in lines) == 60
    assert any("long_long" in line and line.endswith("..") for line in lines)
    assert "long_" * 40 in ptdump(*arguments).stdout


def test_csv_has_the_numbers_of_json():
    arguments = [X86 / "fprobe.data", "--event", "ksys_write", "--sort", "count,event",
                 "--stats", "fd", "--histogram", "fd"]
    rows = list(csv.DictReader(io.StringIO(ptdump("report", *arguments, "--format", "csv").stdout)))
    wanted = jsonl("report", *arguments)
    assert [(row["keys.count"], row["self"], row["count"], row["p90"])
            for row in of_kind("entry", rows)] == [
        (str(row["keys"]["count"]), str(row["self"]), str(row["stats"]["count"]),
         str(row["stats"]["p90"])) for row in wanted]
    assert [int(row["bin_count"]) for row in of_kind("bin", rows)] == [
        part["count"] for row in wanted for part in row["histogram"]] != []


@pytest.mark.parametrize("options, words", [
    ("--sort nothing", "comm"), ("--stats comm", "--stats"), ("--weight nothing", "--weight"),
    ("--percent-limit 101", "0 to 100"), ("--callers a --callees b", "one of them"),
    ("--callers a --sort sym", "no --sort"), ("--off-cpu", "sched:sched_switch"),
    ("--off-cpu --weight period", "one of them"), ("--sort overhead", "needs a key"),
    ("-b", "no branch stacks"), ("--mem-mode", "perf mem record")])
def test_refusals(options, words):
    assert words in ptdump("report", *BEFORE, *options.split(), status=2).stderr
