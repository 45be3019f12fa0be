"""Text that is copied from a cache is still perf's, at each edge of what a cache holds."""

import pytest

from builder import PtRecording, pt
from builder.synth import needs_x86
from flow_support import Program, recording_of
from support import needs_perf, perf, ptdump

pytestmark = [needs_x86, needs_perf]

SECOND = 10**9
TIMES = [1100, 1999, 2000, SECOND - 1, SECOND, SECOND + 1, 2 * SECOND + 999_999, 123_456 * SECOND]
PRECISIONS = pytest.mark.parametrize("precision", [(), ("--ns",)], ids=["us", "ns"])


def looping(path, name):
    return Program(path, f".type {name}, @function; {name}: top: nop; jz top; syscall;"
                         f".size {name}, . - {name}")


def loops(program, time):
    return pt.psb_plus(tsc=time) + pt.pge(program.top) + pt.tnt("TTTTN") + pt.pgd()


def assert_words_as_perf(path, *options):
    ours, theirs = ptdump("script", *options, path).stdout, perf("script", *options, "-i", path)
    assert len(theirs.splitlines()) >= len(TIMES)
    assert [line.split() for line in ours.splitlines()] == [
        line.split() for line in theirs.splitlines()]


@PRECISIONS
@pytest.mark.parametrize("length", [1, 70, 150, 260, 700, 5000])
def test_branches_with_symbols_of_any_length(tmp_path, length, precision):
    program = looping(tmp_path / "a", "f" * length)
    rec = recording_of(program)
    rec.trace(*(loops(program, time) for time in TIMES), time=TIMES[-1] + 1)
    assert_words_as_perf(rec.write(tmp_path / "perf.data"), "--itrace=b", *precision)


def test_the_same_branch_in_another_binary_and_under_another_name(tmp_path):
    first, second = looping(tmp_path / "a", "first"), looping(tmp_path / "b", "second")
    rec = recording_of(first)
    rec.trace(loops(first, 1100), time=2000)
    second.map_into(rec, time=3000)
    rec.trace(loops(second, 4000), time=5000)
    rec.comm("renamed", time=6000)
    rec.trace(loops(second, 7000), time=8000)
    assert_words_as_perf(rec.write(tmp_path / "perf.data"), "--itrace=b")


@PRECISIONS
@pytest.mark.parametrize("length", [1, 60, 260, 5000])
def test_pebs_samples_with_names_of_any_length(tmp_path, length, precision):
    program = looping(tmp_path / "a", "f" * length)
    rec = PtRecording("")
    event = rec.pebs_event("e" * min(length, 120), "identifier ip tid time period")
    rec.start(pid=100, time=1000)
    program.map_into(rec)
    rec.hw_id(event, 0)
    ips = [program.top, program.top, program.top + 1, 0x10, program.top]
    rec.trace(*(pt.psb_plus(tsc=time) + b"".join(pt.pebs(ip, [0], time) for ip in ips)
                for time in TIMES), time=TIMES[-1] + 1)
    assert_words_as_perf(rec.write(tmp_path / "perf.data"), "--itrace=o", *precision)
