"""Containers, odd but sound recordings, files that are not recordings, and limits."""

import fcntl
import gzip
import json
import resource
import struct
import subprocess
import termios

import pytest

from builder import PtRecording, Recording, pt
from builder.layout import terminated
from dump_support import BYTE_ORDERS, counts, fields_of, ips, records, sampled
from support import PTDUMP, RECORDED, jsonl, ptdump

FIRST_HUNDRED = list(range(1, 101))


@pytest.mark.parametrize("byte_order", BYTE_ORDERS)
@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("compress", [None, "COMPRESSED", "COMPRESSED2"])
def test_containers(tmp_path, byte_order, pipe, compress):
    """Flushes end inside records, and each is spread over several compressed records."""
    path = sampled(100, byte_order).write(tmp_path / "perf.data", pipe=pipe, compress=compress,
                                          flush_size=1001, record_size=50)
    listed = records(path)
    assert ips(listed) == FIRST_HUNDRED and records(path.read_bytes()) == listed
    if compress:
        assert counts(listed)[compress] > 5
        for before, record in zip(listed, listed[1:]):
            assert record["type"] != "SAMPLE" or (record["compressed"]
                                                  and record["offset"] == before["offset"])


def test_a_record_straddles_compressed_records_with_others_between():
    rec = sampled(2)
    data = rec.to_bytes(pipe=True, compress="COMPRESSED", flush_size=70)
    second = [record for record in records(data) if record["type"] == "COMPRESSED"][1]["offset"]
    assert ips(records(data[:second] + rec.framed("FINISHED_ROUND") + data[second:])) == [1, 2]


@pytest.mark.parametrize("byte_order", BYTE_ORDERS)
@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("size", [64, 96, 136, 176, 256])
def test_attrs_shorter_and_longer_than_ours(byte_order, pipe, size):
    rec = Recording(byte_order=byte_order, attr_size=size)
    rec.event("first", attr_tail=b"\x07" * (size > 176), precise_ip=1)
    rec.sample(rec.event("second"), ip=1)
    data = rec.to_bytes(pipe=pipe)
    assert [record["event"] for record in records(data, "--type", "SAMPLE")] == ["second"]
    attr = jsonl("info", "-", stdin=data)[0]["events"][0]["attr"]
    assert attr["size"] == size and attr["flags"] == hex(1 << 15 | 1 << 18)
    assert attr.get("unknown", "").endswith("07") == (size > 176)


@pytest.mark.parametrize("byte_order", BYTE_ORDERS)
def test_the_oldest_magic_and_header(byte_order):
    rec = sampled(100, byte_order)
    data = rec.to_bytes()
    assert ips(records(b"PERFFILE" + data[8:])) == FIRST_HUNDRED
    assert ips(records(b"PERFFILE" + rec.words(72) + data[16:])) == FIRST_HUNDRED


@pytest.mark.parametrize("byte_order", BYTE_ORDERS)
def test_events_with_different_layouts(byte_order):
    rec = Recording(byte_order=byte_order)
    short, long = rec.event("a", "identifier ip"), rec.event("b", "identifier tid time cpu addr")
    for event in (short, long):
        rec.comm(event.name * 7, event=event, time=9)
        rec.sample(event)
    listed = records(rec.to_bytes())
    assert fields_of("SAMPLE", listed) == [
        dict(id=1, ip="0x0"), dict(id=2, pid=100, tid=100, time=9, addr="0x0", cpu=0)]
    assert [(comm["comm"], comm.get("time")) for comm in fields_of("COMM", listed)] == [
        ("a" * 7, None), ("b" * 7, 9)]


@pytest.mark.parametrize("pipe", [False, True])
def test_what_is_unknown_is_shown_and_stops_nothing(pipe):
    rec = sampled(1)
    rec.feature(200, b"anything")
    for number in (40, 99, 40000):
        rec.record(number, bytes(24))
    rec.sample(ip=2)
    data = rec.to_bytes(pipe=pipe)
    listed = records(data)
    assert [each["type_id"] for each in listed if each["type"] == "UNKNOWN"] == [40, 99, 40000]
    assert ips(listed) == [1, 2]
    assert "PERF_RECORD_UNKNOWN\n... type: 99\n" in ptdump("-", stdin=data).stdout
    assert "unknown(200)" in ptdump("info", "-", stdin=data).stdout


