"""Recordings that are cut, damaged in the middle, or changed while they are read."""

import os
import random
import struct
import subprocess

import pytest

from builder import PtRecording, pt
from dump_support import BYTE_ORDERS, counts, ips, records, sampled
from support import PTDUMP, ptdump

PIPE_HEADER_SIZE, SAMPLE_SIZE = 16, 56


def data_section(data, byte_order="little"):
    start, size = (int.from_bytes(data[at:at + 8], byte_order) for at in (40, 48))
    return start, start + size


def small_recording(byte_order):
    rec = PtRecording(byte_order=byte_order, attr_size=64)
    rec.start()
    rec.trace(pt.psb_plus(tsc=5))
    rec.sample(ip=1)
    rec.round()
    return rec


def identities(listed):
    return [(record["offset"], record["type"]) for record in listed]


@pytest.mark.parametrize("pipe, streamed, byte_order", [
    (False, False, "little"), (True, False, "big"), (True, True, "little")])
def test_a_cut_at_any_byte_gives_the_records_before_it(tmp_path, pipe, streamed, byte_order):
    """Every byte near the start or end of a record is tried, and every seventh elsewhere."""
    data, path = small_recording(byte_order).to_bytes(pipe=pipe), tmp_path / "cut"
    whole = records(data)
    starts = {record["offset"] for record in whole}
    header_end = PIPE_HEADER_SIZE if pipe else data_section(data, byte_order)[0]
    edges = {at + step for at in starts | {len(data)} for step in (-1, 0, 1, 8)}
    for size in sorted(edges.union(range(0, len(data), 7)) & set(range(len(data)))):
        status = 1 if size < header_end else 0 if pipe and size in starts else 3
        path.write_bytes(data[:size])
        listed = records(data[:size] if streamed else path, status=status)
        assert identities(listed) == identities(
            record for record in whole if record["offset"] + record["size"] <= size), size


def test_a_cut_compressed_file_gives_a_prefix_of_its_samples():
    data = sampled(200).to_bytes(compress="COMPRESSED2", flush_size=1000, record_size=100)
    found = [ips(records(data[:size], status=3)) for size in range(*data_section(data), 61)]
    assert all(each == list(range(1, len(each) + 1)) for each in found)
    assert found == sorted(found) and len(found[-1]) > 180


def test_a_cut_names_the_file_the_offset_and_the_loss(tmp_path):
    data, path = sampled(3).to_bytes(), tmp_path / "cut"
    last = data_section(data)[1] - SAMPLE_SIZE
    path.write_bytes(data[:last + 20])
    assert ptdump(path, status=3).stderr.startswith(
        f"ptdump: {path}: offset {last:#x} ({last}): the recording is cut off inside a record; "
        "its last 20 bytes")


def test_a_cut_trace_buffer_keeps_its_packets():
    rec = PtRecording()
    rec.trace(*map(pt.ptw, range(8)))
    for pipe in (False, True):
        data = rec.to_bytes(pipe=pipe)
        result = ptdump("-", stdin=data[:data.index(pt.ptw(5))], status=3)
        assert result.stdout.count("PTWRITE") == 5 and "cut off" in result.stderr


@pytest.mark.parametrize("byte_order", BYTE_ORDERS)
@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("filler", ["zeros", "ones", "noise"])
def test_overwritten_records_cost_only_themselves(byte_order, pipe, filler):
    rec = sampled(3000, byte_order)
    for index in range(1000, 1100):
        rec.records[index] = dict(zeros=bytes(SAMPLE_SIZE), ones=b"\xff" * SAMPLE_SIZE,
                                  noise=random.Random(index).randbytes(SAMPLE_SIZE))[filler]
    assert ips(records(rec.to_bytes(pipe=pipe), status=3)) == [*range(1, 1001), *range(1101, 3001)]


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("size", [0, 7, 16, 60, 1004, 65535])
def test_a_wrong_size_costs_at_most_its_record(pipe, size):
    rec = sampled(2000)
    rec.records[10] = rec.records[10][:6] + struct.pack("<H", size) + rec.records[10][8:]
    found = ips(records(rec.to_bytes(pipe=pipe), status=3))
    assert [ip for ip in found if ip != 11] == [*range(1, 11), *range(12, 2001)]


