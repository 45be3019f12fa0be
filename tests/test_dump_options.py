"""dump's filters and formats, and how it meets the outside."""

import csv
import io
import json
import os
import select
import subprocess

import pytest

from builder import PtRecording, Recording, pt
from dump_support import counts, fields_of, ips, records, sampled
from support import PTDUMP, jsonl, of_kind, ptdump


@pytest.fixture(name="mixed")
def two_events_on_two_cpus(tmp_path):
    rec = Recording(cpus=2)
    cycles, faults = rec.event("cycles:u"), rec.event("faults")
    rec.comm("demo", pid=10, time=0)
    samples = [(cycles, 0, 10, 10), (faults, 1, 10, 11), (cycles, 1, 20, 20), (faults, 0, 20, 21)]
    for ip, (event, cpu, pid, tid) in enumerate(samples, 1):
        rec.sample(event, ip=ip, cpu=cpu, pid=pid, tid=tid, time=ip * 10**9)
    rec.round()
    rec.record(99)
    return rec.write(tmp_path / "perf.data")


@pytest.mark.parametrize("options, expected", [
    ("--pid 20", [3, 4]), ("--tid 11,21", [2, 4]), ("--cpu 1", [2, 3]), ("--event cycles", [1, 3]),
    ("--time 2,3", [2, 3]), ("--time 3.5,", [4]), ("--time 50%/1", [1, 2]),
    ("--pid 10 --cpu 1", [2]), ("--pid 99", []), ("--type COMM", [])])
def test_filters(mixed, options, expected):
    assert ips(records(mixed, *options.split())) == expected
    assert ips(records(mixed.read_bytes(), *options.split())) == expected


def test_a_filter_leaves_out_records_that_lack_its_subject(mixed):
    assert counts(records(mixed, "--pid", 10)) == dict(COMM=1, SAMPLE=2)


@pytest.mark.parametrize("types, expected", [
    ("comm,PERF_RECORD_FINISHED_ROUND", [3, 68]), ("99,3", [3, 99]), ("UNKNOWN", [99])])
def test_types_by_name_or_number(mixed, types, expected):
    assert [record["type_id"] for record in records(mixed, "--type", types)] == expected


@pytest.mark.parametrize("options", ["--type SMAPLE", "--type 9,", "--type=-1", "--pid x",
                                     "--raw --format csv", "--raw --cpu 0"])
def test_bad_options(mixed, options):
    result = ptdump(*options.split(), mixed, status=2)
    assert result.stderr and not result.stdout


def test_packets_go_with_their_buffer():
    rec = PtRecording(cpus=2)
    rec.trace(pt.ptw(1), cpu=0, time=10**9)
    rec.trace(pt.ptw(2), cpu=1, time=3 * 10**9)
    for options, expected in [("--cpu 1", ["0x2"]), ("--time ,2", ["0x1"]), ("--type AUX", [])]:
        packets = of_kind("packet", jsonl("-", *options.split(), stdin=rec.to_bytes(pipe=True)))
        assert [each["fields"]["payload"] for each in packets if each["fields"]] == expected


def test_dump_of_perf_data_is_the_default(mixed):
    assert ptdump(cwd=mixed.parent).stdout.count("PERF_RECORD_SAMPLE") == 4


def test_hex_gives_the_bytes_of_the_file(mixed):
    content, listed = mixed.read_bytes(), records(mixed, "--hex")
    assert len(listed) == 7
    for record in listed:
        assert record["bytes"] == content[record["offset"]:][:record["size"]].hex()


def test_csv_has_a_row_for_each_record(mixed):
    rows = list(csv.DictReader(io.StringIO(ptdump("--format", "csv", mixed).stdout)))
    assert [row["type_id"] for row in rows] == ["3", "9", "9", "9", "9", "68", "99"]
    assert [rows[2][key] for key in ("time", "cpu", "pid", "tid", "event")] == [
        "2000000000", "1", "10", "11", "faults"]
    assert json.loads(rows[2]["fields"])["ip"] == "0x2" and rows[5]["pid"] == ""


def test_names_from_the_recording_stay_text():
    rec = Recording()
    rec.event('=1+"\x1b')
    rec.comm(b'a\x1b[2J\n\xff"\xc3\xa9')
    rec.sample()
    data = rec.to_bytes(pipe=True)
    text = ptdump("-", stdin=data).stdout
    assert 'COMM: a\\x1b[2J\\n\\xff"\u00e9:100/100\n' in text and "\x1b" not in text
    assert "\x1b" not in ptdump("info", "-", stdin=data).stdout
    assert fields_of("COMM", records(data))[0]["comm"] == 'a\x1b[2J\n\ufffd"\u00e9'
    rows = list(csv.DictReader(io.StringIO(ptdump("--format", "csv", "-", stdin=data).stdout)))
    assert rows[-1]["event"] == "'=1+\"\\x1b"


def test_a_live_pipe_is_shown_before_it_ends():
    with subprocess.Popen([PTDUMP, "--type", "SAMPLE", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(sampled(1).to_bytes(pipe=True))
        assert select.select([process.stdout], [], [], 60)[0]
        assert b"PERF_RECORD_SAMPLE" in process.stdout.readline()
    assert process.returncode == 0


@pytest.mark.parametrize("command", ["dump", "info"])
def test_a_full_disk_is_a_failure(mixed, command):
    assert "No space left" in ptdump(command, mixed, "-o", "/dev/full", status=1).stderr


def test_a_closed_pipe_ends_it_quietly(mixed):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([PTDUMP, mixed], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (-13, b"")
