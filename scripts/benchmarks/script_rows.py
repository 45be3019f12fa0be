"""The text of `script` on recordings of real programs, by CPU time on one worker."""

from functools import partial
from typing import Iterator

from .inputs import Inputs
from .measure import cpu_time
from .rows import Result, Row, ptdump, race


def against_perf(recording: str, arguments: str, inputs: Inputs, runs: int) -> Iterator[Result]:
    source = inputs.real(recording)
    yield race(ptdump(inputs, f"{arguments} --jobs 1", source),
               ["perf", *arguments.split(), "-i", source], f"perf {arguments}", 15, runs, cpu_time)


ROWS: dict[str, Row] = {
    "script-build": partial(against_perf, "build", "script --no-inline"),
    "script-service": partial(against_perf, "service", "script --no-inline"),
    "script-syscalls": partial(against_perf, "syscalls", "script"),
}
