"""inject: repiping, and converting the container, the byte order and the compression."""

import os
import re
import select
import subprocess

import pytest

from builder import PtRecording, Recording, pt, tracepoint_format, tracing_data
from builder.layout import FEATURES
from inject_support import (HEADER_RECORDS, WHOLE, Parsed, as_cases, inject, listed_records,
                            perf_script)
from support import PTDUMP, RECORDED, SYNTHETIC, jsonl, needs_perf, perf, ptdump, run

ROUND_TRIPS = {
    "container": ("--container=pipe", "--container=file"),
    "byte-order": ("--byte-order=big", "--byte-order=little"),
    "compression": ("-z", "--decompress"),
}
MISREAD_BY_PERF = {"fp.uncompress.data"}  # it gives up on the features before the event names


def lines(text):
    return [line.split() for line in text.splitlines()]


def events(path):
    """A tracepoint that had no format gets one with no fields."""
    return ptdump("script", "--format=jsonl", path).stdout.replace(',"fields":{}', "")


@pytest.mark.parametrize("path", as_cases(WHOLE))
def test_repipe_keeps_every_byte(path, tmp_path):
    before, after = Parsed(path), Parsed(inject(path, tmp_path / "out"))
    if path.is_dir():
        assert FEATURES["DIR_FORMAT"] not in after.features
        if "COMPRESSED" in before.types():  # its streams become one
            assert listed_records(tmp_path / "out") == listed_records(path)
            return
    assert (after.is_pipe, after.order) == (before.is_pipe, before.order)
    assert after.records == before.records
    for (attr, ids), (old_attr, old_ids) in zip(after.attrs, before.attrs, strict=True):
        # Room after an attr is dropped, and a directory is a conversion.
        assert (attr[:4], attr[8:], ids) == (old_attr[:4], old_attr[8:len(attr)], old_ids)
        assert not any(old_attr[len(attr):]) and (attr[4] == old_attr[4] or path.is_dir())
    for number in before.features.keys() - {FEATURES["AUXTRACE"], FEATURES["DIR_FORMAT"]}:
        assert after.features[number] == before.features[number]
    if not after.is_pipe:
        after.check_trace_index()


@pytest.mark.parametrize("path", as_cases(WHOLE))
def test_round_trips_keep_the_records_and_events(path, tmp_path):
    expanded = Parsed(inject(path, tmp_path / "expanded", "--decompress"))
    assert listed_records(tmp_path / "expanded") == listed_records(path)
    expected = events(path)
    for name, (there, back) in ROUND_TRIPS.items():
        if name == "byte-order" and expanded.order == ">":
            there, back = back, there
        inject(tmp_path / "expanded", tmp_path / "there", there)
        assert events(tmp_path / "there") == expected, name
        returned = Parsed(inject(tmp_path / "there", tmp_path / "back", back))
        assert returned.without(HEADER_RECORDS) == expanded.without(HEADER_RECORDS), name
        assert events(tmp_path / "back") == expected, name
        if not returned.is_pipe:
            returned.check_trace_index()


def perf_events(path, **how):
    return run("perf", "script", "-f", "-G", "--ns", "--no-inline", "--itrace=qwoe", "-i", path,
               binary=True, **how)


@needs_perf
@pytest.mark.parametrize("path", as_cases(WHOLE))
def test_perf_gives_the_same_events_after_every_conversion(path, tmp_path):
    """perf prints a pipe differently, so one is compared as a file."""
    out = tmp_path / "out"
    if Parsed(path).is_pipe:
        path = inject(path, tmp_path / "file", "--container=file")
    before = perf_events(path, status=None)
    if before.returncode or path.name in MISREAD_BY_PERF:
        pytest.skip("perf cannot read the input")
    inject(path, out, "--container=pipe", "--byte-order=big")
    inject(out, out, "--container=file", "--byte-order=little", "-z")
    assert lines(perf_events(out).stdout) == lines(before.stdout)


@needs_perf
@pytest.mark.parametrize("options", ["--container=pipe", "--byte-order=big", "-z",
                                     "--container=pipe --compression-level=9"])
@pytest.mark.parametrize("name", ["arm64/kprobe-write.data", "x86_64/fprobe.data",
                                  "x86_64/uprobe-recursion.data", "x86_64/overwrite.data"])
def test_perf_prints_the_same_after_conversion(name, options, tmp_path):
    """The expected text is from the machine that recorded. perf 6.1 refuses the x86_64 inputs."""
    out = inject(RECORDED / name, tmp_path / "out", *options.split())
    expected = lines((RECORDED / name).with_suffix(".script.txt").read_text())
    printed = lines(perf_script(out, "--ns"))
    assert len(printed) == len(expected) > 0
    assert [line[:len(got)] for line, got in zip(expected, printed)] == printed


@needs_perf
@pytest.mark.parametrize("path", as_cases(
    path for path in WHOLE if path.parent.name == "s390x" and "stat" not in path.name))
