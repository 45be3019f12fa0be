"""Threads, their names and their mappings over time, and the symbols that follow from them."""

import os
import random
import shutil
from pathlib import Path

import pytest

from builder import Recording
from support import BUILD, TESTDATA, jsonl, needs_perf, perf, ptdump, run

DEMO = TESTDATA / "recorded/x86_64/demo"
WORK = 0x401960  # as nm lists it


def recording():
    rec = Recording(cpus=2)
    rec.event()
    return rec


def described(rec, *keys, options=()):
    return [tuple(sample[key] for key in keys)
            for sample in jsonl("script", "-", *options, stdin=rec.to_bytes())]


def test_names_and_maps_follow_fork_exec_and_remapping_across_cpus():
    rec = recording()
    for time, pid in ((30, 200), (60, 200), (61, 100), (80, 200)):
        rec.sample(ip=0x1800, pid=pid, cpu=1, time=time)
    rec.comm("[pool 7] w", pid=100, cpu=0, time=10)
    rec.mmap("/shell", 0x1000, time=11)
    rec.fork(200, time=20)
    rec.comm("tool", exec=True, pid=200, time=40)
    rec.mmap("/tool", 0x1000, 0x3000, time=50)
    rec.mmap("/plugin", 0x1800, 0x100, time=70)
    assert described(rec, "comm", "dso") == [
        ("[pool 7] w", "/shell"), ("tool", "/tool"), ("[pool 7] w", "/shell"), ("tool", "/plugin")]


def test_the_newest_of_many_overlapping_mappings_wins():
    chance, rec, pages, expected = random.Random(1), recording(), {}, []
    for n in range(1500):
        first, count, wanted = chance.randrange(900), chance.randrange(1, 9), chance.randrange(910)
        rec.mmap(f"/file{n}", first << 12, count << 12, time=1 + n)
        pages.update({page: f"/file{n}" for page in range(first, first + count)})
        rec.sample(ip=wanted << 12 | 8)
        expected.append((pages.get(wanted),))
    assert described(rec, "dso") == expected


def test_a_binary_with_another_build_id_is_not_used_and_is_named_once():
    rec = recording()
    rec.mmap(str(DEMO), 0x401000, offset=0x1000, pid=100)
    rec.sample(ip=WORK + 4)
    rec.mmap(str(DEMO), 0x401000, offset=0x1000, build_id=b"\x11" * 20, pid=200)
    rec.sample(ip=WORK + 4)
    rec.sample(ip=WORK + 8)
    assert described(rec, "sym") == [("work",), (None,), (None,)]
    assert ptdump("script", "-", stdin=rec.to_bytes()).stderr.count("11" * 20) == 1


def test_a_jit_map_names_anonymous_code():
    rec, jit_map = recording(), Path(f"/tmp/perf-{os.getpid()}.map")
    rec.mmap("//anon", 0x7000, pid=os.getpid())
    rec.sample(ip=0x7014)
    jit_map.write_text("7010 20 LazyCompile:*main app.js:1\n")
    try:
        assert described(rec, "sym", "symoff") == [("LazyCompile:*main app.js:1", 4)]
    finally:
        jit_map.unlink()


@needs_perf
def test_a_fresh_recording_reads_as_in_perf(tmp_path):
    program = shutil.copy(BUILD / "tests/builder/synth", tmp_path)
    recorded = run("perf", "record", "-N", "-e", "cpu-clock:u,page-faults:u", "-o", tmp_path / "d",
                   program, "probes", "--size", "8M", "-o", "/dev/null", status=None)
    if recorded.returncode:
        pytest.skip("perf may not record here")

    def in_program(text):
        return [line.split() for line in text.splitlines()
                if program in line and "@plt" not in line and "[unknown]" not in line]

    ours = in_program(ptdump("script", "--ns", tmp_path / "d").stdout)
    theirs = in_program(perf("script", "--ns", "-i", tmp_path / "d"))
    assert ours and [line for line in ours if line not in theirs] == []
