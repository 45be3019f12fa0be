"""Names of generated code, from perf maps and jitdumps. Each is right by construction."""

import re

import pytest

from builder import PtRecording, pt
from builder.jitdump import Jitdump
from support import jsonl, ptdump
from symbols_support import MAP_SHARED, Profile

CODE = 0x7f5000000000
CLOCK_MONOTONIC = 1


def write_map(root, pid, *lines, end="\n", start=""):
    (root / "tmp").mkdir(exist_ok=True)
    (root / f"tmp/perf-{pid}.map").write_bytes((start + "".join(
        f"{CODE + at:x} {size:x} {name}{end}" for at, size, name in lines)).encode())


def jit(name="//anon", **options):
    rec = Profile(**options)
    rec.map(name, CODE, 0x10000, flags=MAP_SHARED)
    return rec


@pytest.mark.parametrize("name", ["/memfd:doublemapper (deleted)", "/dev/zero (deleted)",
                                  "/dev/shm/code", "/tmp/ffiX1b2 (deleted)", "[anon:jit]"])
def test_code_in_shared_memory_is_named_by_the_perf_map(tmp_path, name):
    rec = jit(name)
    write_map(tmp_path, rec.pid, (0x100, 0x40, "Ledger::Post(int)"))
    rec.expect(CODE + 0x13f, "Ledger::Post(int)")
    rec.expect(CODE + 0x140, None)
    assert rec.check(tmp_path, "--symfs", tmp_path) == ""


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n"), ("\n", "\r\r\n\n"),
                                        ("", "\r")])
def test_the_later_line_wins_however_the_map_was_saved(tmp_path, start, end):
    rec = jit()
    write_map(tmp_path, rec.pid, (0x400, 0x100, "kept"), (0x140, 0x40, "stale"),
              (0x100, 0x100, "fresh"), (0x420, 0x10, "inside"), start=start, end=end)
    for at, name in ((0x150, "fresh"), (0x1ff, "fresh"), (0x425, "inside"), (0x430, "kept")):
        rec.expect(CODE + at, name)
    rec.check(tmp_path, "--symfs", tmp_path)


def test_a_child_has_its_parents_names_until_it_execs(tmp_path):
    rec = jit()
    write_map(tmp_path, rec.pid, (0, 0x100, "parents"), (0x20000, 0x100, "after the fork"))
    rec.fork(rec.pid + 1)
    rec.expect(CODE, "parents", pid=rec.pid + 1)
    rec.map("//anon", CODE, 0x1000)
    rec.expect(CODE, "parents")
    rec.map("//anon", CODE + 0x20000, 0x1000)
    rec.expect(CODE + 0x20000, None)
    rec.comm("other", exec=True)
    rec.map("//anon", CODE, 0x1000)
    rec.expect(CODE, None)
    rec.check(tmp_path, "--symfs", tmp_path)


def test_a_child_with_its_own_map_compiles_into_inherited_memory(tmp_path):
    rec = jit()
    parent, child = rec.pid, rec.pid + 1
    write_map(tmp_path, parent, (0, 0x100, "shared"), (0x100, 0x100, "parents"))
    write_map(tmp_path, child, (0x100, 0x100, "childs"))
    rec.fork(child)
    rec.expect(CODE, "shared", pid=child)
    rec.expect(CODE + 0x100, "childs")
    rec.expect(CODE + 0x100, "parents", pid=parent)
    rec.check(tmp_path, "--symfs", tmp_path)


def announced(clock=CLOCK_MONOTONIC, **dump_options):
    rec = jit(clock=clock)
    rec.map(f"/jit-{rec.pid}.dump", 0x7f6000000000, 0x1000)
    return rec, Jitdump(rec.pid, **dump_options)


def check(folder, rec, dump, *options):
    (folder / f"jit-{dump.pid}.dump").write_bytes(dump.data)
    write_map(folder, dump.pid)
    notes = rec.check(folder, "--symfs", folder, *options)
    return "".join(line for line in notes.splitlines() if ".dump" in line)


@pytest.mark.parametrize("byte_order", ["little", "big"])
@pytest.mark.parametrize("jobs", [1, 3])
def test_the_latest_load_or_move_wins(tmp_path, byte_order, jobs):
    rec, dump = announced(byte_order=byte_order)
    dump.load(1000, CODE, "first")
    dump.load(3000, CODE + 0x80, "Lorg/A;run(I)V")
    dump.move(2000, CODE, CODE + 0x1000)
    for time, at, name in ((999, 0, None), (1000, 0x90, "first"), (1999, 0x1000, None),
                           (2000, 0x10ff, "first"), (2999, 0x90, "first"),
                           (3000, 0x90, "org.A.run(int)"), (3001, 0x180, None)):
        rec.expect(CODE + at, name, time=time)
    assert check(tmp_path, rec, dump, "--jobs", jobs) == ""