def test_a_sample_of_no_event_is_shown_as_such():
    rec = Recording()
    rec.event("a", "identifier ip")
    rec.event("b", "identifier addr")
    rec.sample(identifier=99)
    assert "PERF_RECORD_SAMPLE\n... unknown event\n" in ptdump("-", stdin=rec.to_bytes()).stdout


def test_the_old_end_mark_of_a_pipe_is_not_a_feature():
    info, = jsonl("info", "-", stdin=sampled(1).to_bytes(pipe=True))
    assert [feature["id"] for feature in info["features"]] == [3, 4, 6, 7, 12]


def test_switch_records_without_a_cpu():
    rec = Recording(threads=[7])
    rec.event(fields="tid time")
    rec.switch(out=True, preempt=True, time=50)
    assert fields_of("SWITCH", records(rec.to_bytes())) == [dict(pid=7, tid=7, time=50)]
    place, words = ptdump("-", stdin=rec.to_bytes()).stdout.split(": ")
    assert place.startswith("50 0x") and words == "PERF_RECORD_SWITCH OUT preempt\n"


@pytest.mark.parametrize("events", [1, 2])
def test_a_ksymbol_with_an_oversized_header(events):
    rec = Recording()
    for _ in range(events):
        event = rec.event()
    rec.record("KSYMBOL", rec.pack("QIHH", 16, 1, 1, 0) + terminated("f"), event=event, time=50)
    rec.records[-1] = rec.framed("KSYMBOL", rec.records[-1][8:] + b"\xee" * 16)
    fields, = fields_of("KSYMBOL", records(rec.to_bytes()))
    assert (fields["name"], fields["time"], fields["id"]) == ("f", 50, events)


def test_short_build_ids():
    rec, build_id = sampled(0), bytes(range(1, 17))
    rec.mmap("/a", 0x1000, build_id=build_id)
    rec.record("BUILD_ID", rec.pack("I", -1) + build_id.ljust(20, b"\0") + bytes([16, 0, 0, 0])
               + b"/a\0\0", misc=1 << 15)
    assert [each["fields"]["build_id"] for each in records(rec.to_bytes())] == [build_id.hex()] * 2
    assert f"<{build_id.hex()}>]: r-xp /a" in ptdump("-", stdin=rec.to_bytes()).stdout


def test_a_recording_with_no_records():
    assert records(sampled(0).to_bytes()) == []


@pytest.mark.parametrize("content, looks", [
    (b"", "it is empty"), (gzip.compress(b"x"), "gzip archive"),
    ((RECORDED / "x86_64/pipe-z.script.txt.zst").read_bytes(), "zstd archive"),
    ((RECORDED / "x86_64/callchain.script.txt").read_bytes(), "text from perf script"),
    ((RECORDED / "x86_64/demo").read_bytes(), "ELF file"), (b"\x06" + pt.PSB, "try --raw"),
    (bytes(200), "magic number")], ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_not_a_recording(tmp_path, content, looks):
    (tmp_path / "file").write_bytes(content)
    assert looks in ptdump(tmp_path / "file", status=1).stderr
    assert looks in ptdump("info", "-", stdin=content, status=1).stderr


def test_a_missing_file_and_an_empty_directory(tmp_path):
    assert "No such file" in ptdump(tmp_path / "absent", status=1).stderr
    assert "no file named data" in ptdump(tmp_path, status=1).stderr


@pytest.mark.parametrize("pipe", [False, True])
def test_input_that_arrives_a_few_bytes_at_a_time(tmp_path, pipe):
    rec = PtRecording()
    rec.start()
    rec.trace(pt.psb_plus(tsc=5), pt.hit(1, 2, 3))
    rec.exit()
    path = rec.write(tmp_path / "perf.data", pipe=pipe, compress="COMPRESSED2")
    data = path.read_bytes()
    with subprocess.Popen([PTDUMP, "--format", "jsonl", "-", "-o", tmp_path / "out"],
                          stdin=subprocess.PIPE, bufsize=0) as process:
        for at in range(0, len(data), 5):
            process.stdin.write(data[at:at + 5])
            while (fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4)) != bytes(4)
                   and process.poll() is None):
                pass
    assert process.returncode == 0
    assert list(map(json.loads, (tmp_path / "out").read_text().splitlines())) == jsonl(path)


