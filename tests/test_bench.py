"""scripts/bench reports what happened, here to a stand-in for ptdump. Nothing is timed."""

import os
import shutil
import sys

import pytest

from support import BUILD, ROOT, needs_perf


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    """Runs rows against a ptdump that is the given Python code. Returns the status and lines."""
    monkeypatch.syspath_prepend(ROOT / "scripts")
    monkeypatch.setenv("PTDUMP_BENCH", str(tmp_path))
    monkeypatch.setattr(os, "sched_setaffinity", lambda *_: None)
    monkeypatch.setattr("benchmarks.inputs.BUILDER", BUILD / "tests/builder")
    monkeypatch.setattr("benchmarks.rows.PTDUMP", tmp_path / "ptdump")
    from benchmarks.__main__ import main

    def run_rows(code, *rows):
        (tmp_path / "ptdump").write_text(f"#!{sys.executable}\nimport sys\n{code}\n")
        (tmp_path / "ptdump").chmod(0o755)
        monkeypatch.setattr(sys, "argv", ["bench", "--scale", "0.001", "--runs", "1", *rows])
        return main(), [line.split() for line in capsys.readouterr().out.splitlines()]
    return run_rows


@needs_perf
def test_a_failure_does_not_stop_the_other_rows(bench):
    status, lines = bench("sys.exit('ptwrite' in sys.argv)", "ptwrite", "pebs")
    assert status == 1
    assert lines[0][:2] == ["ptwrite", "failed"]
    assert lines[1][0] == "pebs" and lines[1][-2:] == ["goal", "35x"]


@pytest.mark.skipif(shutil.which("/usr/bin/time") is None, reason="GNU time is not installed")
def test_peak_memory_is_judged_and_large_inputs_are_removed(bench, tmp_path):
    status, lines = bench("assert sys.stdin.buffer.read(8) == b'PERFILE2'\n"
                          "held = b'x' * (70 << 20)", "memory-samples-pipe")
    assert status == 0
    assert [line[1] for line in lines[:3]] == ["dump", "script", "inject"]
    assert lines[2][2] == "missed" and 70 <= int(lines[2][3]) < 128
    assert not list((tmp_path / "scale-0.001").iterdir())
