"""PEBS via Intel PT, against recordings whose truth is known."""

import pytest

from support import SYNTHETIC, TESTDATA, jsonl, needs_perf, of_kind, perf, ptdump
from truth import assert_in_time_order, load_truth, number, paired

FOLDERS = sorted(SYNTHETIC.glob("*pebs*"))


def flattened(registers):
    flat = {}
    for name, value in registers.items():
        halves = {f"{name}_lo": value[0], f"{name}_hi": value[1]} if "xmm" in name else None
        flat.update(halves or {name: value})
    return flat


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)
def test_records_match_the_truth(folder):
    events = jsonl("script", folder / "perf.data")
    expected = of_kind("pebs", load_truth(folder / "truth.jsonl"))
    assert_in_time_order(events)
    for sample, true in paired(of_kind("pebs", events), expected, tolerance=0):
        assert ((sample["event"], sample["id"], sample["hw_id"], number(sample["ip"]))
                == (true["event"], true["id"], true["counter"], true["ip"]))
        for key in ("addr", "weight"):
            if key in sample:
                assert number(sample[key]) == true.get(key, 0)
        if "regs" in true:
            assert ({name: number(value) for name, value in sample["iregs"].items()}
                    == flattened(true["regs"]))
        if "branch_stack" in sample:
            assert [[number(branch["from"]), number(branch["to"]), branch["mispred"],
                     branch["cycles"]] for branch in sample["branch_stack"]] == true["lbr"]


@needs_perf
def test_text_is_perfs_where_perf_routes_rightly():
    arguments = ("--itrace=oe", "--ns", "-F", "comm,tid,time,period,event,addr,weight,ip,iregs",
                 "-f", "-i", TESTDATA / "synthetic/pebs-multi/perf.data")
    ours, theirs = ptdump("script", *arguments).stdout, perf("script", *arguments)
    assert (sorted(line.split() for line in ours.splitlines())
            == sorted(line.split() for line in theirs.splitlines()))
