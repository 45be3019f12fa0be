"""inject: repairing damaged recordings, and never harming the output."""

import os
import pty
import resource
import signal
import stat
import subprocess

import pytest

from builder import PtRecording, Recording, pt, tracepoint_format
from inject_support import Parsed, inject, listed_records, perf_script
from support import PTDUMP, RECORDED, SYNTHETIC, needs_perf, ptdump

SMALL = RECORDED / "s390x/callchain.data"


@needs_perf
@pytest.mark.parametrize("container", ["file", "pipe"])
@pytest.mark.parametrize("name, samples", [("killed.data", 368), ("killed-tracepoint.data", 200)])
def test_perf_reads_a_repaired_recording(name, samples, container, tmp_path):
    options = ["--container=pipe"] * (container == "pipe")
    result = ptdump("inject", RECORDED / "x86_64" / name, "-o", tmp_path / "out", *options,
                    status=3)
    assert "no header features" in result.stderr
    assert ("placeholder" in result.stderr) == ("tracepoint" in name)
    assert len(perf_script(tmp_path / "out").splitlines()) == samples
    assert ptdump("inject", tmp_path / "out", "-o", os.devnull).stderr == ""


@needs_perf
def test_probes_supply_a_format_that_was_never_written(tmp_path):
    rec = Recording()
    rec.event("app:req", "tid time raw", type=2, config=7)
    rec.sample(raw=rec.pack("HHIQI", 7, 0, 100, 0x1170, 42))
    folder = tmp_path / "tracefs/events/app/req"
    folder.mkdir(parents=True)
    (folder / "format").write_text(tracepoint_format(
        "req", 7, [("unsigned long __probe_ip", 8), ("s32 fd", 4)],
        '"(%lx) fd=%d", REC->__probe_ip, REC->fd'))
    out = inject(rec.write(tmp_path / "in"), tmp_path / "out", "--probes", tmp_path / "tracefs")
    assert "app:req: (1170) fd=42" in perf_script(out)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("path", [
    RECORDED / "s390x/callchain-z.data", RECORDED / "x86_64/pipe-z.data",
    RECORDED / "x86_64/fprobe-pipe.data", RECORDED / "x86_64/sched.data",
    SYNTHETIC / "ptw-basic/perf.data", SYNTHETIC / "ptw-pipe/perf.data",
], ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_cut_recording_keeps_all_that_is_whole(path, streamed, tmp_path):
    whole, cut, out = path.read_bytes(), tmp_path / "cut", tmp_path / "out"
    for size in (len(whole) * sevenths // 7 | 1 for sevenths in (2, 4, 6)):
        cut.write_bytes(whole[:size])
        inject("-" if streamed else cut, out, stdin=whole[:size], status=3)
        kept, found = listed_records(out), listed_records(cut, status=3)
        if found and found[-1][0] == "AUXTRACE":
            assert kept[-1][2].pop("size") <= found[-1][2].pop("size")
        assert kept == found
        if not Parsed(out).is_pipe:
            Parsed(out).check_trace_index()


@pytest.mark.parametrize("pipe", [False, True])
def test_a_cut_trace_is_not_padded(pipe, tmp_path):
    """Zeros would complete the last packet, and make up a payload."""
    rec = PtRecording()
    rec.start()
    trace = pt.psb_plus(tsc=1) + pt.ptw(0x1111111111111111) + pt.ptw(0x2222222222222222)
    rec.trace(trace)
    whole = rec.to_bytes(pipe=pipe)
    cut = whole[:whole.index(trace) + len(trace) - 3]
    out = inject("-", tmp_path / "out", stdin=cut, status=3)
    assert Parsed(out).records[-1][48:] == trace[:-3]


def test_compressed_data_that_ends_inside_a_record(tmp_path):
    rec = Recording()
    rec.event()
    for time in range(1, 11):
        rec.sample(time=time)
    samples = list(rec.records)
    rec.records[-1] = rec.records[-1][:20]
    inject(rec.write(tmp_path / "in", compress="COMPRESSED"), tmp_path / "z", status=3)
    assert Parsed(inject(tmp_path / "z", tmp_path / "out", "--decompress")).records == samples[:-1]


def test_damage_in_the_middle_is_left_out(tmp_path):
    rec = Recording()
    rec.event()
    for time in range(1, 11):
        rec.sample(time=time)
    samples = list(rec.records)
    rec.records.insert(4, bytes(24))
    rec.records.insert(9, rec.framed("SAMPLE", bytes(8)))
    assert Parsed(inject(rec.write(tmp_path / "in"), tmp_path / "out", status=3)).records == samples


def test_the_input_can_be_the_output(tmp_path):
    path = tmp_path / "perf.data"
    path.write_bytes(SMALL.read_bytes())
    (tmp_path / "link").symlink_to("perf.data")
    inject(path, tmp_path / "link", "-z")
    assert "COMPRESSED" in Parsed(path).types()
    assert listed_records(path) == listed_records(SMALL)
    ptdump("inject", path, "-o", tmp_path / "new.data")
    assert stat.S_IMODE((tmp_path / "new.data").stat().st_mode) == 0o600
    assert sorted(os.listdir(tmp_path)) == ["link", "new.data", "perf.data"]


@pytest.fixture
def precious(tmp_path):
    """An output that must be unchanged, and alone, after the test."""
    path = tmp_path / "precious"
    path.write_text("precious")
    yield path
    assert os.listdir(tmp_path) == ["precious"]
    assert path.read_text() == "precious"


def test_bad_input_leaves_the_output(precious):
    inject("-", precious, stdin=b"not a recording", status=1)


def test_a_failed_write_leaves_the_output(precious):
    result = subprocess.run(
        [PTDUMP, "inject", SMALL, "-o", precious], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert (result.returncode, result.stderr) == (
        1, f"ptdump: cannot write to {precious}: File too large\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_the_output(number, precious):
    rec = Recording()
    rec.event()
    rec.sample()
    with subprocess.Popen([PTDUMP, "inject", "-", "-o", precious], stdin=subprocess.PIPE) as child:
        # Far more than a pipe holds, so the output has been started when this returns.
        child.stdin.write(rec.to_bytes(pipe=True) + rec.records[0] * 50000)
        child.stdin.flush()
        child.send_signal(number)
        assert child.wait() == -number


def test_devices_are_written_in_place():
    inject(SMALL, os.devnull)
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)
    assert "No space left" in ptdump("inject", SMALL, "-o", "/dev/full", status=1).stderr


@pytest.mark.parametrize("options", [[], ["--container=file"]])
def test_a_fifo_is_written_in_place(options, tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with subprocess.Popen([PTDUMP, "inject", SMALL, "-o", fifo, *options]) as child:
        out = Parsed(fifo.read_bytes())
    assert child.returncode == 0 and fifo.is_fifo()
    assert out.is_pipe == (not options)
    assert out.records[-50:] == Parsed(SMALL).records[-50:]


def test_a_terminal_is_refused():
    ours, terminal = pty.openpty()
    for output in ([], ["-o", os.ttyname(terminal)]):
        result = subprocess.run([PTDUMP, "inject", SMALL, *output], stdout=terminal,
                                stderr=subprocess.PIPE, text=True, timeout=60)
        assert result.returncode == 2 and "is a terminal" in result.stderr
    os.close(terminal)
    os.close(ours)


@pytest.mark.parametrize("output", [".", "missing/out"])
def test_an_impossible_output(output, tmp_path):
    assert output in ptdump("inject", SMALL, "-o", output, cwd=tmp_path, status=1).stderr
