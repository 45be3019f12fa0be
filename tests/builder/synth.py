"""Runs `synth`, and reads the truth that it writes."""

import json
import platform

import pytest

from support import BUILD, run

SYNTH = BUILD / "tests/builder/synth"

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="steps an x86-64 program")


def synth(folder, kind, *args):
    """Writes perf.data, truth.jsonl and their companions into `folder`, and returns the first."""
    run(SYNTH, kind, "-o", folder / "perf.data", "--notes", folder, "--truth", *args)
    return folder / "perf.data"


def read_truth(folder):
    return [json.loads(line) for line in (folder / "truth.jsonl").read_text().splitlines()]
