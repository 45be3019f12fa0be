"""The commands that read records and not events: info and inject."""

from pathlib import Path
from typing import Iterator

from .inputs import Inputs
from .rows import Result, Row, ptdump, race


def large_trace(inputs: Inputs, path: Path) -> Path:
    inputs.synthesize(path, "probes", 256)
    return path


def info_against_cat(inputs: Inputs, runs: int) -> Iterator[Result]:
    with inputs.scratch() as path:
        source = large_trace(inputs, path)
        yield race(ptdump(inputs, "info", source), ["cat", source], "cat", round(1 / 3, 2), runs)


def trace_against_cp(inputs: Inputs, runs: int) -> Iterator[Result]:
    with inputs.scratch() as path, inputs.scratch() as copy:
        source = large_trace(inputs, path)
        yield race([*ptdump(inputs, "inject", source), "-o", copy], ["cp", source, copy], "cp",
                   0.5, runs)


ROWS: dict[str, Row] = {
    "info-trace": info_against_cat,
    "inject-trace": trace_against_cp,
}