def patched(data, offset, value):
    return data[:offset] + struct.pack("<Q", value) + data[offset + 8:]


def test_the_limit_on_attr_size():
    assert "4096" in ptdump("-", stdin=sampled(1, attr_size=5000).to_bytes(), status=1).stderr


def test_the_limit_on_events():
    rec = sampled(0, attr_size=64)
    data = rec.to_bytes(pipe=True) + rec.framed("ATTR", rec.events[0].attr) * 65536
    assert "limit of 65536" in ptdump("info", "-", stdin=data, status=1).stderr


def test_the_limit_on_files(tmp_path):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 16500:
        pytest.skip("the system allows fewer open files than ptdump does")
    rec = sampled(0)
    rec.feature("DIR_FORMAT", rec.words(1))
    rec.write(tmp_path / "data")
    for number in range(16384):
        (tmp_path / f"data.{number}").touch()
    assert "limit of 16384" in ptdump("info", tmp_path, status=1).stderr


def test_the_limit_on_traced_threads(tmp_path):
    rec = PtRecording(threads=[1], id_index=False)
    for tid in range(65537):
        rec.record("AUXTRACE", rec.words(8, 0, 0) + rec.pack("IIII", tid, tid, -1, 0),
                   payload=bytes(8))
    path = rec.write(tmp_path / "perf.data", pipe=True)
    assert "limit of 65536" in ptdump("ptwrite", path, status=1).stderr


def sparse(path, data, size):
    with open(path, "wb") as file:
        file.write(data)
        file.truncate(size)
    return path


def test_the_limit_on_ids(tmp_path):
    data = sampled(0).to_bytes()
    end_of_attrs = sum(struct.unpack_from("<QQ", data, 24))
    path = sparse(tmp_path / "perf.data", patched(data, end_of_attrs - 8, 40 << 20), 50 << 20)
    assert "limit of 4194304" in ptdump("info", path, status=1).stderr


def test_the_limit_on_feature_size(tmp_path):
    data = sampled(1).to_bytes()
    table = sum(struct.unpack_from("<QQ", data, 40))
    path = sparse(tmp_path / "perf.data", patched(data, table + 8, 300 << 20), 400 << 20)
    assert "limit of 256 MB" in ptdump(path, status=1).stderr


def test_the_limit_on_all_features(tmp_path):
    rec = sampled(1)
    for name in "CLOCK_DATA", "HYBRID_TOPOLOGY", "PMU_CAPS":
        rec.feature(name, bytes(8))
    data = rec.to_bytes()
    table = sum(struct.unpack_from("<QQ", data, 40))
    count = int.from_bytes(data[72:104], "little").bit_count()
    for entry in range(table + 16 * (count - 3), table + 16 * count, 16):
        data = patched(patched(data, entry, 1 << 20), entry + 8, 180 << 20)
    path = sparse(tmp_path / "perf.data", data, 200 << 20)
    assert "limit of 512 MB in all" in ptdump("info", path, status=1).stderr


def test_the_limit_between_two_psbs(tmp_path):
    rec = PtRecording()
    rec.start()
    rec.trace(pt.psb_plus(tsc=5), bytes(130 << 20))
    rec.exit()
    path = rec.write(tmp_path / "perf.data")
    assert "no PSB follows within the limit of 128 MB" in ptdump("ptwrite", path, status=1).stderr


def test_the_limit_on_tracing_data_in_a_pipe():
    rec = sampled(1)
    rec.record("TRACING_DATA", rec.pack("II", 1 << 30, 0))
    result = ptdump("-", stdin=rec.to_bytes(pipe=True), status=1)
    assert "limit of 256 MB" in result.stderr and "PERF_RECORD_SAMPLE" in result.stdout


def zstd_frame(window_log):
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3])


def test_the_limit_on_the_zstd_window():
    rec = sampled(0)
    rec.record("COMPRESSED", zstd_frame(30) + bytes(10))
    assert "limit of 128 MB" in ptdump("-", stdin=rec.to_bytes(), status=1).stderr


def test_the_limit_on_zstd_expansion():
    """Blocks of one repeated byte, which reads as no record at all."""
    rec = sampled(0)
    rec.record("COMPRESSED", zstd_frame(17) + struct.pack("<I", 1 << 20 | 2) * 9000)
    assert "limit of 1024 MB" in ptdump("info", "-", stdin=rec.to_bytes(), status=1).stderr