def test_inserted_bytes_that_misalign_the_rest():
    rec = sampled(50)
    rec.records.insert(20, b"abc")
    assert ips(records(rec.to_bytes(), status=3)) == list(range(1, 51))


def test_a_wrong_trace_size_does_not_swallow_the_records_after_it():
    rec = PtRecording()
    rec.trace(pt.psb_plus(tsc=1))
    rec.records[-1] = rec.records[-1][:8] + rec.words(1 << 40) + rec.records[-1][16:]
    for ip in range(1, 6):
        rec.sample(ip=ip)
    assert ips(records(rec.to_bytes(), status=3)) == [1, 2, 3, 4, 5]


def test_a_count_that_overruns_its_record_is_marked_and_repeats_are_counted():
    rec = sampled(0)
    event = rec.event("chains", "identifier callchain")
    for ip in range(1, 51):
        rec.sample(event, callchain=rec.words(1 << 61))
        rec.sample(ip=ip)
    listed = records(rec.to_bytes(), status=3)
    assert [record.get("malformed", False) for record in listed] == [True, False] * 50
    messages = ptdump("-", stdin=rec.to_bytes(), status=3).stderr.splitlines()
    assert len(messages) == 4 and "47 more" in messages[-1]


def test_damage_inside_compressed_records():
    rec = sampled(300)
    rec.records[100] = rec.framed("SAMPLE")[:6] + bytes(SAMPLE_SIZE - 6)
    found = ips(records(rec.to_bytes(compress="COMPRESSED", flush_size=999), status=3))
    assert found == [*range(1, 101), *range(102, 301)]


def test_a_broken_zstd_stream_keeps_the_plain_records_after_it():
    rec = sampled(300)
    rec.round()
    data = bytearray(rec.to_bytes(compress="COMPRESSED", flush_size=100 * SAMPLE_SIZE))
    second = [each for each in records(bytes(data)) if each["type"] == "COMPRESSED"][1]
    data[second["offset"] + 8] |= 6  # a block type that zstd reserves
    listed = records(bytes(data), status=3)
    assert ips(listed) == list(range(1, 101)) and counts(listed)["FINISHED_ROUND"] == 1


@pytest.mark.parametrize("offset, size", [(1 << 60, 8), (8, 1 << 63), (2**64 - 4, 8)])
def test_a_feature_table_that_points_at_garbage(offset, size):
    data = bytearray(sampled(5).to_bytes())
    struct.pack_into("<QQ", data, data_section(data)[1], offset, size)
    result = ptdump("info", "-", stdin=bytes(data), status=3)
    assert "HOSTNAME" in result.stderr and "x86_64" in result.stdout
    assert ips(records(bytes(data), status=3)) == [1, 2, 3, 4, 5]


def test_a_feature_that_holds_garbage():
    rec = sampled(5)
    rec.feature("EVENT_DESC", b"\xff" * 40)
    result = ptdump("-", stdin=rec.to_bytes())
    assert "EVENT_DESC" in result.stderr and result.stdout.count("SAMPLE") == 5


def dump_while(path, change):
    """The output pipe is far too small for the dump, which so cannot run ahead of `change`."""
    with subprocess.Popen([PTDUMP, "--jobs", "1", path], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, bufsize=0) as process:
        first = process.stdout.read(1)
        change()
        text, messages = process.communicate()
    return process.returncode, (first + text).count(b"PERF_RECORD_SAMPLE"), messages.decode()


@pytest.mark.parametrize("pipe", [False, True])
def test_a_file_that_shrinks_or_grows(tmp_path, pipe):
    rec = sampled(1)
    rec.records *= 30000
    path = rec.write(tmp_path / "perf.data", pipe=pipe)
    keep = path.read_bytes().index(rec.records[0]) + 20000 * SAMPLE_SIZE
    status, samples, messages = dump_while(path, lambda: os.truncate(path, keep))
    assert (status, samples) == (3, 20000) and "cut off" in messages

    rec.write(path, pipe=pipe)
    with open(path, "ab", buffering=0) as file:
        assert dump_while(path, lambda: file.write(rec.records[0][:20])) == (0, 30000, "")
