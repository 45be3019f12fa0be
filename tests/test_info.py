"""ptdump info."""

import json

import pytest

from builder import PtRecording, Recording, pt
from dump_support import sampled
from support import RECORDED, SYNTHETIC, jsonl, needs_corpus, ptdump


def info(rec, *args, status=0):
    summary, = jsonl("info", *args, "-", stdin=rec.to_bytes(pipe=True), status=status)
    return summary


@pytest.mark.parametrize("name, container, byte_order, arch, events", [
    ("s390x/callchain-z", "file", "big", "s390x", {"cpu-clock": 990}),
    ("x86_64/fprobe-pipe", "pipe", "little", "x86_64",
     {"demo:ksys_write": 11, "demo:ksys_write__exit": 11}),
    ("x86_64/threads-z", "dir", "little", "x86_64", {"cpu-clock": 208})])
def test_machine_command_and_events(name, container, byte_order, arch, events):
    path = RECORDED / f"{name}.data"
    summary, = jsonl("info", "--check", path)
    assert dict(kind="info", container=container, byte_order=byte_order, arch=arch, cpus=2,
                hostname="demo", lost_samples=0).items() <= summary.items()
    assert events.items() <= {each["name"]: each["samples"] for each in summary["events"]}.items()
    assert summary["command"][1] == "record" and "./demo" in summary["command"]
    text = ptdump("info", path).stdout
    assert " ".join(summary["command"]) in text and "Loss: none" in text
    assert all(event in text for event in events)


def test_duration_leaves_out_the_records_that_perf_made_up():
    rec = sampled(0)
    rec.comm("demo", time=0)
    for time in (3_500_000_000, 1_000_000_000):
        rec.sample(time=time)
    assert info(rec)["duration"] == 2_500_000_000
    shown = ptdump("info", "-", stdin=rec.to_bytes()).stdout
    assert "2.500000 s, from 1.000000 to 3.500000" in shown


@needs_corpus
def test_a_real_loss_is_counted_once():
    path = RECORDED / "x86_64/lost.data"
    assert jsonl("info", path)[0]["lost_samples"] == 8000 - 4556
    assert "3444  samples lost" in ptdump("info", "--check", path, status=3).stdout


@pytest.mark.parametrize("in_ring, at_end, in_pmu, expected", [
    ([4, 6], 10, 0, 10), ([4], 10, 0, 10), ([4, 6], 0, 0, 10), ([], 3, 0, 3), ([4], 4, 2, 6)])
def test_lost_samples(in_ring, at_end, in_pmu, expected):
    """perf's closing total has no time. The kernel's own LOST_SAMPLES is another kind of loss."""
    rec = Recording()
    rec.event("quiet")
    event = rec.event("busy")
    for count in in_ring:
        rec.record("LOST", rec.words(event.ids[0], count), event=event, time=5)
    rec.record("LOST_SAMPLES", rec.words(in_pmu), event=event, time=6)
    rec.record("LOST_SAMPLES", rec.words(at_end), event=event, time=0)
    summary = info(rec, "--check", status=3)
    assert summary["lost_samples"] == expected and summary == info(rec)
    assert [each["lost_samples"] for each in summary["events"]] == [0, expected]


def test_samples_that_a_filter_dropped_are_not_lost():
    rec = sampled(1)
    rec.record("LOST_SAMPLES", rec.words(9), misc=1 << 15, time=0)
    summary = info(rec, "--check")
    assert (summary["lost_samples"], summary["filtered_samples"]) == (0, 9)


@pytest.mark.parametrize("key, count, lose", [
    ("throttles", 1, lambda rec: rec.record("THROTTLE", rec.words(1, 1, 1))),
    ("truncated_aux", 1, lambda rec: rec.trace(pt.PSB, flags="truncated")),
    ("partial_aux", 1, lambda rec: rec.trace(pt.PSB, flags="partial")),
    ("missing_aux_bytes", 64, lambda rec: rec.aux(0, 64)),
    ("overflows", 1, lambda rec: rec.trace(pt.PSB, pt.ptw(0xf302) * 9000, pt.OVF)),
    ("overflows", 1, lambda rec: rec.sample(rec.sampling_event(), aux=pt.PSB + pt.OVF))])
