"""Stack dumps: unwinding, inlined functions and lines, by CPU time on one worker."""

import os
import shutil
from functools import partial
from typing import Iterator

from .inputs import Inputs, Unavailable
from .measure import cpu_time
from .rows import Result, Row, ptdump, race


def against_perf(arguments: str, goal: float, inputs: Inputs, runs: int) -> Iterator[Result]:
    source = inputs.stack_dumps()
    yield race(ptdump(inputs, f"{arguments} --jobs 1", source),
               ["perf", *arguments.split(), "-i", source], f"perf {arguments}", goal, runs,
               cpu_time)


def against_samply(inputs: Inputs, runs: int) -> Iterator[Result]:
    if not shutil.which("samply"):
        raise Unavailable("samply is not installed; conda-forge has it")
    source = inputs.stack_dumps()
    yield race(ptdump(inputs, "export --to folded --no-inline --jobs 1", source),
               ["samply", "import", "--save-only", "-o", os.devnull, source], "samply import", 1.5,
               runs, cpu_time)


def many_workers(inputs: Inputs, runs: int) -> Iterator[Result]:
    """Workers that each read the debug information for themselves would take many times the CPU."""
    source = inputs.stack_dumps()
    yield race(ptdump(inputs, "script --jobs 16", source),
               ptdump(inputs, "script --jobs 1", source), "one worker", 0.72, runs, cpu_time)


ROWS: dict[str, Row] = {
    "unwind-inline": partial(against_perf, "script", 30),
    "unwind-no-inline": partial(against_perf, "script --no-inline", 5),
    "unwind-folded": against_samply,
    "unwind-16-workers": many_workers,
}
