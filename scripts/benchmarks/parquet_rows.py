"""Parquet against JSON Lines, and the cost of --where."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Iterator

from .inputs import Inputs
from .measure import cpu_time, time_and_megabytes
from .rows import Result, Row, Work, judged, ptdump, race

WORK = {
    "probes": Work(Inputs.probes, "ptwrite"),
    "pebs": Work(Inputs.pebs, "script"),
    "stacks": Work(lambda inputs: inputs.real("service"), "script"),
    "tracepoints": Work(lambda inputs: inputs.real("syscalls"), "script"),
    "calls": Work(lambda inputs: inputs.real("syscalls"), "calls"),
}


def against_json(work: Work, inputs: Inputs, runs: int) -> Iterator[Result]:
    """CPU time of one worker. Output that is thrown away hides what JSON's size costs."""
    parquet, json = (work.command(inputs, f"--jobs 1 --format {name}")
                     for name in ("parquet", "jsonl"))
    with inputs.scratch() as ours, inputs.scratch() as theirs:
        for part, first, second in (("to a file", ours, theirs),
                                    ("to /dev/null", Path(os.devnull), Path(os.devnull))):
            result = race([*parquet, "-o", first], [*json, "-o", second], "JSON Lines", 1, runs,
                          cpu_time)
            yield replace(result, part=part)
        size, json_size = ours.stat().st_size, theirs.stat().st_size
        yield judged(5 * size <= json_size, f"{json_size / size:6.1f}x  {size / 1e6:.1f} MB "
                     f"against {json_size / 1e6:.1f} MB; goal 5x", "size")


def memory(inputs: Inputs, runs: int) -> Iterator[Result]:
    peaks = []
    for megabytes in 128, 1024:
        with inputs.scratch() as path:
            inputs.synthesize(path, "probes", megabytes)
            command = ptdump(inputs, "ptwrite --format parquet", path)
            peaks.append(time_and_megabytes(command, None)[1])
    yield judged(peaks[1] <= 1.1 * peaks[0], f"{peaks[1]:.0f} MB for 8 times the hits that took "
                 f"{peaks[0]:.0f} MB; goal within 10%")


def where(inputs: Inputs, runs: int) -> Iterator[Result]:
    """Choosing few events must take less time than listing all for grep."""
    everything = WORK["tracepoints"].command(inputs, "--jobs 1")
    chosen = [*everything, "--where", "ret < 0 && comm ~ '*a*'"]
    yield race(chosen, everything, "all events", 1, runs, cpu_time)


ROWS: dict[str, Row] = {
    **{f"parquet-{name}": partial(against_json, work) for name, work in WORK.items()},
    "parquet-memory": memory,
    "where": where,
}
