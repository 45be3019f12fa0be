"""perf and libipt find in the trace of a stepped program the branches that it took."""

import ctypes
import re
import struct
import sys

import pytest

from builder.synth import needs_x86, read_truth, synth
from support import needs_perf, perf

pytestmark = [needs_perf, needs_x86]

PROGRAM = ["--", "env", "--version"]
EVERYTHING = "--interrupt .002 --long-tnt --deferred-tips"


def perf_branches(path):
    text = perf("script", "--itrace=be", "-F", "tid,ip,addr", "-i", path)
    assert "error" not in text
    rows = [(int(tid), int(source, 16), int(target, 16))
            for tid, source, _, target in map(str.split, text.splitlines())]
    return sorted(rows, key=lambda row: row[0])


def true_branches(folder):
    rows = [(row["tid"], row["from"], row["to"]) for row in read_truth(folder)]
    return sorted(rows, key=lambda row: row[0])


def test_whole_run_through_the_vdso(tmp_path):
    path = synth(tmp_path, "flow", "--threads", 2, "--", "date", "-u", "+%s")
    assert perf_branches(path) == true_branches(tmp_path)
    assert read_truth(tmp_path)[-1]["type"] == "syscall"
    assert "([vdso])" in perf("script", "--itrace=b", "-F", "ip,dso", "-i", path)


def test_stretches_of_a_long_run(tmp_path):
    path = synth(tmp_path, "flow", "--steps", 50000, "--skip", 3000, "--threads", 30, "--",
                 sys.executable, "-c", "while True: str(1.5).encode()")
    assert perf_branches(path) == true_branches(tmp_path)
    truth = [row for row in read_truth(tmp_path) if row["tid"] == 4100]
    assert any(a["type"] == "interrupt" and a["from"] != b["to"] for a, b in zip(truth, truth[1:]))


@pytest.mark.parametrize("options", [EVERYTHING, "--per-thread --no-mtc", "--no-retcomp"])
def test_perf_follows(tmp_path, options):
    path = synth(tmp_path, "flow", "--steps", 40000, "--threads", 4, *options.split(), *PROGRAM)
    expected = true_branches(tmp_path)
    assert len(expected) > 10000
    assert perf_branches(path) == expected


def trace_of(path):
    data = path.read_bytes()
    at, size = struct.unpack_from("QQ", data, 40)
    end, trace = at + size, b""
    while at < end:
        kind, _, size, length = struct.unpack_from("IHHQ", data, at)
        at += size
        if kind == 71:  # AUXTRACE
            trace += data[at:at + length]
            at += length
    return trace


def libipt_instructions(trace, mappings):
    """The address of each instruction."""
    ipt, u64 = ctypes.CDLL("libipt.so"), ctypes.c_uint64
    ipt.pt_insn_alloc_decoder.restype = ipt.pt_insn_get_image.restype = ctypes.c_void_p
    data = ctypes.create_string_buffer(trace)
    # Just the first field: given more room than its structure needs, libipt 2.0 writes outside it.
    result = ctypes.create_string_buffer(8)
    start = ctypes.addressof(data)
    decoder = ctypes.c_void_p(
        ipt.pt_insn_alloc_decoder(struct.pack("NPP", 24, start, start + len(trace))))
    image = ctypes.c_void_p(ipt.pt_insn_get_image(decoder))
    for address, size, offset, path in mappings:
        numbers = (u64(int(text, 16)) for text in (offset, size))
        assert ipt.pt_image_add_file(image, path.encode(), *numbers, None,
                                     u64(int(address, 16))) == 0

    event_pending, end_of_trace = 1, -7
    status = ipt.pt_insn_sync_forward(decoder)
    while status >= 0:
        if status & event_pending:
            status = ipt.pt_insn_event(decoder, result, u64(len(result)))
        elif (status := ipt.pt_insn_next(decoder, result, u64(len(result)))) >= 0:
            yield struct.unpack_from("Q", result)[0]
    ipt.pt_insn_free_decoder(decoder)
    assert status == end_of_trace


@pytest.mark.parametrize("options", ["", EVERYTHING])
def test_libipt_follows(tmp_path, options):
    path = synth(tmp_path, "flow", "--steps", 40000, "--threads", 1, "--per-thread",
                 *options.split(), *PROGRAM)
    listing = perf("script", "--no-itrace", "--show-mmap-events", "-i", path)
    mappings = re.findall(r"\[(\w+)\((\w+)\) @ (\w+) .*r-xp (/.*)", listing)
    ips = list(libipt_instructions(trace_of(path), mappings))

    # Each true branch comes up in turn, and the steps between them only go on to the next address.
    branches = [(source, target) for _, source, target in true_branches(tmp_path)
                if source and target]
    done = 0
    for step in zip(ips, ips[1:]):
        if done < len(branches) and step == branches[done]:
            done += 1
        else:
            assert 0 < step[1] - step[0] <= 15
    assert done >= len(branches) - 1 > 2000  # the last one's target may not have run
