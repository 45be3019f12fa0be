"""Text stays text: no bytes in a name, a path or a string can command a terminal or break a row."""

import csv
import io
import json
import os
import re
import shutil
import struct

import pytest

from builder import PtRecording, Recording, pt, tracepoint_format, tracing_data
from support import TESTDATA, jsonl, of_kind, ptdump

# Each is short enough for a thread's name, and comes with how a terminal and JSON are to show it.
TEXTS = [
    (b"a\x1b[2Jb\x07", r"a\x1b[2Jb\x07", "a\x1b[2Jb\x07"),
    (b"a\nb\rc\td\x7f", r"a\nb\rc\td\x7f", "a\nb\rc\td\x7f"),
    (b"a\xc2\x9b2J", r"a\xc2\x9b2J", "a\x9b2J"),
    (b"a\xff\xc0\x80z", r"a\xff\xc0\x80z", "a\ufffd\ufffd\ufffdz"),
    (b"a\xed\xa0\x80z\xc3", r"a\xed\xa0\x80z\xc3", "a\ufffd\ufffd\ufffdz\ufffd"),
    (b'a","b\\', 'a","b\\', 'a","b\\'),
    (b"=cmd()", "=cmd()", "=cmd()"),
    (b"[pool 7] w%s%n", "[pool 7] w%s%n", "[pool 7] w%s%n"),
    ("née 日本".encode(), "née 日本", "née 日本"),
]
MARK = "PLACEHOLDER.FOR"
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SIDE_BAND = [f"--show-{kind}-events" for kind in ("task", "mmap", "cgroup", "bpf")]
each_text = pytest.mark.parametrize("text, shown, decoded", TEXTS, ids=range(len(TEXTS)))


def with_text(rec, text, path):
    path.write_bytes(rec.to_bytes().replace(MARK.encode(), text.ljust(len(MARK), b"\0")))
    return path


def samples():
    """Has MARK wherever a recording can have a string."""
    rec = Recording()
    fields = "identifier ip tid time cpu period"
    clock = rec.event(MARK, fields + " callchain cgroup")
    probe = rec.event("demo:open", fields + " raw", type=2, config=7)
    rec.feature("TRACING_DATA", tracing_data({"demo": [tracepoint_format(
        "open", 7, [("char name[16]", 16)], '"name=%s", REC->name')]}))
    for feature in ("HOSTNAME", "OSRELEASE", "VERSION", "CPUDESC", "CPUID"):
        rec.feature(feature, rec.string(MARK))
    rec.feature("CMDLINE", rec.pack("I", 1) + rec.string(MARK))
    name = MARK.encode() + b"\0"
    rec.comm(MARK, time=10)
    rec.mmap("/" + MARK, 0x1000)
    rec.record("CGROUP", rec.words(5) + name)
    rec.record("KSYMBOL", rec.pack("QIHH", 2**64 - 4096, 64, 1, 0) + name)
    rec.sample(clock, time=20, ip=0x1100, cgroup=5,
               callchain=[2**64 - 128, 2**64 - 4090, 2**64 - 512, 0x1100])
    rec.sample(probe, time=30, ip=0x1100, raw=struct.pack("HBBi", 7, 0, 0, 100) + name)
    return rec


def trace():
    rec = PtRecording("ptw fup_on_ptw")
    rec.start(MARK, time=1000)
    rec.mmap("/" + MARK, 0x7000)
    rec.trace(pt.psb_plus(tsc=1100), pt.hit(1730, 0x1b, 8, ip=0x7000), time=1200)
    return rec


LISTINGS = [
    (samples, ["dump"]), (samples, ["info"]), (samples, ["script", *SIDE_BAND]),
    (samples, ["script", "-F", "+cgroup"]),
    (trace, ["dump"]), (trace, ["ptwrite"]), (trace, ["script", "--words"]),
]