def test_perf_reads_big_endian_recordings_once_converted(path, tmp_path):
    out = inject(path, tmp_path / "out", "--byte-order=little", "--container=file")
    stamp = r"(\S+) +(\d+) +(?:\[(\d+)\] +)?(\d+\.\d{9}): +(\d+ +)?([a-z{]\S+): "
    text = path.with_suffix(".script.txt")
    if not text.exists():
        text = tmp_path / "text"
        subprocess.run(["zstd", "-qd", path.with_suffix(".script.txt.zst"), "-o", text], check=True)
    assert re.findall(stamp, perf_script(out, "--ns")) == re.findall(stamp, text.read_text()) != []


@needs_perf
def test_tracepoint_payloads_are_swapped(tmp_path):
    out = inject(RECORDED / "s390x/syscalls-pipe.data", tmp_path / "out", "--byte-order=little")
    counts = re.findall(r"count: (0x\w+)", perf_script(out))
    assert [int(count, 16) for count in counts] == [*range(1000, 1010), 7]


@needs_perf
@pytest.mark.parametrize("options", ["", "--byte-order=big", "-z"])
def test_perf_decodes_the_same_trace(options, tmp_path):
    source = SYNTHETIC / "ptw-basic/perf.data"
    out = inject(source, tmp_path / "out", *options.split())
    assert perf_script(out, "--itrace=qwe") == perf_script(source, "--itrace=qwe") != ""


@needs_perf
def test_counts_survive_both_containers(tmp_path):
    source = RECORDED / "s390x/stat-interval.data"
    piped = inject(source, tmp_path / "pipe", "--container=pipe", "--byte-order=little")
    back = inject(piped, tmp_path / "file", "--container=file")
    assert lines(perf_script(piped)) == lines(perf_script(back)) == lines(perf_script(source))


def test_a_stack_keeps_the_byte_order_of_its_machine(tmp_path):
    out = inject(RECORDED / "x86_64/uprobe-regs.data", tmp_path / "out", "--byte-order=big")
    samples = jsonl("script", out, "--fetch", "id=+0(%r9):s32")
    assert [sample["fields"]["id"] for sample in samples] == [*range(100, 110)]


def every_part(byte_order):
    rec = Recording(cpus=2, byte_order=byte_order)
    fields = ("identifier ip tid time addr id stream_id cpu period read callchain raw branch_stack "
              "regs_user stack_user data_src regs_intr phys_addr aux")
    event = rec.event("demo:hit", fields, type=2, config=7, precise_ip=1, read_format=4,
                      sample_regs_user=5, sample_regs_intr=2, branch_sample_type=1 << 17)
    rec.feature("TRACING_DATA", tracing_data({"demo": [tracepoint_format(
        "hit", 7, [("u16 small", 2), ("u16 pair[2]", 4), ("u64 large", 8)], '"hit"')]}, byte_order))
    rec.comm("demo", pid=100, tid=101, cpu=1, time=5)
    rec.mmap("/bin/demo", 0x400000, build_id=bytes(range(20)))
    rec.switch(out=True, other=(7, 8))
    rec.sample(event, ip=1, addr=2, read=[3, 1], callchain=[4, 5], regs_user=[6, 7], regs_intr=[8],
               raw=rec.pack("HBBIHHH", 7, 1, 2, 101, 9, 10, 11) + rec.words(12), data_src=13,
               branch_stack=[(14, 15, True, 300)], stack_user=b"stack in", aux=b"a trace!")
    rec.deferred_callchain(16, [17, 18])
    return rec


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("source, target", [("little", "big"), ("big", "little")])
def test_swapping_gives_what_the_other_machine_would_write(source, target, pipe, tmp_path):
    path = every_part(source).write(tmp_path / "in", pipe=pipe)
    result = ptdump("inject", path, "--byte-order", target, "--container=file", binary=True)
    converted, native = Parsed(result.stdout), Parsed(every_part(target).to_bytes())
    assert result.stderr == ""
    assert (converted.attrs, converted.records) == (native.attrs, native.records)
    for number, content in native.features.items():
        assert converted.features[number].rstrip(b"\0") == content.rstrip(b"\0")


def with_unknowns():
    rec = Recording(attr_size=200)
    rec.event(attr_tail=b"newer")
    rec.feature(200, b"a newer feature.")
    rec.record(40, b"a kernel's one..")
    rec.record(150, b"a tool's")
    rec.record(150, b"another!")
    rec.sample()
    return rec


def test_what_is_unknown_is_kept(tmp_path):
    path = with_unknowns().write(tmp_path / "in")
    inject(path, tmp_path / "pipe", "--container=pipe")
    before, after = Parsed(path), Parsed(inject(tmp_path / "pipe", tmp_path / "out",
                                                "--container=file"))
    assert (after.attrs, after.records) == (before.attrs, before.records)
    assert after.features == before.features


def test_what_cannot_be_swapped_is_told_once(tmp_path):
    path = with_unknowns().write(tmp_path / "in")
    result = ptdump("inject", path, "--byte-order=big", binary=True)
    for subject in ("type 40", "type 150", "feature 200", "attr of cpu-clock"):
        assert len(re.findall(f"{subject}.*cannot be swapped", result.stderr)) == 1
    assert b"\0\0\0\x96\0\0\0\x10another!" in result.stdout


