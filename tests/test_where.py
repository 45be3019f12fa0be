"""Choosing events: --where, --symbols, --dsos, and names in --event and --comm."""

import csv
import io

import pytest

from builder import Recording
from support import TESTDATA, jsonl, of_kind, ptdump
from truth import load_truth
from values_support import FIRST_TIME, edge_recording

PTW = TESTDATA / "synthetic/ptw-basic"
PROBES = [PTW / "perf.data", "--probes", PTW / "tracefs"]
FLOW = [TESTDATA / "synthetic/flow-stub/perf.data", "--symfs",
        TESTDATA / "synthetic/flow-stub/symfs"]
X86, CXX = TESTDATA / "recorded/x86_64", TESTDATA / "stacks/cxx-gcc"


@pytest.fixture(scope="module", name="edges")
def edges_file(tmp_path_factory):
    return edge_recording(tmp_path_factory.mktemp("where") / "perf.data")


def numbers(path, *options):
    """Of the events that pass: 0 to 3 are EDGES, 4 and 5 OTHERS, and 6 has no fields."""
    return "".join(str((event["time"] - FIRST_TIME) // 1000)
                   for event in jsonl("script", path, *options))


@pytest.mark.parametrize("condition, passing", [
    ("small < 0", "03"), ("small == -128", "0"), ("small >= 127", "1"), ("small > 200", ""),
    ("byte > 127", "02"), ("byte == 256", ""), ("byte == -1", ""), ("byte > -1", "0123"),
    ("ret <= -1", "02"), ("ret == 0xffffffff", "0"), ("ret == 4294967295", ""),
    ("ret < 0x80000000", "0123"), ("ret & 0x80000000", "02"), ("ret & 0x100000000", ""),
    ("big > 0x7fffffffffffffff", "01"), ("big == 18446744073709551615", "0"),
    ("big == 9007199254740992", ""), ("big == 9007199254740993", "3"), ("big != 0", "013"),
    ("wide < 0", "02"), ("wide > 9223372036854775807", "4"), ("wide == -1", "2"),
    ("wide == -9223372036854775808", "0"), ("byte == 0200", "2"), ("byte > 0.5", "023"),
    ('name == "alpha"', "0"), ("name == alpha", "0"), ("name == ''", "2"), ("name == 5", "5"),
    ('name != "alpha"', "12345"), ('name ~ "al*a"', "01"), ('name ~ "[ab]?????"', "3"),
    (r"name ~ '*\*'", "3"), ('comm ~ "worker*"', "0123456"), ('comm ~ "worker"', ""),
    ("list[1] > 2", "12"), ("list[2] == 0", ""), ("common_flags & 4", "0123"),
    ("pid == 7", ""), ("pid == 100", "0123456"), ("fields.pid == 7", "02"), ("id == 9", "4"),
    ("event == t:other", "45"), ("ip == 0x2000", "6"), ("period > 0x8000000000000000", "6"),
    ("time >= 1.000005s", "56"), ("time < 1000001us", "0"), ('kind == "sample"', "0123456"),
    ("time < 1000002000.5ns", "01"), ("time < 3421605637944ns", "0123456"),
    ("time < 86400000000us", "0123456"),
    ("byte == 0 || byte == 1 && ret == -1", "1"), ("(byte == 0 || byte == 1) && ret == 0", "3"),
    ("byte&1&&!(small==-1)", "0"), ("!!(byte & 1)", "03"), ("\tbyte == 0\r\n", "1"),
    # What lacks a value does not pass on its account, even under a negation.
    ("!(byte > 1)", "13"), ("byte != 0", "023"), ("byte == 0 || id == 9", "14"),
    ("!(byte == 0 && ip == 0x1000)", "0236"),
    pytest.param(" || ".join(["byte == 2"] * 2000 + ["byte == 1"]), "3", id="long"),
    pytest.param("(" * 100 + "byte == 1" + ")" * 100, "3", id="deep"),
])
def test_a_condition(edges, condition, passing):
    assert numbers(edges, "--where", condition) == passing


@pytest.mark.parametrize("condition, blamed", [
    ("byte > 1 && lne > 3", "column 13: no event has a value called 'lne'"),
    ("byte = 1", "column 6, at '='"), ("byte 1", "column 6, at '1'"),
    ("byte > 1 and ret > 0", "column 10, at 'and'"), ("byte > 1 | ret", "column 10, at '|'"),
    ("byte > 12abc", "column 8, at '12abc'"), ("byte > 09", "column 8, at '09'"),
    ("big > 18446744073709551616", "does not fit in 64 bits"), ("byte > 'a'", "column 8"),
    ("byte ~ '1*'", "column 6, at '~'"), ("comm < 'a'", "column 6, at '<'"),
    ("comm == 5", "put this in quotes"), ("comm == dso", "compared with a constant"),
    ("comm == 'a", "quote is not closed"), ("(byte > 1", "column 1, at '('"),
    ("byte > 1)", "column 9, at ')'"), ("byte >", "at the end"), ("byte", "at the end"),
    ("5 < byte", "column 1, at '5'"), ("list == 1", "is an array"), ("byte & 1.5", "integer"),
    ("time > 1.5", "have a unit"), ("addr > 0", "called 'addr'"), (" ", "at the end"),
    pytest.param("(" * 101 + "byte == 1" + ")" * 101, "more than 100 deep", id="deep"),
    pytest.param("!" * 50000, "more than 100 deep", id="negations"),
])
def test_a_faulty_condition(edges, condition, blamed):
    result = ptdump("script", edges, "--where", condition, status=2)
    assert blamed in result.stderr and not result.stdout


def test_an_unknown_name_lists_the_known(edges):
    said = ptdump("script", edges, "--where", "nope > 0", status=2).stderr
    names = said.strip().split("this recording has ")[1].split(", ")
    assert {"comm", "pid", "fields.pid", "small", "Stack", "sym"} <= set(names)
    assert "mem_op" not in names and len(names) == len(set(names))
    said = ptdump("script", edges, "--event", "t:other", "--where", "nope > 0", status=2).stderr
    assert "Stack" in said and "small" not in said


def test_a_field_of_an_event_that_was_left_out_is_no_error(edges):
    assert numbers(edges, "--event", "cpu-clock", "--where", "byte > 0") == ""


def test_cast_fields(edges):
    assert numbers(edges, "--as", "byte={OFF,ON}", "--where", "byte == ON") == "3"
    assert numbers(edges, "--as", "byte={OFF,ON}", "--where", "byte != ON") == "012"
    assert numbers(edges, "--as", "byte={OFF,ON}", "--where", "byte < 200") == "123"
    assert numbers(edges, "--as", "ret={BAD=-1,GOOD}", "--where", "ret == -1 || ret > 0") == "01"
    entry, = of_kind("entry", jsonl("report", edges, "--event", "t:edges", "--as", "byte={OFF,ON}",
                                    "--stats", "byte"))
    assert (entry["stats"]["count"], entry["stats"]["sum"]) == (4, 255 + 128 + 1)
    # As floats, the values of `ret` are NaN, NaN, -0.0 and 0.0.
    assert numbers(edges, "--as", "ret=float", "--where", "ret >= -0.5") == "23"


@pytest.mark.parametrize("output", ["text", "jsonl", "csv"])
def test_probe_hits_against_their_truth(output):
    true = [hit for hit in of_kind("probe", load_truth(PTW / "truth.jsonl"))
            if hit["args"].get("len", 0) > 4096 and hit["args"]["fd"] >= 5]
    lines = ptdump("ptwrite", *PROBES, "--where", "len > 4096 && fd >= 5", "--format",
                   output).stdout.splitlines()[output == "csv":]
    assert true and len(lines) == len(true)
    assert all(str(hit["args"]["len"]) in "".join(lines) for hit in true)


@pytest.mark.parametrize("options, condition, holds", [
    ([TESTDATA / "synthetic/pebs-multi/perf.data"], "hw_id == 1",
     lambda event: event.get("hw_id") == 1),
    ([*FLOW, "--itrace=b"], "flags == call && to > 0",
     lambda event: event.get("flags") == ["call"] and event["to"] != "0x0"),
    ([*FLOW, "--itrace=i50ig"], "symoff > 16", lambda event: event.get("symoff", 0) > 16),
], ids=["pebs", "branches", "instructions"])
def test_rows_from_a_trace_are_filtered_too(options, condition, holds):
    everything = jsonl("script", *options)
    wanted = [event for event in everything if holds(event)]
    assert 0 < len(wanted) < len(everything)
    assert jsonl("script", *options, "--where", condition) == wanted
    text = ptdump("script", *options, "-G", "--where", condition).stdout
    assert len(text.splitlines()) == len(wanted)


def test_memory_and_branch_stack_values(tmp_path):
    load, store, l1_hit, l3_miss = 2, 4, (2 | 8) << 5, (4 | 0x40) << 5
    snoop_hitm, locked, tlb_l2_miss = 0x10 << 19, 2 << 24, (4 | 0x10) << 26
    rec = Recording()
    rec.event(fields="identifier ip tid time addr branch_stack data_src")
    rec.sample(time=FIRST_TIME, addr=0x1078, data_src=load | l1_hit,
               branch_stack=[(1, 2, False), (3, 4, True)])
    rec.sample(time=FIRST_TIME + 1000, branch_stack=[(3, 2, True)],
               data_src=store | l3_miss | snoop_hitm | locked | tlb_l2_miss)
    path = rec.write(tmp_path / "perf.data")
    for condition, passing in [
            ("mem_op == LOAD", "0"), ('mem == "L3 miss"', "1"), ('mem_level ~ "L1*"', "0"),
            ("snoop == HitM", "1"), ("locked == Yes", "1"), ('tlb == "L2 miss"', "1"),
            ("cacheline == 0x1040", "0"), ("from == 3", "01"), ("from == 3 && to == 2", "1"),
            ("!mispred", "0"), ("mispred == true && addr_to == 4", "0")]:
        assert numbers(path, "--where", condition) == passing, condition


def test_symbols_and_dsos(tmp_path):
    options = ["script", CXX / "perf.data", "--symfs", CXX / "symfs"]
    everything = jsonl(*options)
    name = "geometry::Vector<long, 3>::~Vector"
    named = [event for event in everything if event["sym"] in (name, "note")]
    assert {event["sym"] for event in named} == {name, "note"}
    assert jsonl(*options, "--symbols", f"{name},note") == named
    (tmp_path / "names").write_bytes(f"\ufeff{name}\r\n\r\nnote".encode())
    assert jsonl(*options, "--symbols", f"file://{tmp_path}/names") == named
    result = ptdump(*options, "--symbols", "operator<,note")
    assert result.stdout and "function called 'operator<'" in result.stderr

    everything = jsonl("script", X86 / "callchain.data")
    inside = [event for event in everything if event["dso"] == "/opt/demo/demo"]
    assert 0 < len(inside) < len(everything)
    for names in "demo", "/opt/demo/demo,none":
        assert jsonl("script", X86 / "callchain.data", "--dsos", names) == inside


EVENT_NAMES = ["cpu_core/cycles/", "cpu_atom/cycles:u/", "cpu/cycles,period=9/Pu", "cycles:k",
               "cycles/period=5/", "cpu/ref-cycles/", "cpu/period=3,mem-loads/P", "bus-cycles:u"]


@pytest.mark.parametrize("pattern, passing", [
    ("cycles", "01234"), ("cpu_core/cycles/", "0"), ("cpu_atom/cycles/", "1"), ("cycles:u", "1"),
    ("cpu/cycles/", "2"), ("mem-loads", "6"), ("*-cycles", "57"), ("cycle", ""), ("period", ""),
    ("cpu/cycles,period=9/Pu,cycles:k", "23"), ("cpu/cycles,period=8/Pu", ""),
])
def test_events_named_with_their_pmu(tmp_path, pattern, passing):
    rec = Recording()
    for number, event in enumerate([rec.event(name) for name in EVENT_NAMES]):
        rec.sample(event, time=FIRST_TIME + 1000 * number)
    assert numbers(rec.write(tmp_path / "perf.data"), "--event", pattern) == passing


@pytest.mark.parametrize("command, option, good", [
    *((f"{command} {X86}/uprobe-recursion.data", option, good)
      for command in ("script", "report", "calls", "export --to folded", "export")
      for option, good in (("--event", "demo:*"), ("--comm", "demo"))),
    (f"ptwrite {PTW}/perf.data --probes {PTW}/tracefs", "--event", "srv/request"),
    (f"ptwrite {PTW}/perf.data", "--comm", "worker-1"),
    (f"dump {X86}/sched.data", "--event", "sched_switch"),
], ids=lambda value: value.split()[0])
def test_a_misspelt_name_is_told_of(command, option, good):
    said = ptdump(*command.split(), option, f"{good},mispelt").stderr
    notices = [line for line in said.splitlines() if f"{option}: no event" in line]
    assert len(notices) == 1 and "called 'mispelt'" in notices[0]


def test_what_a_record_has_in_misc_is_named(tmp_path):
    rec = Recording()
    rec.event()
    rec.comm("a", exec=True, time=1)
    rec.switch(time=2)
    rec.switch(out=True, time=3)
    rec.switch(out=True, preempt=True, other=(5, 6), time=4)
    options = ["script", rec.write(tmp_path / "perf.data"), "--show-switch-events",
               "--show-task-events"]
    assert [(row.get("exec"), row.get("direction"), row.get("preempt"))
            for row in jsonl(*options)] == [
        (True, None, None), (None, "in", None), (None, "out", False), (None, "out", True)]
    rows = csv.DictReader(io.StringIO(ptdump(*options, "--format", "csv").stdout))
    details = [set(row["fields"].split()) for row in rows]
    assert {"exec=1", 'comm="a"'} <= details[0] and "direction=in" in details[1]
    assert {"direction=out", "preempt=1", "next_prev_tid=6"} <= details[3]
    assert [row["time"] for row in jsonl(*options, "--where", "direction == out")] == [3, 4]
