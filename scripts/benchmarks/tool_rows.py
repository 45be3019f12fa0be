"""The commands that read records and not events: info and inject."""

import os
import statistics
import subprocess
from functools import partial
from pathlib import Path
from typing import Iterator

from .inputs import Inputs
from .measure import Command, Failed, children_cpu_time, cpu_time, words
from .rows import Result, Row, Source, judged, ptdump, race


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


def main_thread_share(command: Command) -> float:
    """A process that has ended keeps its main thread's statistics until it is waited for."""
    before = children_cpu_time()
    process = subprocess.Popen(words(command), stderr=subprocess.DEVNULL)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    schedstat = Path(f"/proc/{process.pid}/task/{process.pid}/schedstat").read_text()
    if process.wait():
        raise Failed(f"status {process.returncode}")
    return int(schedstat.split()[0]) / 1e9 / (children_cpu_time() - before)


def inject_on_workers(source: Source, options: str, goal: float, inputs: Inputs,
                      runs: int) -> Iterator[Result]:
    many, one = (ptdump(inputs, f"inject {options} -o {os.devnull} --jobs {jobs}", source(inputs))
                 for jobs in (16, 1))
    share = statistics.median(main_thread_share(many) for _ in range(runs))
    yield judged(share <= goal, f"the main thread takes {share:.0%} of the CPU time; "
                 f"goal {goal:.0%}", "main thread")
    yield race(many, one, "one worker", round(1 / 1.4, 2), runs, cpu_time)


ROWS: dict[str, Row] = {
    "info-trace": info_against_cat,
    "inject-trace": trace_against_cp,
    "inject-z-16-workers":
        partial(inject_on_workers, lambda inputs: inputs.real("service"), "-z", 0.5),
    "inject-branches-16-workers": partial(inject_on_workers, Inputs.small_flow, "--itrace=b", 0.1),
    "inject-probes-16-workers": partial(inject_on_workers, Inputs.probes, "--itrace=w", 0.1),
    "inject-pebs-16-workers": partial(inject_on_workers, Inputs.pebs, "--itrace=o", 0.1),
}
