"""What sixteen workers would do on as many cores, which two cores can show by CPU time."""

import os
import statistics
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Iterator

from .inputs import Inputs
from .measure import Command, Failed, children_cpu_time, cpu_time, words
from .rows import (LARGE_FLOW, PEBS, PTWRITE, SMALL_FLOW, Result, Row, Work, judged, race, real)

MAIN_THREAD_SHARE_MAX = 0.1
CPU_TIME_GROWTH_MAX = 1.4
INJECT = f"inject -o {os.devnull}"


def main_thread_share(command: Command) -> float:
    """A process that has ended keeps its main thread's statistics until it is waited for."""
    before = children_cpu_time()
    process = subprocess.Popen(words(command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    schedstat = Path(f"/proc/{process.pid}/task/{process.pid}/schedstat").read_text()
    if process.wait():
        raise Failed(f"status {process.returncode}")
    return int(schedstat.split()[0]) / 1e9 / (children_cpu_time() - before)


def sixteen_workers(work: Work, inputs: Inputs, runs: int) -> Iterator[Result]:
    many, one = (work.command(inputs, f"--jobs {jobs}") for jobs in (16, 1))
    share = statistics.median(main_thread_share(many) for _ in range(runs))
    yield judged(share <= MAIN_THREAD_SHARE_MAX,
                 f"{share:6.0%}   of the CPU time; goal {MAIN_THREAD_SHARE_MAX:.0%}", "main thread")
    yield replace(race(many, one, "one worker", round(1 / CPU_TIME_GROWTH_MAX, 3), runs, cpu_time),
                  part="in all")


WORK = {
    "ptwrite": PTWRITE,
    "pebs": PEBS,
    "branches-small": SMALL_FLOW,
    "branches-large": LARGE_FLOW,
    "inject-branches": Work(Inputs.small_flow, f"{INJECT} --itrace=b"),
    "inject-probes": Work(Inputs.probes, f"{INJECT} --itrace=w"),
    "inject-pebs": Work(Inputs.pebs, f"{INJECT} --itrace=o"),
    "inject-z": Work(real("service"), f"{INJECT} -z"),
    "script-service": Work(real("service"), "script"),
    "script-syscalls": Work(real("syscalls"), "script"),
    "unwind": Work(Inputs.stack_dumps, "script"),
    "folded": Work(real("service"), "export --to folded"),
    "report": Work(real("service"), "report"),
}

ROWS: dict[str, Row] = {f"16-workers-{name}": partial(sixteen_workers, work)
                        for name, work in WORK.items()}
