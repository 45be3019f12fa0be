"""inject: a part gives the same events as the whole does under the same filter."""

import json
import random

import pytest

from builder import PtRecording, Recording, pt
from builder.layout import FEATURES
from inject_support import Parsed, as_cases, inject, listed_records, perf_script
from support import RECORDED, SYNTHETIC, jsonl, needs_perf, of_kind, ptdump

TRACES = sorted(SYNTHETIC.glob("*/perf.data"))
SAMPLED = [RECORDED / name for name in (
    "s390x/sched.data", "s390x/callchain-z.data", "x86_64/sched.data", "x86_64/group-read.data",
    "x86_64/overwrite.data", "x86_64/threads-z.data", "x86_64/uprobe-threads.data")]


def seconds(time):
    return f"{time // 10**9}.{time % 10**9:09}"


def probes_of(path):
    return ["--probes", path.parent / "tracefs"] * (path.parent / "tracefs").exists()


def filters(events, rng, windows):
    """Each value of each filter, and stretches of time, alone and with another filter."""
    places = [[f"--{key}={value}"] for key in ("pid", "tid", "cpu", "comm", "event")
              for value in sorted({event.get(key) for event in events} - {None, -1})[:3]]
    yield from places
    times = sorted(event["time"] for event in events if event.get("time"))
    for count in range(windows if times else 0):
        first = rng.randrange(len(times))
        last = min(first + rng.choice([0, 5, len(times) // 8]), len(times) - 1)
        window = [f"--time={seconds(times[first])},{seconds(times[last])}"]
        yield window + rng.choice(places) if count % 2 else window


@pytest.mark.parametrize("path", as_cases(SAMPLED + TRACES))
def test_the_part_gives_the_same_events(path, tmp_path):
    probes = probes_of(path)
    events = jsonl("script", path, *probes)
    assert events
    for options in filters(events, random.Random(1), windows=16):
        part = inject(path, tmp_path / "part", *options, *probes)
        assert jsonl("script", part, *options) == jsonl("script", path, *options, *probes), options


@pytest.mark.parametrize("name", ["ptw-hard", "ptw-hard-nofup"])
def test_a_hit_that_migrates_is_kept_whole(name, tmp_path):
    path = SYNTHETIC / name / "perf.data"
    truth = [json.loads(line) for line in (path.parent / "truth.jsonl").read_text().splitlines()]
    migrated = [hit for hit in of_kind("probe", truth) if "end_cpu" in hit]
    assert migrated
    for hit in migrated:
        options = [f"--cpu={hit['cpu']}",
                   f"--time={seconds(hit['time'] - 200)},{seconds(hit['time'] + 200)}"]
        part = inject(path, tmp_path / "part", *options, *probes_of(path))
        found = [(event["tid"], event["event"], len(event["fields"]))
                 for event in of_kind("probe", jsonl("script", part, *options))]
        assert (hit["tid"], hit["event"].replace("/", ":"), len(hit["args"])) in found


def long_trace():
    """A word in each of 100 segments, 1000 ns apart, in buffers of 10 segments."""
    rec = PtRecording()
    rec.start(pid=100, time=500)
    for buffer in range(10):
        rec.trace(*[pt.psb_plus(tsc=1000 * n) + pt.ptw(n)
                    for n in range(10 * buffer + 1, 10 * buffer + 11)], time=10000 * buffer + 10500)
        rec.round()
    return rec


def test_a_trace_is_cut_at_nearby_psbs(tmp_path):
    whole = long_trace().write(tmp_path / "whole")
    part = inject(whole, tmp_path / "part", "--time=0.000048500,0.000052500")
    events = jsonl("script", part)
    assert [int(word["payload"], 16) for word in of_kind("ptwrite", events)] == [*range(47, 54)]
    assert not of_kind("lost", events)
    segment = len(pt.psb_plus(tsc=1) + pt.ptw(1))
    assert [fields["offset"] for kind, _, fields in listed_records(part)
            if kind == "AUXTRACE"] == [46 * segment, 50 * segment]
    Parsed(part).check_trace_index()


def test_a_hit_that_ends_much_later_on_another_cpu(tmp_path):
    rec = PtRecording(cpus=2)
    header, argument = pt.hit(7, 0xabc)[:10], pt.hit(7, 0xabc)[10:]
    rec.start(pid=100, cpu=0, time=100)
    rec.start(pid=200, cpu=1, time=100)
    rec.switch_to(300, cpu=0, time=2000, preempt=True)
    rec.switch_to(100, cpu=1, time=50500)
    rec.trace(pt.psb_plus(tsc=1000), header, cpu=0, time=90000)
    rec.trace(*[pt.psb_plus(tsc=1000 * n) + argument * (n == 51) for n in range(1, 80)], cpu=1)
    whole = rec.write(tmp_path / "whole")
    part = inject(whole, tmp_path / "part", "--cpu=0", "--time=,0.000001500")
    assert [hit["fields"] for hit in of_kind("probe", jsonl("script", part))] == [{"arg1": "0xabc"}]


@needs_perf
@pytest.mark.parametrize("name, itrace", [("ptw-basic", "qwe"), ("pebs-multi", "oe")])
def test_perf_reads_a_part_of_a_trace(name, itrace, tmp_path):
    path = SYNTHETIC / name / "perf.data"
    times = [event["time"] for event in jsonl("script", path)]
    first, last = times[len(times) * 6 // 8], times[len(times) * 7 // 8]
    part = inject(path, tmp_path / "part", f"--time={seconds(first)},{seconds(last)}")

    def in_window(recording):
        text = perf_script(recording, f"--itrace={itrace}", "--ns", "-F", "time,tid,cpu,event,ip")
        return [line for line in text.splitlines()
                if first <= int(line.split()[2].strip(":").replace(".", "")) <= last]

    assert in_window(part) == in_window(path) != []
    assert part.stat().st_size < path.stat().st_size


@needs_perf
@pytest.mark.parametrize("option", ["--pid={pid}", "--cpu={cpu}", "--comm={comm}",
                                    "--time={time},"])
def test_perf_shows_just_what_was_asked_for(option, tmp_path):
    path = RECORDED / "s390x/sched.data"
    event = jsonl("script", path)[100]
    option = option.format(**{**event, "time": seconds(event["time"])})
    part = inject(path, tmp_path / "part", option)
    expected = perf_script(path, option.replace("--comm", "--comms"))
    assert perf_script(part) == expected != perf_script(path)


def test_the_header_has_the_times_of_the_part(tmp_path):
    rec = Recording()
    rec.event()
    rec.feature("SAMPLE_TIME", rec.words(10, 90))
    for time in range(10, 100, 10):
        rec.sample(time=time)
    whole = rec.write(tmp_path / "whole")
    part = inject(whole, tmp_path / "part", "--time=0.000000025,0.000000055")
    assert Parsed(part).features[FEATURES["SAMPLE_TIME"]] == rec.words(30, 50)


def test_side_band_is_kept_up_to_the_end_of_the_part():
    rec = Recording()
    rec.event(fields="ip tid time callchain", defer_callchain=1)
    rec.comm("early", time=1)
    rec.switch(time=2)
    for time, cookie in ((3, 1), (10, 2), (30, 3)):
        rec.sample(time=time, callchain=[2**64 - 640, cookie])
        rec.deferred_callchain(cookie, [cookie], time=time + 5)
    rec.comm("late", time=40)
    part = ptdump("inject", "-", "--time=0.000000009,0.000000011", stdin=rec.to_bytes(pipe=True),
                  binary=True).stdout
    assert Parsed(part).records[-3:] == [rec.records[index] for index in (0, 4, 5)]
    assert Parsed(part).types()[-4] == "FEATURE"


def test_a_sampled_event_needs_no_trace(tmp_path):
    rec = long_trace()
    rec.sample(rec.event("cpu-clock", rec.fields))
    part = inject(rec.write(tmp_path / "whole"), tmp_path / "part", "--event=cpu-clock")
    assert not {"AUX", "AUXTRACE"} & set(Parsed(part).types())
    assert [event["event"] for event in jsonl("script", part)] == ["cpu-clock"]


@pytest.mark.parametrize("in_samples", [False, True])
def test_snapshots_can_be_cut(in_samples, tmp_path):
    rec = PtRecording(snapshot=not in_samples)
    sampling = rec.sampling_event() if in_samples else None
    rec.start(pid=100, time=500)
    for end in range(6, 60, 4):
        data = b"".join(pt.psb_plus(tsc=1000 * n) + pt.ptw(n) for n in range(end - 5, end + 1))
        rec.at(time=1000 * end + 500)
        if in_samples:
            rec.sample(sampling, aux=data)
        else:
            rec.trace(data)
    window = "--time=0.000020000,0.000030000"
    part = inject(rec.write(tmp_path / "whole"), tmp_path / "part", window)
    words = [int(word["payload"], 16) for word in of_kind("ptwrite", jsonl("script", part))]
    assert words == [*range(words[0], words[-1] + 1)] and 10 < words[0] < 20 < 30 < words[-1] < 40


def test_a_part_has_the_same_branches(tmp_path):
    path = SYNTHETIC / "flow-pebs/perf.data"
    flow = ["--itrace=be", "--symfs", path.parent / "symfs"]
    for options in filters(jsonl("script", path, *flow), random.Random(1), windows=6):
        part = inject(path, tmp_path / "part", *options)
        assert jsonl("script", part, *options, *flow) == jsonl("script", path, *options, *flow)
