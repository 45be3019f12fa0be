"""Compares ptdump's events with the truth.jsonl of a synthetic recording."""

import json
from collections import defaultdict

from support import of_kind


def load_truth(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def tolerance_of(folder):
    return json.loads((folder / "summary.json").read_text())["time_tolerance_ns"]


def number(value):
    """A JSON value as the truth has it: hex strings and chars are numbers there."""
    if isinstance(value, str):
        return int(value, 16) if value.startswith("0x") else ord(value)
    return value


def by_thread(events):
    """Times on different CPUs can swap places, so events are compared thread by thread."""
    threads = defaultdict(list)
    for event in events:
        threads[event["tid"]].append(event)
    return threads


def paired(events, expected, tolerance):
    """Yields each event with its truth, once their thread, CPU and time agree."""
    found, wanted = by_thread(events), by_thread(expected)
    assert {tid: len(found[tid]) for tid in found} == {tid: len(wanted[tid]) for tid in wanted}
    for tid in wanted:
        for event, truth in zip(found[tid], wanted[tid]):
            assert event["pid"] == truth["pid"]
            assert event["cpu"] == (None if truth["cpu"] < 0 else truth["cpu"])
            if truth["time"] is None:
                assert event["time"] is None
            elif tolerance is not None:
                assert abs(event["time"] - truth["time"]) <= tolerance, (event, truth)
            yield event, truth


def assert_hits_match(events, truth, tolerance):
    for hit, true in paired(of_kind("probe", events), of_kind("probe", truth), tolerance):
        assert hit["probe_id"] == true["id"]
        assert hit["event"] == (true["event"] and true["event"].replace("/", ":"))
        assert {name: number(value) for name, value in hit["fields"].items()} == true["args"]


def assert_in_time_order(events):
    times = [event["time"] for event in events if event["time"] is not None]
    assert times == sorted(times)
