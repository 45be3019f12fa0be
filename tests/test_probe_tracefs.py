"""ptdump probe --add, --del, --list and --save: on copies of tracefs, and on the kernel's."""

import os
import re
import shutil

import pytest

from probe_support import BUILDS, TRACEFS, marked_program, needs_x86_64, target, with_tracefs
from support import PTDUMP, RECORDED, SYNTHETIC, jsonl, needs_perf, ptdump, run

ORIGINAL = SYNTHETIC / "ptw-basic/tracefs"
DEMO = RECORDED / "x86_64/demo"
GROUP = f"ptdump_test_{os.getpid()}"


def saved(tracefs, status=0):
    result = ptdump("probe", "--tracefs", tracefs, "--save", "-", status=status)
    return result.stderr if status else result.stdout


def listed(tracefs, *pattern):
    return ptdump("probe", "--tracefs", tracefs, "--list", *pattern).stdout.splitlines()


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(ORIGINAL, tmp_path / "tracefs", copy_function=shutil.copyfile)


def test_list():
    lines = re.sub(":0x0+", ":0x", (ORIGINAL / "uprobe_events").read_text()).splitlines()
    assert sorted(listed(ORIGINAL)) == sorted(lines)
    assert listed(ORIGINAL, "queue:*") == [line for line in lines if "queue/push" in line]


def test_a_saved_file_holds_everything(tmp_path):
    ptdump("probe", "--tracefs", ORIGINAL, "--save", tmp_path / "saved")
    text = (tmp_path / "saved").read_text()
    for event in ORIGINAL.glob("events/*/*"):
        assert f"event {event.parent.name}/{event.name} {(event / 'id').read_text()}" in text
        assert (event / "format").read_text() in text
    assert listed(tmp_path / "saved") == listed(ORIGINAL)


@pytest.mark.parametrize("mangle", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff" + text,
    lambda text: "\n" + text.replace("\n", " \t\n\n"),
    lambda text: text.expandtabs().replace("\n\n", "\n").rstrip(),
])
def test_spacing_changes_nothing(copy, tmp_path, mangle):
    expected = saved(ORIGINAL)
    (tmp_path / "saved").write_text(expected)
    for path in filter(os.path.isfile, tmp_path.rglob("*")):
        path.write_bytes(mangle(path.read_text()).encode())
    assert saved(copy) == expected
    assert saved(tmp_path / "saved") == expected


@pytest.mark.parametrize("missing", ["id", "format"])
def test_ids_and_formats_stand_in_for_each_other(copy, missing):
    for path in copy.glob(f"events/*/*/{missing}"):
        path.unlink()
    assert saved(copy) == saved(ORIGINAL)


def test_both_lists_may_hold_a_line(copy):
    lines = (copy / "uprobe_events").read_text()
    (copy / "dynamic_events").write_text(f"s:synthetic/x u64 a\n{lines}f:g/e vfs_read $current\n")
    assert listed(copy) == listed(ORIGINAL) + ["f:g/e vfs_read $current"]


@pytest.mark.parametrize("line, fate", [
    ("u:app_log u32 level; char[20] text", "ignored"),
    ("w:wprobes/ticks w@jiffies:8", "skipped"),
    ("p:uprobes/p_caf\u00e9_0x10 /opt/caf\u00e9:0x10", "skipped"),
    ("r10:kprobes/r_0 0x(____ptrval____) arg1=$retval", "skipped"),
    ("p:g/e vfs_read+0 a=%di:newtype", "listed"),
    ("p:uprobes/p_libstdc++_0xa9090 /usr/lib/libstdc++.so.6:0xa9090", "listed"),
    ("p:vlan/open 8021q:vlan_dev_open+0", "listed"),
])
def test_a_line_of_another_tool_costs_nothing(copy, line, fate):
    (copy / "dynamic_events").write_text(f"{line}\n")
    result = ptdump("probe", "--tracefs", copy, "--list")
    assert result.stdout.splitlines() == listed(ORIGINAL) + [line] * (fate == "listed")
    assert (f"skipping '{line}'" in result.stderr) == (fate == "skipped")
    (copy / "saved").write_text(saved(copy))
    hits = {ptdump("ptwrite", "--probes", probes, ORIGINAL.parent / "perf.data").stdout
            for probes in (ORIGINAL, copy, copy / "saved")}
    assert len(hits) == 1
    ptdump("probe", "--tracefs", copy, "-x", DEMO, "--add", "work")
    assert listed(copy, "work") == [f"p:probe_demo/work {DEMO}:0x1960"]


@pytest.mark.parametrize("name, old, new, cause", [
    ("uprobe_events", "%ax:u8", "%rax:u8", "uprobe_events:3: there is no register %rax"),
    ("uprobe_events", " h=%r15:s64", "", "srv:widths has other arguments"),
    ("events/srv/request/id", "1730", "17", "both id 1730 and id 17"),
    ("events/srv/request/format", "print fmt", "print", "format:15: this is not a line"),
])
def test_a_bad_copy(copy, name, old, new, cause):
    (copy / name).write_text((copy / name).read_text().replace(old, new))
    assert cause in saved(copy, status=2)


@pytest.mark.parametrize("old, new, cause", [
    ("ptdump-probes 1", "ptdump-probes 2", "version 2"), ("\nend\n", "", "cut short")])
def test_a_bad_saved_file(tmp_path, old, new, cause):
    (tmp_path / "saved").write_text(saved(ORIGINAL).replace(old, new))
    assert cause in saved(tmp_path / "saved", status=2)