@each_text
@pytest.mark.parametrize("make, command", LISTINGS)
def test_every_format(tmp_path, make, command, text, shown, decoded):
    def listing(name, path):
        result = ptdump(*command, path, "--format", name)
        assert not CONTROLS.search(result.stdout.replace("\r\n", "\n") + result.stderr)
        assert all(line.startswith("ptdump: ") for line in result.stderr.splitlines())
        return result.stdout

    plain = with_text(make(), b"HARMLESS", tmp_path / "plain.data")
    hostile = with_text(make(), text, tmp_path / "hostile.data")

    expected, output = listing("text", plain), listing("text", hostile)
    assert output.count(shown) == expected.count("HARMLESS") > 0
    assert output.count("\n") == expected.count("\n")

    expected, output = listing("jsonl", plain), listing("jsonl", hostile)
    again = json.dumps([json.loads(line) for line in output.split("\n")[:-1]])
    assert again.count(json.dumps(decoded)[1:-1]) == expected.count("HARMLESS") > 0

    expected, rows = (list(csv.reader(io.StringIO(listing("csv", path), newline=""), strict=True))
                      for path in (plain, hostile))
    assert list(map(len, rows)) == list(map(len, expected))
    assert not any(cell.startswith("=") for row in rows for cell in row)


@each_text
def test_the_name_of_the_recording(tmp_path, text, shown, decoded):
    path = tmp_path / os.fsdecode(text)
    path.write_bytes(samples().to_bytes(pipe=True)[:-3])
    for command in ("dump", "info", "script"):
        result = ptdump(command, path, status=3)
        assert shown in result.stderr and not CONTROLS.search(result.stdout + result.stderr)
    assert jsonl("info", path, status=3)


@pytest.mark.parametrize("value", [0, 0x1b, 0x0a, 0x22, 0x3d, 0x9b, 0xff])
def test_a_char_argument(tmp_path, value):
    (tmp_path / "tracefs/events/demo/key").mkdir(parents=True)
    (tmp_path / "tracefs/events/demo/key/id").write_text("1730\n")
    (tmp_path / "tracefs/uprobe_events").write_text("ptw:demo/key /demo:0x10 key=%di:char\n")
    rec = PtRecording()
    rec.start(time=1000)
    rec.trace(pt.psb_plus(tsc=1100), pt.hit(1730, value), time=1200)
    arguments = [rec.write(tmp_path / "perf.data"), "--probes", tmp_path / "tracefs"]
    for command in ("ptwrite", "script"):
        output = ptdump(command, *arguments).stdout
        assert "key=" in output and output.count("\n") == 1 and not CONTROLS.search(output)
        (hit,) = jsonl(command, *arguments)
        assert len(hit["fields"]["key"]) == 1
        header, row = csv.reader(io.StringIO(ptdump(command, *arguments, "--format=csv").stdout))
        assert len(row) == len(header) and not CONTROLS.search("".join(row))
        assert not any(cell.startswith("=") for cell in row)


def symbol_at_work(tmp_path, path, *options):
    rec = Recording()
    rec.event()
    rec.mmap(path, 0x400000, size=0x10000)
    for ip in range(0x401000, 0x401800, 0x100):
        rec.sample(ip=ip)
    events = jsonl("script", rec.write(tmp_path / "perf.data"), *options)
    return {event.get("sym") for event in of_kind("sample", events)} - {None, "[unknown]"}


def test_paths_stay_under_symfs(tmp_path):
    symfs = tmp_path / "symfs"
    symfs.mkdir()
    for folder in (tmp_path, symfs):
        shutil.copy(TESTDATA / "recorded/x86_64/demo", folder / folder.name)
    (symfs / "relative").symlink_to(f"../{tmp_path.name}")
    (symfs / "absolute").symlink_to(tmp_path / tmp_path.name)
    assert symbol_at_work(tmp_path, "/symfs", "--symfs", symfs)
    for path in (f"/../{tmp_path.name}", f"../{tmp_path.name}", "/relative", "/absolute"):
        assert not symbol_at_work(tmp_path, path, "--symfs", symfs), path


def test_a_fifo_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert not symbol_at_work(tmp_path, tmp_path / "fifo")
