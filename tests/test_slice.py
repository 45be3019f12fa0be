"""The outputs of --slice 1/N to N/N concatenate to exactly the whole."""

import shlex
import shutil

import pytest

from builder import Recording
from calls_support import X86, Probes
from support import BUILD, PTDUMP, TESTDATA, ptdump, run

SYNTH = BUILD / "tests/builder/synth"
HARD = "--size 3M --preempt 0.05 --migrate 0.05 --signal 0.01 --overflow 0.001 --truncate 0.0002"


def assert_slices_concatenate(*arguments, count=7):
    whole = ptdump(*arguments).stdout
    parts = [ptdump(*arguments, "--slice", f"{i + 1}/{count}").stdout for i in range(count)]
    assert "".join(parts).splitlines() == whole.splitlines()
    assert sum(map(bool, parts)) > 1


@pytest.mark.parametrize("command", ["ptwrite", "script"])
@pytest.mark.parametrize("options", [HARD, f"{HARD} --no-fup", f"{HARD} --no-fup --threads 40",
                                     "--size 2M --per-thread", f"{HARD} --no-mtc --no-cyc"])
def test_large_probe_recordings(tmp_path, command, options):
    run(SYNTH, "probes", *options.split(), "--notes", tmp_path, "-o", tmp_path / "perf.data")
    assert_slices_concatenate(command, tmp_path / "perf.data", "--ns",
                              "--probes", tmp_path / "tracefs")


@pytest.mark.parametrize("options", ["pebs", "pebs --no-mtc", "samples", "samples --no-rounds"])
def test_large_sample_recordings(tmp_path, options):
    run(SYNTH, *options.split(), "--size", "3M", "-o", tmp_path / "perf.data")
    assert_slices_concatenate("script", tmp_path / "perf.data", "--ns")


@pytest.mark.parametrize("layout", ["text", "jsonl", "csv"])
@pytest.mark.parametrize("command, path", [
    ("calls", X86 / "uprobe-threads.data"), ("calls", X86 / "fprobe-pipe.data"),
    ("script", X86 / "sched.data"), ("script", X86 / "group-read.data"),
    ("script", X86 / "threads-z.data"), ("ptwrite", TESTDATA / "synthetic/ptw-hard/perf.data")])
def test_small_recordings(command, path, layout):
    assert_slices_concatenate(command, path, "--format", layout, count=11)


@pytest.mark.parametrize("sample_id_all", [0, 1])
def test_a_record_that_comes_rounds_too_late(tmp_path, sample_id_all):
    rec = Recording()
    rec.event(sample_id_all=sample_id_all)
    for second in *range(1, 20), 2, *range(20, 30):
        rec.sample(time=second * 10**9)
        rec.round()
    assert_slices_concatenate("script", rec.write(tmp_path / "perf.data"))


def test_a_call_that_outlasts_its_slice(tmp_path):
    rec = Probes()
    rec.enter()
    for n in range(10000):
        rec.enter(n, pid=100 + n % 3)
        rec.leave(n)
    rec.leave(pid=100)
    assert_slices_concatenate("calls", rec.write(tmp_path / "perf.data"))


@pytest.mark.parametrize("command", ["ptwrite", "script", "calls", "export"])
def test_timeless_and_streamed_input_is_refused(tmp_path, command):
    rec = Recording()
    rec.event(fields="ip tid")
    rec.sample(ip=1)
    for path in rec.write(tmp_path / "perf.data"), TESTDATA / "synthetic/ptw-timeless/perf.data":
        assert "no times" in ptdump(command, path, "--slice", "1/2", status=2).stderr
    stream = (X86 / "fprobe-pipe.data").read_bytes()
    assert "is a stream" in ptdump(command, "-", "--slice", "1/2", stdin=stream, status=2).stderr


@pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed")
def test_the_recipe_for_gnu_parallel(tmp_path):
    manual = (TESTDATA.parent / "docs/slices.md").read_text().splitlines()
    recipe = next(line for line in manual if line.startswith("seq ") and " -S " not in line)
    run(SYNTH, "probes", "--migrate", "0.05", "-o", tmp_path / "perf.data")
    run("sh", "-c", f"PATH={shlex.quote(str(PTDUMP.parent))}:$PATH; {recipe}", cwd=tmp_path,
        env={"PARALLEL_HOME": str(tmp_path)})
    whole = ptdump("ptwrite", "--format", "jsonl", tmp_path / "perf.data").stdout
    assert whole and (tmp_path / "hits.jsonl").read_text() == whole