def test_a_missing_or_empty_file(tmp_path):
    (tmp_path / "empty").touch()
    assert "is empty" in saved(tmp_path / "empty", status=2)
    assert "No such file" in saved(tmp_path / "absent", status=1)


def test_a_ptwrite_probe_is_enabled_and_disabled(copy):
    enable = copy / "events/probe_demo/work/enable"
    enable.parent.mkdir(parents=True)
    enable.write_text("0\n")
    add = ("probe", "--tracefs", copy, "-x", DEMO, "--add", "work count", "--ptwrite")
    assert "perf record -e intel_pt/ptw=1,fup_on_ptw=1/u" in ptdump(*add).stdout
    assert listed(copy) == listed(ORIGINAL) + [f"ptw:probe_demo/work {DEMO}:0x1960 count=%dx:s64"]
    assert enable.read_text() == "1\n"
    assert "exists already" in ptdump(*add, status=2).stderr
    ptdump("probe", "--tracefs", copy, "--del", "probe_demo:w*")
    assert enable.read_text() == "0\n" and listed(copy) == listed(ORIGINAL)
    assert "no probe matches" in ptdump("probe", "--tracefs", copy, "-d", "work", status=1).stderr


def test_failing_to_enable_removes_what_was_added(copy):
    (copy / "events/probe_demo/work/enable").mkdir(parents=True)
    result = ptdump("probe", "--tracefs", copy, "-x", DEMO, "--ptwrite", "hold neg", "work count",
                    status=1)
    assert "cannot enable probe_demo:work" in result.stderr
    assert listed(copy) == listed(ORIGINAL)


@pytest.fixture
def live_probe():
    """Runs ptdump probe on the kernel's tracefs, and removes the test's group afterwards."""
    def probe(*words, status=0):
        return run(*prefix, PTDUMP, "probe", *words, status=status)

    prefix = with_tracefs()
    yield probe
    probe("--del", f"{GROUP}:*", status=None)
    assert not probe("--list", f"{GROUP}:*").stdout


@needs_perf
@needs_x86_64
@pytest.mark.parametrize("build", BUILDS + ["gcc -O2 -no-pie", "gcc -O2 -gsplit-dwarf"])
def test_the_kernel_reads_the_right_values(live_probe, tmp_path, build):
    elf, data = target(build), tmp_path / "perf.data"
    live_probe("-x", elf,
               f"{GROUP}:draw=draw count n=name:string shape->label:string shape->corners[1].y "
               "shape->shade shape->grid[1][2] shape->parent->sides total g=greeting:string",
               f"{GROUP}:scale=scale factor", f"{GROUP}:move=move stacked",
               f"{GROUP}:sum=sum%return r=$retval:s64")
    run(*with_tracefs(), "perf", "record", "-N", "-o", data, "-e", f"{GROUP}:*", elf, 1)
    output = run("perf", "script", "-i", data, "-F", "trace").stdout
    assert [line.split(") ")[1] for line in output.splitlines()] == [
        'count=1000 n="square" label="hello" y=-4 shade=300 grid=9 sides=0x3 total=5 g="hello"',
        "factor=3", "factor=7", "stacked=60", "r=24"]


@needs_perf
@needs_x86_64
def test_from_markers_to_a_report(live_probe, tmp_path):
    elf, data = marked_program(), tmp_path / "perf.data"
    marker = live_probe("-x", elf, "--markers", "shop:o*").stdout.split()[0]
    live_probe("-x", elf, "--add", f"{GROUP}:order={marker} id=arg1 name=arg2:string seven=arg3",
               "--add", f"{GROUP}:serve=serve job->cost job->share job->state")
    run(*with_tracefs(), "perf", "record", "-N", "-o", data, "-e", f"{GROUP}:*", elf)

    def counts(event, key, *casts):
        rows = jsonl("report", data, "--event", f"{GROUP}:{event}", "--sort", key, *casts)
        return {row["keys"][key]: row["samples"] for row in rows if row["kind"] == "entry"}

    assert counts("order", "fields.id") == {12: 2, -5: 1}
    assert counts("order", "fields.name") == {"milk": 1, "tea": 2}
    assert counts("order", "fields.seven") == {7: 3}
    assert counts("serve", "fields.cost", "--as", "cost=double") == {0.1: 2, -2.5e10: 1}
    assert counts("serve", "fields.share", "--as", "share=float") == {0.25: 1, 1.1: 1, 3: 1}
    assert counts("serve", "fields.state", "--as", f"state=state@{elf}") == {
        "BUSY": 1, "DEAD": 1, 9: 1}
    assert counts("serve", "fields.cost", "--as", "cost=double", "--where", "fields.cost > 0") == {
        0.1: 2}


@needs_x86_64
def test_a_refusal_has_the_kernels_reason(live_probe):
    good, bad = f"{GROUP}:good=draw", f"p:{GROUP}/bad /no/such/file:0x10"
    result = live_probe("-x", target("gcc -O2"), "-a", good, "-a", bad, status=2)
    assert "Failed to find the given file" in result.stderr
    assert not live_probe("--list", f"{GROUP}:*").stdout


@needs_x86_64
def test_a_kernel_without_ptwrite_keeps_no_classic_probe(live_probe):
    elf = target("gcc -O2")
    result = live_probe("-x", elf, "--ptwrite", f"{GROUP}:e=draw count", status=None)
    if not result.returncode or "cannot enable" in result.stderr:
        pytest.skip("this kernel has ptwrite probes")
    assert "no ptwrite probes" in result.stderr and "has been removed" in result.stderr
    assert str(elf) not in run(*with_tracefs(), "cat", f"{TRACEFS}/uprobe_events").stdout
