"""Branch flow through a kernel that is being patched, through a filter, and in bounded memory."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from .inputs import ROOT, Inputs
from .measure import Command, cpu_time, time_and_megabytes
from .rows import PTDUMP, Result, Row, judged, race


def kernel_trace(inputs: Inputs, folder: Path, megabytes: float, count: int = 0,
                 psbs: int = 10**9) -> Path:
    subprocess.run([sys.executable, "-m", "builder.kernel", folder, str(megabytes * inputs.scale),
                    str(round(count * inputs.scale)), str(psbs)], cwd=ROOT / "tests", check=True)
    return folder


def pokes(inputs: Inputs, runs: int) -> Iterator[Result]:
    """Were each poke to flush the decoded blocks, nearly every block would be decoded each time."""
    with inputs.scratch() as patched, inputs.scratch() as plain:
        kernel_trace(inputs, patched, 8, 50_000)
        kernel_trace(inputs, plain, 8)
        for part, itrace in ("walk", "e"), ("branches", "b"):
            script: Command = [PTDUMP, "script", f"--itrace={itrace}", "--jobs", 1, "-i"]
            yield replace(race([*script, patched], [*script, plain],
                               "the same without 50,000 pokes",
                               0.25, runs, clock=cpu_time), part=part)


def time_filter(inputs: Inputs, runs: int) -> Iterator[Result]:
    script: Command = [PTDUMP, "script", "--itrace=b", "-i", inputs.small_flow()]
    yield race([*script, "--time", "0%-100%"], script, "the same without --time", 0.87, runs)


def libipt_memory(inputs: Inputs, _runs: int) -> Iterator[Result]:
    script: Command = [PTDUMP, "script", "--itrace=b", "--engine", "libipt", "--jobs", 2, "-i"]
    with inputs.scratch() as small, inputs.scratch() as large:
        peaks = [time_and_megabytes([*script, kernel_trace(inputs, path, size, psbs=1)], None)[1]
                 for path, size in ((small, 0.2), (large, 2))]
    yield judged(peaks[1] <= 128, f"{peaks[0]:.0f} MB, and {peaks[1]:.0f} MB on 10x the trace "
                 "between two PSBs; goal 128 MB")


ROWS: dict[str, Row] = {"pokes": pokes, "time-filter": time_filter, "memory-libipt": libipt_memory}
