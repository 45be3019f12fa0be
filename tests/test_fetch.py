"""--fetch on recorded registers and stacks. testdata/recorded/demo.c gives the values."""

import pytest

from calls_support import calls
from support import RECORDED, TESTDATA, jsonl, needs_corpus, of_kind
from truth import load_truth, paired


def fetched(path, *fetches):
    """A list of values for each sample, but for those of return probes."""
    options = [f"--fetch=v{i}={fetch}" for i, fetch in enumerate(fetches)]
    return [[sample["fields"][f"v{i}"] for i in range(len(fetches))]
            for sample in of_kind("sample", jsonl("script", path, *options))
            if not sample["event"].endswith("_ret")]


@pytest.mark.parametrize("name, registers, has_stack", [
    ("x86_64/uprobe-regs", "di dx cx r9", True), ("x86_64/breakpoint", "di dx cx r9", False),
    ("arm64/uprobe-regs", "x0 x2 x3 x5", True), ("arm64/breakpoint", "x0 x2 x3 x5", True)])
def test_arguments_of_work(name, registers, has_stack):
    fd, count, delta, item = registers.split()
    rows = fetched(TESTDATA / f"recorded/{name}.data", f"%{fd}:s32", f"%{count}:s64",
                   f"%{delta}:s16", "$arg5:x8", f"+0(%{item}):s32", f"+24(%{item}):s32[4]",
                   f"+40(%{item}):string", f"+6(%{item}):b5@3/8")
    assert [row[:4] for row in rows] == [[3 + i, 1000 + i, -5 - i, hex(0xf0 + i)]
                                         for i in range(10)]
    assert [row[4:] for row in rows] == [
        [100 + i, [i, -i, 10 * i, 7], f"tag{i}", 20 + i] if has_stack else [None] * 4
        for i in range(10)]


def test_a_register_that_was_not_sampled_is_null():
    assert (fetched(TESTDATA / "recorded/arm64/uprobe-noargs.data", "%x2:s64", "%x1")
            == [[1000 + i, None] for i in range(10)])


@needs_corpus
@pytest.mark.parametrize("arch, count", [("x86_64", 26), ("arm64", 25)])
def test_clock_samples_in_hold(arch, count):
    rows = fetched(RECORDED / arch / "clock-regs.data", "$arg1:s64", "$arg2", "$arg3:s64")
    held = [[-1 - i, hex(0x1122334455667700 + i), 1000 + i] for i in range(5)]
    assert sum(row in held for row in rows) >= count


@pytest.mark.parametrize("name", ["x86_64/kprobe", "arm64/kprobe-write"])
def test_kernel_registers_at_both_ends_of_a_call(name):
    rows = calls(TESTDATA / f"recorded/{name}.data", "--fetch", "third=$arg3:s64",
                 "--fetch", "result=$retval:s64")
    assert ([(row["fields"]["third"], row["return_fields"]["result"]) for row in rows]
            == [(1000 + i, 1000 + i) for i in range(10)] + [(7, -9)])


def test_pebs_registers():
    folder = TESTDATA / "synthetic/pebs-multi"
    events = jsonl("script", folder / "perf.data", "--fetch", "a=%dx:u64", "--fetch", "b=$stack0")
    expected = of_kind("pebs", load_truth(folder / "truth.jsonl"))
    assert any("dx" in true.get("regs", {}) for true in expected)
    for sample, true in paired(of_kind("pebs", events), expected, tolerance=0):
        assert sample["fields"] == {"a": true.get("regs", {}).get("dx"), "b": None}
