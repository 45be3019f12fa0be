"""Probe hits in the situations that no bundled recording has, and in large random ones."""

import os
import random
import shutil

import pytest

from builder import PtRecording, pt
from builder.synth import read_truth, synth
from support import TESTDATA, jsonl, needs_perf, of_kind, perf, ptdump
from truth import assert_hits_match, assert_in_time_order, number

STUB = 0x7003
TICK = 40000  # srv:tick in ptw-basic, with one argument
TRACEFS = TESTDATA / "synthetic/ptw-basic/tracefs"


def started(config="ptw fup_on_ptw", **options):
    rec = PtRecording(config, **options)
    rec.start("demo", pid=100, time=1000)
    return rec


def decode(rec, tmp_path, *options, **how):
    return jsonl("ptwrite", rec.write(tmp_path / "perf.data", **how), *options)


def hits(events):
    return [[number(value) for value in hit["fields"].values()]
            for hit in of_kind("probe", events)]


def reasons(events):
    return [event["reason"] for event in of_kind("lost", events)]


def ring(count, timed=True):
    """A trace with a hit of [n, n + 1] after each PSB, and where each PSB starts."""
    segments = [pt.psb_plus(tsc=2000 + 100 * n if timed else None) + pt.hit(7, n, n + 1, ip=STUB)
                for n in range(count)]
    return b"".join(segments), [len(b"".join(segments[:n])) for n in range(count + 1)]


@pytest.mark.parametrize("timed", [True, False])
def test_overlapping_snapshots_give_each_hit_once(timed, tmp_path):
    data, starts = ring(9, timed)
    rec = started(snapshot=True, timed=timed, threads=[100])
    rec.trace(data[5:starts[4] - 7], time=2400)  # ends inside a packet
    rec.trace(data[starts[2] - 3:starts[6]], time=2600)
    rec.trace(data[starts[2] - 3:starts[6]], time=2700)  # nothing new
    rec.trace(data[starts[7] - 9:], time=3000)
    events = decode(rec, tmp_path)
    assert hits(events) == [[n, n + 1] for n in (1, 2, 3, 4, 5, 7, 8)]
    assert reasons(events) == ["snapshot"]


@needs_perf
def test_perf_finds_the_same_words_in_overlapping_snapshots(tmp_path):
    data, starts = ring(6)
    rec = started(snapshot=True)
    rec.trace(data[5:starts[4]], time=2400)
    rec.trace(data[starts[2] - 3:], time=2700)
    words = decode(rec, tmp_path, "--words")
    text = perf("script", "--itrace=qw", "-F", "synth", "-f", "-i", tmp_path / "perf.data")
    assert ([number(word["payload"]) for word in words]
            == [int(line.split()[3], 0) for line in text.splitlines()])


@pytest.mark.parametrize("how", [{}, {"pipe": True}, {"compress": "COMPRESSED2"}])
def test_aux_samples_that_overlap(how, tmp_path):
    data, starts = ring(6)
    rec = PtRecording("ptw fup_on_ptw")
    event = rec.sampling_event()
    rec.start("demo", pid=100, time=1000)
    rec.sample(event, aux=data[3:starts[3] + 30], time=2350)
    rec.sample(event, aux=data[starts[1] + 2:], time=2700)
    assert hits(decode(rec, tmp_path, **how)) == [[n, n + 1] for n in range(1, 6)]


def test_a_packet_that_straddles_two_buffers(tmp_path):
    data, _ = ring(2)
    rec = started()
    rec.trace(data[:33], time=2100)
    rec.trace(data[33:], time=2200)
    assert hits(decode(rec, tmp_path)) == [[0, 1], [1, 2]]


def test_event_trace_and_trigger_addresses_are_not_taken_for_a_words(tmp_path):
    header, first, second = pt.hit_words(7, 1, 2, ip=STUB)
    rec = started("ptw fup_on_ptw event")
    rec.trace(pt.psb_plus(tsc=2000), header, pt.evd(0, 0x1234), pt.cfe(1, 14, ip=0x9000), first,
              pt.trig(3, count=5, ip=0x9100), second, time=2100)
    events = decode(rec, tmp_path)
    assert hits(events) == [[1, 2]] and events[0]["verified"]


def test_a_bad_packet_costs_only_the_way_to_the_next_psb(tmp_path):
    words = pt.hit_words(7, 5, 6, ip=STUB)
    rec = started()
    rec.trace(pt.psb_plus(tsc=2000), *words[:2], b"\x02\xff", pt.psb_plus(tsc=2100), words[2],
              pt.hit(7, 8, 9, ip=STUB), time=2200)
    events = decode(rec, tmp_path)
    [error] = of_kind("error", events)
    assert hits(events) == [[8, 9]]
    assert (tmp_path / "perf.data").read_bytes()[error["offset"]:][:2] == b"\x02\xff"


def test_a_hit_is_not_finished_across_a_stay_on_a_cpu_that_lost_its_trace(tmp_path):
    head, tail = pt.hit_words(7, 1, 2), pt.hit_words(7, 3, 4)
    rec = started("ptw", cpus=2)
    rec.switch_to(200, cpu=1, time=1100)
    rec.trace(pt.psb_plus(tsc=1200), flags="truncated", cpu=1, time=1300)
    rec.trace(pt.psb_plus(tsc=2000), *head[:2], cpu=0, time=2100)
    rec.switch_to(0, cpu=0, time=2200)
    rec.switch_to(100, cpu=1, time=2300)
    rec.switch_to(200, cpu=1, time=2400)
    rec.switch_to(100, cpu=0, time=2500)
    rec.trace(pt.tsc(2600), tail[2], cpu=0, time=2700)
    rec.trace(pt.psb_plus(tsc=3000), cpu=1, time=3100)
    events = decode(rec, tmp_path)
    assert hits(events) == [] and reasons(events) == ["truncated", "incomplete-probe"]