def test_jitdump_code_outlasts_mprotect_and_fork_but_not_a_library_or_exec(tmp_path):
    rec, dump = announced()
    parent, child = rec.pid, rec.pid + 1
    dump.load(1000, CODE, "early")
    dump.load(1000, CODE + 0x1000, "covered")
    dump.load(3000, CODE + 0x100, "parents")
    dump.load(3000, CODE + 0x200, "childs", pid=child)
    dump.load(9000, CODE + 0x300, "too late")
    rec.map("//anon", CODE, 0x10000, time=1500)
    rec.map("/lib.so", CODE + 0x1000, 0x1000)
    rec.expect(CODE + 0x1000, None)
    rec.fork(child)
    rec.at(time=4000)
    for pid, names in ((child, ["early", None, "childs"]), (parent, ["early", "parents", None])):
        for n, name in enumerate(names):
            rec.expect(CODE + n * 0x100, name, pid=pid)
    rec.comm("other", exec=True)
    rec.expect(CODE, None)
    rec.expect(CODE + 0x300, None, time=9500)
    check(tmp_path, rec, dump)


def test_times_in_tsc_ticks_are_converted(tmp_path):
    rec, dump = announced(clock=None, tsc=True)
    rec.records.insert(0, rec.framed("TIME_CONV", rec.words(10, 512, 700)))
    dump.load(1000, CODE, "first")
    dump.load(3000, CODE, "second")
    rec.expect(CODE, "first", time=2199)
    rec.expect(CODE, "second", time=2200)
    assert check(tmp_path, rec, dump) == ""


def test_with_another_clock_only_code_that_was_never_replaced_has_names(tmp_path):
    rec, dump = announced(clock=None)
    dump.load(10**15, CODE, "first")
    dump.load(10**15 + 1, CODE + 0x80, "second")
    dump.load(10**15 + 2, CODE + 0x1000, "alone")
    rec.expect(CODE + 0x90, None)
    rec.expect(CODE + 0x1000, "alone")
    assert "record with -k monotonic" in check(tmp_path, rec, dump)


def test_a_jitdump_cut_short_keeps_its_whole_records(tmp_path):
    rec, dump = announced()
    dump.load(1, CODE, "whole")
    offset = len(dump.data)
    dump.load(2, CODE + 0x100, "cut")
    dump.data = dump.data[:-1]
    rec.expect(CODE, "whole")
    rec.expect(CODE + 0x100, None)
    assert f"offset {offset:#x} is cut short" in check(tmp_path, rec, dump)


@pytest.mark.parametrize("padding, bias, stray, wanted", [
    (0, 0, [], ["a.js:3", "a.js:4", "b.js:9"]),
    (0xdeadbeef, 0x40, [], ["a.js:3", "a.js:4", "b.js:9"]),  # as V8 writes them
    (0, 0, [(1 << 60, 1, b"x")], [None] * 3)])
def test_lines(tmp_path, padding, bias, stray, wanted):
    rec = Profile(clock=CLOCK_MONOTONIC)
    rec.events.clear()
    rec.event(fields="ip tid time callchain", use_clockid=1, clockid=CLOCK_MONOTONIC)
    rec.map(f"/jit-{rec.pid}.dump", 0x1000, 0x1000)
    dump = Jitdump(rec.pid, padding=padding)
    dump.load(1, CODE, "f", lines=[(bias, 3, b"a.js"), (bias + 0x10, 4, b"\xff"),
                                   (bias + 0x20, 9, b"b.js"), *stray])
    (tmp_path / f"jit-{rec.pid}.dump").write_bytes(dump.data)
    for at in (0xf, 0x10, 0xff):
        rec.sample(ip=CODE + at, callchain=[2**64 - 512, CODE + at])
    frames = [sample["callchain"][0] for sample in
              jsonl("script", "-", "--srcline", "--symfs", tmp_path, stdin=rec.to_bytes())]
    assert [frame.get("file") and f"{frame['file']}:{frame['line']}" for frame in frames] == wanted


def test_a_trace_is_followed_through_the_code_of_its_time(tmp_path):
    rec = PtRecording("branch")
    rec.records.append(rec.framed("TIME_CONV", rec.words(0, 1, 0)))
    rec.start(time=1000)
    rec.mmap("//anon", CODE)
    rec.mmap(f"/jit-{rec.pid}.dump", 0x1000)
    dump = Jitdump(rec.pid, tsc=True)
    for time, name, skipped in ((2000, "first", 1), (4000, "second", 3)):
        dump.load(time, CODE, name, bytes([0xeb, skipped]) + b"\x90" * skipped + b"\x0f\x05")
        rec.trace(pt.psb_plus(tsc=time + 10), pt.mode_exec(), pt.pge(CODE), pt.pgd(),
                  time=time + 100)
    (tmp_path / f"jit-{rec.pid}.dump").write_bytes(dump.data)
    text = ptdump("script", "-", "--symfs", tmp_path, "--itrace=be", "-F",
                  "flags,ip,addr,sym,symoff", stdin=rec.to_bytes()).stdout
    assert re.findall(r"jmp +\w+ (\S+) => +\w+ (\S+)", text) == [("first+0x0", "first+0x3"),
                                                                 ("second+0x0", "second+0x5")]