def test_check_fails_for_each_kind_of_loss(key, count, lose):
    rec = PtRecording()
    assert info(rec, "--check")[key] == 0
    lose(rec)
    assert info(rec, "--check", status=3)[key] == count
    assert "\nLoss:\n" in ptdump("info", "-", stdin=rec.to_bytes()).stdout


@pytest.mark.parametrize("folder", sorted(SYNTHETIC.glob("ptw-*")), ids=lambda path: path.name)
def test_trace_size_and_gaps(folder):
    truth = json.loads((folder / "summary.json").read_text())
    summary, = jsonl("info", folder / "perf.data")
    assert summary["trace"]["bytes"] == truth["trace_bytes"]
    gaps = truth["truth"].get("gap", {"count": 0})["count"]
    assert summary["overflows"] + summary["truncated_aux"] == gaps


def test_trace_settings():
    rec = PtRecording("ptw mtc noretcomp", mtc_period=3, snapshot=True, threads=[7],
                      address_filter="filter main @ /a")
    assert info(rec)["trace"]["settings"] == dict(
        mode="snapshot", per_cpu=False, timed=True, filter="filter main @ /a", branch=False,
        noretcomp=True, ptw=True, fup_on_ptw=False, tsc=True, cyc=False, mtc=True, mtc_period=3)


def test_features_newer_than_perf():
    rec = sampled(1, "big")
    rec.feature(33, rec.pack("II", 22, 0))
    rec.feature(35, rec.pack("IQQIBB", 1, 0x1000, 64, -1, 2, 3))
    rec.feature(200, bytes(8))
    assert [(each["name"], each["fields"]) for each in info(rec)["features"][-3:]] == [
        ("E_MACHINE", dict(e_machine=22, e_flags=0)),
        ("MEMORY_RANGES", dict(ranges=[dict(base="0x1000", length=64, node=-1, local_region=2,
                                            remote_region=3)])),
        ("UNKNOWN", {})]


def test_an_unfinished_recording_is_summarized():
    summary, = jsonl("info", RECORDED / "x86_64/killed.data", status=3)
    assert (summary["unfinished"], summary["total_records"], summary["samples"]) == (True, 674, 368)


def test_csv_counts_records():
    assert ptdump("info", "--format", "csv", "-", stdin=sampled(3).to_bytes()).stdout == (
        "type,count\r\nSAMPLE,3\r\n")


@pytest.mark.parametrize("number, name", [(2, "Intel BTS"), (3, "Arm CoreSight ETM"),
                                          (4, "Arm SPE"), (6, "HiSilicon PTT"), (99, None)])
def test_a_trace_that_is_not_decoded_is_named(number, name):
    """The numbers are perf's enum auxtrace_type."""
    rec = sampled(1)
    rec.record("AUXTRACE_INFO", rec.pack("II", number, 0))
    assert dict(format="unknown", name=name, type=number).items() <= info(rec)["trace"].items()
    shown = ptdump("info", "-", stdin=rec.to_bytes()).stdout
    assert f"format: {name or 'unknown'} (type {number})" in shown


def test_samples_inside_the_trace_get_no_count(tmp_path):
    def precise(path):
        return [event["samples"] for event in jsonl("info", path)[0]["events"]
                if "aux-output" in event["name"]]

    path = SYNTHETIC / "pebs-multi/perf.data"
    assert precise(path) == [None] * 4 and ptdump("info", path).stdout.count("in trace") == 4
    ptdump("inject", "--itrace=o", path, "-o", tmp_path / "samples.data")
    assert sorted(precise(tmp_path / "samples.data")) == [25, 32, 36, 41]  # from truth.jsonl