def test_a_definition_that_does_not_fit_is_not_applied(tmp_path):
    rec = started()
    rec.trace(pt.psb_plus(tsc=2000), pt.hit(TICK, 1, 2, ip=STUB), pt.hit(TICK, 3, ip=STUB + 64))
    events = decode(rec, tmp_path, "--probes", TRACEFS)
    assert [(hit["event"], hit["fields"]) for hit in events] == [
        (None, {"arg1": "0x1", "arg2": "0x2"}), ("srv:tick", {"n": 3})]
    assert "did not fit" in ptdump("ptwrite", tmp_path / "perf.data", "--probes", TRACEFS).stderr


def test_bare_trace_data(tmp_path):
    (tmp_path / "trace.bin").write_bytes(b"\x77\x88" + ring(3)[0])
    events = jsonl("ptwrite", "--raw", tmp_path / "trace.bin")
    assert hits(events) == [[0, 1], [1, 2], [2, 3]]
    assert {(event["time"], event["cpu"], event["tid"]) for event in events} == {(None,) * 3}


def test_a_hit_that_waits_longer_than_memory_allows(tmp_path):
    """Thread 100 is preempted inside a hit while a million words go by."""
    words = pt.hit_words(7, 1, 2, ip=STUB)
    burst = pt.hit(8, *range(8), ip=STUB + 0x100) * 60
    rec = started()
    rec.trace(pt.psb_plus(tsc=2000), *words[:2], time=2050)
    rec.switch_to(200, time=2100)
    rec.trace(*(pt.psb_plus(tsc=3000 + n) + burst for n in range(2000)), time=9000)
    rec.switch_to(100, time=9100)
    rec.trace(pt.tsc(9200), words[2], time=9300)
    lines = ptdump("ptwrite", rec.write(tmp_path / "perf.data")).stdout.splitlines()
    assert len(lines) == 1 + 2000 * 60
    assert lines[0].endswith("probe:7: arg1=0x1 arg2=0x2")
    assert all(line.endswith("arg7=0x6 arg8=0x7") for line in lines[1:])


@pytest.mark.parametrize("fup", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_removing_any_stretch_at_a_marked_loss_invents_no_hit(seed, fup, tmp_path):
    chance = random.Random(seed)
    written = [[n * 10 + i for i in range(1 + n % 4)] for n in range(60)]
    words = [word for values in written for word in
             pt.hit_words(len(values), *values, ip=STUB + 0x80 * len(values) if fup else None)]
    rec = started("ptw fup_on_ptw" if fup else "ptw")
    rec.trace(pt.psb_plus(tsc=2000))
    while words:
        count = chance.randrange(1, 15)
        kept = b"".join(words[:count])
        if chance.random() < 0.5:
            rec.trace(kept, pt.OVF)
        else:
            rec.trace(kept[:chance.randrange(1, len(kept) + 1)], flags="truncated")
        words = words[count + chance.randrange(9):]
    found = hits(decode(rec, tmp_path))
    assert found and all(values in written for values in found)


TROUBLE = "--preempt", 0.03, "--migrate", 0.03, "--overflow", 0.003, "--truncate", 0.002


@pytest.mark.parametrize("options", [
    (*TROUBLE, "--signal", 0.02),
    (*TROUBLE, "--no-fup"),
    (*TROUBLE, "--signal", 0.02, "--no-cyc", "--pipe"),
    (*TROUBLE, "--cpus", 64, "--threads", 300),
    ("--per-thread", "--signal", 0.02, "--overflow", 0.003),
], ids=["fup", "no-fup", "no-cyc-pipe", "many-cpus", "per-thread"])
def test_large_recordings_match_their_truth_for_any_jobs_and_vector_level(options, tmp_path):
    path = synth(tmp_path, "probes", "--size", "3M", *options)
    arguments = "ptwrite", path, "--probes", tmp_path / "tracefs"
    events = jsonl(*arguments)
    assert_hits_match(events, read_truth(tmp_path), tolerance=600)
    assert_in_time_order(events)
    text = ptdump(*arguments, "--jobs", 1).stdout
    assert ptdump(*arguments, "--jobs", 5).stdout == text
    assert ptdump(*arguments, env={"PTDUMP_SIMD": "scalar"}).stdout == text
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("field", ["HOSTNAME", "OSRELEASE", None])
def test_the_live_tracefs_is_tried_only_for_this_host_and_kernel(field, tmp_path):
    rec = started()
    for name, text in dict(HOSTNAME=os.uname().nodename, OSRELEASE=os.uname().release).items():
        rec.feature(name, rec.string("another" if name == field else text))
    rec.trace(pt.psb_plus(tsc=2000), pt.hit(TICK, 3, ip=STUB))
    messages = ptdump("ptwrite", rec.write(tmp_path / "perf.data")).stderr
    assert ("live tracefs" in messages) == (field is None)
