"""Stack dumps: unwinding, inlined functions and lines, by CPU time on one worker."""

import os
import shutil
from functools import partial
from typing import Iterator

from .inputs import Inputs, Unavailable
from .measure import cpu_time
from .rows import Result, Row, Work, on_one_core, ptdump, race


def against_samply(inputs: Inputs, runs: int) -> Iterator[Result]:
    if not shutil.which("samply"):
        raise Unavailable("samply is not installed; conda-forge has it")
    source = inputs.stack_dumps()
    yield race(ptdump(inputs, "export --to folded --no-inline --jobs 1", source),
               ["samply", "import", "--save-only", "-o", os.devnull, source], "samply import", 1.5,
               runs, cpu_time)


ROWS: dict[str, Row] = {
    "unwind-inline": partial(on_one_core, Work(Inputs.stack_dumps, "script"), "perf script", 30),
    "unwind-no-inline": partial(on_one_core, Work(Inputs.stack_dumps, "script --no-inline"),
                                "perf script --no-inline", 5),
    "unwind-folded": against_samply,
}