def test_an_unknown_id_does_not_become_an_events_by_swapping(tmp_path):
    rec = Recording()
    known = rec.event().ids[0]
    rec.event("other", fields="identifier ip")
    backwards = known.to_bytes(8, "big")
    rec.sample(identifier=int.from_bytes(backwards, "little"))
    result = ptdump("inject", rec.write(tmp_path / "in"), "--byte-order=big", binary=True)
    sample_header = b"\0\0\0\x09\0\x02\0\x38"
    assert sample_header + backwards[::-1] in result.stdout


@pytest.mark.parametrize("tail, size", [(b"", 128), (b"\1" + bytes(15), 136), (b"\1", 144)])
def test_conversion_drops_only_zeros_from_attrs(tail, size, tmp_path):
    rec = Recording(attr_size=144)
    rec.event(attr_tail=tail)
    rec.event("other")
    rec.sample()
    out = Parsed(inject(rec.write(tmp_path / "in"), tmp_path / "out", "--container=file"))
    assert [(len(attr), attr[4]) for attr, _ in out.attrs] == [(size, size)] * 2


@needs_perf
def test_an_event_that_comes_late_in_a_pipe(tmp_path):
    rec = Recording()
    rec.event()
    rec.sample(time=1)
    late = rec.event("page-faults", config=2)
    rec.record("ATTR", late.attr + rec.words(*late.ids))
    rec.sample(late, time=2)
    rec.events.pop()
    out = inject(rec.write(tmp_path / "in", pipe=True), tmp_path / "out", "--container=file")
    assert re.findall(r"[a-z]+-[a-z]+", perf_script(out, "-F", "event")) == ["cpu-clock",
                                                                             "page-faults"]


@needs_perf
def test_the_largest_records_can_be_compressed(tmp_path):
    rec = Recording()
    rec.event(fields="tid time ip raw")
    for time in range(1, 6):
        rec.sample(time=time, raw=os.urandom(65528 - 36))
    out = inject(rec.write(tmp_path / "in"), tmp_path / "z", "-z")
    assert "SAMPLE" not in Parsed(out).types()
    assert len(perf_script(out, "-F", "time").splitlines()) == 5
    assert Parsed(inject(out, tmp_path / "out", "--decompress")).records == rec.records


def test_a_large_trace_buffer_passes_through_a_stream():
    rec = PtRecording()
    rec.start()
    rec.trace(pt.psb_plus(tsc=1), os.urandom(9 << 20))
    rec.trace(pt.psb_plus(tsc=2))
    stream = rec.to_bytes(pipe=True)
    assert ptdump("inject", "-", stdin=stream, binary=True).stdout == stream


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_records_come_out_before_the_input_ends(options, tmp_path):
    rec = Recording()
    rec.event()
    rec.sample(ip=0x1234)
    with subprocess.Popen([PTDUMP, "inject", "-i", "-", "-o", "-", *options],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(rec.to_bytes(pipe=True))
        assert select.select([process.stdout], [], [], 60)[0]
        (tmp_path / "out").write_bytes(process.stdout.read(1 << 16))
    assert [fields["ip"] for _, _, fields in listed_records(tmp_path / "out")] == ["0x1234"]


def test_a_steady_trickle_is_passed_on():
    rec = Recording()
    rec.event()
    rec.sample()
    with subprocess.Popen([PTDUMP, "inject", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as process:
        process.stdin.write(rec.to_bytes(pipe=True))
        for _ in range(4000):  # too few to fill the output's buffer
            process.stdin.write(rec.records[0])
            if has_output := select.select([process.stdout], [], [], 0.005)[0]:
                break
        process.communicate()
    assert has_output


@needs_perf
def test_build_ids_cross_a_pipe(tmp_path):
    source = RECORDED / "arm64/kprobe-write.data"
    inject(source, tmp_path / "pipe", "--container=pipe")
    back = inject(tmp_path / "pipe", tmp_path / "file", "--container=file")
    assert perf("buildid-list", "-i", back) == perf("buildid-list", "-fi", source) != ""


@pytest.mark.parametrize("options", ["--container=dir", "--byte-order=middle", "-z --decompress",
                                     "--compression-level=23", "--compression-level=0"])
def test_bad_options(options, tmp_path):
    inject(RECORDED / "s390x/callchain.data", tmp_path / "out", *options.split(), status=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arch, order, other", [("aarch64", "little", "big"),
                                                ("aarch64_be", "big", "little")])
def test_a_stack_dump_reads_the_same_in_the_other_byte_order(tmp_path, arch, order, other):
    rec = Recording(byte_order=order, arch=arch)
    rec.event(fields="identifier ip tid time regs_user stack_user", sample_regs_user=1 << 31,
              sample_stack_user=16)
    rec.sample(regs_user=[0x7000], stack_user=rec.words(5, 0x1122334455667788))
    path = rec.write(tmp_path / "native")
    for each in path, inject(path, tmp_path / "swapped", "--byte-order", other):
        sample, = jsonl("script", "--fetch", "word=+8(%sp):x64", each)
        assert sample["fields"]["word"] == "0x1122334455667788"
