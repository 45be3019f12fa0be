"""--reltime, --deltatime, and the fields misc and tod, which vary from line to line."""

import pytest

from builder import Recording
from support import TESTDATA, needs_perf, perf, ptdump

SECOND = 10**9
SCHED = TESTDATA / "recorded/x86_64/sched.data"
FLOW = TESTDATA / "synthetic/flow-stub"


def timed(*times):
    rec = Recording()
    rec.event()
    for time in times:
        rec.sample(time=time)
    return rec


def script(rec, *options, **settings):
    return ptdump("script", "-", *options, stdin=rec.to_bytes(), **settings)


def nanoseconds(text):
    return [int(word.rstrip(":").replace(".", "")) for word in text.split()]


@pytest.mark.parametrize("option, expected", [
    ("--reltime", [0, 250, 250, 3 * SECOND]),
    ("--deltatime", [0, 250, 0, 3 * SECOND - 250]),
])
def test_relative_times(option, expected):
    rec = timed(*(7 * SECOND + time for time in (0, 250, 250, 3 * SECOND)))
    assert nanoseconds(script(rec, option, "--ns", "-F", "time").stdout) == expected


def test_relative_times_span_all_batches_and_workers():
    rec = timed(*range(SECOND, SECOND + 3 * 20000, 3))
    text = script(rec, "--deltatime", "--ns", "-F", "time", "--jobs", 4).stdout
    assert nanoseconds(text) == [0] + [3] * 19999


def test_deltatime_of_branches_is_the_difference_of_their_times():
    words = ("script", FLOW / "perf.data", "--symfs", FLOW / "symfs", "--itrace=b", "--ns",
             "-F", "time")
    times = nanoseconds(ptdump(*words).stdout)
    assert len(set(times)) > 1
    assert nanoseconds(ptdump(*words, "--deltatime").stdout) == [
        max(time - before, 0) for before, time in zip(times[:1] + times, times)]


def test_with_reltime_a_range_counts_from_the_first_sample():
    rec = timed(*(count * SECOND for count in (50, 51, 52, 53, 54)))
    text = script(rec, "--reltime", "--time", "1.5,3", "--ns", "-F", "time").stdout
    assert nanoseconds(text) == [0, SECOND]


@pytest.mark.parametrize("options", ["--reltime --deltatime", "--reltime --format csv",
                                     "--deltatime --slice 2/2"])
def test_relative_times_that_would_mislead_are_refused(options):
    assert options.split()[0] in script(timed(1), *options.split(), status=2).stderr


@pytest.mark.parametrize("zone, options, expected", [
    ("UTC0", [], ["2001-09-09 01:46:40.000001", "2001-09-09 01:46:42.500000"]),
    ("EST5", ["--ns"], ["2001-09-08 20:46:40.000001002", "2001-09-08 20:46:42.500000000"]),
])
def test_time_of_day(zone, options, expected):
    rec = timed(20 * SECOND + 1002, 22 * SECOND + SECOND // 2)
    rec.feature(29, rec.pack("IIQQ", 1, 1, 1_000_000_001 * SECOND, 21 * SECOND))
    text = script(rec, "-F", "tod", *options, env={"TZ": zone}).stdout
    assert [line.strip() for line in text.splitlines()] == expected


def test_time_of_day_needs_clock_data():
    assert "perf record -k" in script(timed(1), "-F", "+tod", status=2).stderr


def test_misc_of_samples_and_records():
    rec = timed()
    rec.comm("demo", exec=True, time=1)
    for mode in (1, 2, 1, 4):
        rec.sample(misc=mode)
    rec.switch(out=True, preempt=True)
    rec.mmap("/data", 0x1000, misc=2 | 1 << 13)
    text = script(rec, "-F", "misc", "--show-task-events", "--show-switch-events",
                  "--show-mmap-events").stdout
    assert [line.split()[0] for line in text.splitlines()] == "E K U K G Sp UM".split()


@needs_perf
@pytest.mark.parametrize("options", ["--reltime", "--deltatime --show-switch-events",
                                     "--reltime --cpu 1"])
def test_times_and_misc_are_perfs(options, tmp_path):
    rec = Recording(cpus=2)
    rec.event(context_switch=1)
    for step in range(40):
        rec.sample(time=SECOND + step * step * 1500, cpu=step % 2, misc=1 + step % 3)
        rec.switch(out=step % 2, time=rec.time + 700)
    words = ("script", "-F", "tid,cpu,misc,time", *options.split(), "-i", rec.write(tmp_path / "a"))
    assert ptdump(*words).stdout.split() == perf(*words).split()
