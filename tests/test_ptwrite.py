"""ptdump ptwrite against recordings whose truth is known."""

import csv
import io
import re
from collections import Counter

import pytest

from support import (CORPUS, SYNTHETIC, TESTDATA, jsonl, needs_corpus, needs_perf, of_kind, perf,
                     ptdump)
from truth import (assert_hits_match, assert_in_time_order, load_truth, number, paired,
                   tolerance_of)

FOLDERS = sorted(path.parent for path in SYNTHETIC.glob("*/tracefs"))
BASIC = TESTDATA / "synthetic/ptw-basic"
each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)


def arguments(folder):
    return "ptwrite", folder / "perf.data", "--probes", folder / "tracefs"


@each_folder
def test_hits_match_the_truth(folder):
    events, truth = jsonl(*arguments(folder)), load_truth(folder / "truth.jsonl")
    assert_hits_match(events, truth, tolerance_of(folder))
    assert_in_time_order(events)
    assert {hit["verified"] for hit in of_kind("probe", events)} == {"nofup" not in folder.name}


@each_folder
def test_the_programs_own_ptwrites_match_the_truth(folder):
    words = of_kind("ptwrite", jsonl(*arguments(folder)))
    expected = of_kind("ptwrite", load_truth(folder / "truth.jsonl"))
    if "nofup" in folder.name:
        # Without addresses, the rest of a lost hit can only be marked as doubtful.
        true = {(word["tid"], word["payload"], word["cpu"]) for word in expected
                if "case" in word}
        words = [word for word in words if not word.get("after_gap")
                 or (word["tid"], number(word["payload"]), word["cpu"]) in true]
    for word, true in paired(words, expected, tolerance_of(folder)):
        assert (number(word["payload"]), word["size"]) == (true["payload"], true["size"])
        assert number(word["ip"]) == (None if "nofup" in folder.name else true["ip"])


@each_folder
def test_gaps_and_beheaded_hits_are_reported(folder):
    lost = of_kind("lost", jsonl(*arguments(folder)))
    truth = load_truth(folder / "truth.jsonl")
    assert (Counter((gap["reason"], gap["tid"]) for gap in lost if "probe" not in gap["reason"])
            == Counter((gap["reason"], gap["tid"]) for gap in of_kind("gap", truth)))
    assert (Counter(hit["probe_id"] for hit in lost if "probe_id" in hit)
            == Counter(hit["id"] for hit in truth if 0 in hit.get("survivors", [])))


@each_folder
def test_every_word_is_found(folder):
    words = of_kind("ptwrite", jsonl("ptwrite", "--words", folder / "perf.data"))
    expected = [line.split() for line in (folder / "words.txt").read_text().splitlines()]
    assert (Counter((word["tid"], word["size"], number(word["payload"])) for word in words)
            == Counter((int(row[2]), int(row[4]), int(row[6], 16)) for row in expected))


@pytest.mark.parametrize("name", ["ptw-basic", "ptw-pipe"])
def test_standard_input_gives_the_same(name):
    folder = TESTDATA / "synthetic" / name
    piped = jsonl("ptwrite", "-", "--probes", folder / "tracefs",
                  stdin=(folder / "perf.data").read_bytes())
    assert_hits_match(piped, load_truth(folder / "truth.jsonl"), tolerance_of(folder))


def test_without_definitions_hits_are_untyped_and_the_summary_says_how_to_get_names():
    truth = of_kind("probe", load_truth(BASIC / "truth.jsonl"))
    for hit, true in paired(of_kind("probe", jsonl("ptwrite", BASIC / "perf.data")), truth, 5):
        assert (hit["event"], hit["probe_id"]) == (None, true["id"])
        assert list(hit["fields"]) == [f"arg{i + 1}" for i in range(len(true["args"]))]
        assert int(hit["fields"]["arg1"], 16) & 0xff == list(true["args"].values())[0] & 0xff
    assert "--probes" in ptdump("ptwrite", BASIC / "perf.data").stderr


def requests(truth):
    return [hit for hit in of_kind("probe", truth) if hit["event"] == "srv/request"]


def test_text_shows_time_cpu_thread_name_and_values():
    first = requests(load_truth(BASIC / "truth.jsonl"))[0]
    line = ptdump(*arguments(BASIC), "--event", "srv:request").stdout.splitlines()[0]
    match = re.fullmatch(r" *\S+ +(\d+)/(\d+) +\[(\d+)\] +(\d+)\.(\d{9}): srv:request: (.*)", line)
    assert [int(match[i]) for i in (1, 2, 3)] == [first["pid"], first["tid"], first["cpu"]]
    assert abs(int(match[4] + match[5]) - first["time"]) <= 5
    assert match[6] == "fd={fd} len={len} flags={flags:#x} method='{method:c}'".format(
        **first["args"])


def test_csv_of_one_probe_has_a_column_for_each_field():
    text = ptdump(*arguments(BASIC), "--event", "srv:request", "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    assert (sorted((int(row["fd"]), int(row["len"]), int(row["flags"], 16), ord(row["method"]))
                   for row in rows)
            == sorted(tuple(hit["args"].values())
                      for hit in requests(load_truth(BASIC / "truth.jsonl"))))


@pytest.mark.parametrize("option, value, accepts", [
    ("--pid", "4110", lambda hit: hit["pid"] == 4110),
    ("--tid", "4101,4103", lambda hit: hit["tid"] in (4101, 4103)),
    ("--cpu", "0,2-3", lambda hit: hit["cpu"] != 1),
    ("--comm", "worker-1", lambda hit: hit["tid"] == 4101),
    ("--event", "queue:*,tick", lambda hit: hit["event"] in ("queue/push", "srv/tick")),
    ("--time", "3421.605660,3421.6057", lambda hit: 660000 <= hit["time"] % 10**6 <= 700000
     and hit["time"] // 10**6 == 3421605),
])
def test_filters(option, value, accepts):
    folder = TESTDATA / "synthetic/ptw-hard"
    expected = [hit for hit in of_kind("probe", load_truth(folder / "truth.jsonl")) if accepts(hit)]
    assert expected
    assert_hits_match(jsonl(*arguments(folder), option, value), expected, tolerance_of(folder))


def test_a_recording_without_a_trace_says_how_to_record_one():
    result = ptdump("ptwrite", TESTDATA / "recorded/x86_64/callchain.data")
    assert result.stdout == "" and "intel_pt/ptw=1" in result.stderr


@needs_corpus
@needs_perf
def test_real_hardware_gives_every_word_that_perf_finds():
    path = CORPUS / "public/memgaze/ubench-500k_O3.data"
    text = perf("script", "--itrace=we", "-F", "tid,synth,ip", "-G", "-f", "-i", path)
    theirs = Counter((int(payload, 0), int(ip, 16)) for payload, ip in
                     re.findall(r"payload: (\w+) .* ([0-9a-f]+)$", text, re.MULTILINE))
    ours = Counter((number(word["payload"]), number(word["ip"]))
                   for word in of_kind("ptwrite", jsonl("ptwrite", path)))
    assert sum(theirs.values()) > 85000
    assert not theirs - ours
