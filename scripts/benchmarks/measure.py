"""Runs commands for their wall time, CPU time and peak memory, with their output discarded."""

import ctypes
import os
import resource
import shlex
import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable, Optional, Sequence

Command = Sequence[object]
Clock = Callable[[Command], float]

# In seconds. A command is repeated to fill its turn, but not once it has used up our patience.
TURN = 0.25
PATIENCE = 40

PR_SET_CHILD_SUBREAPER = 36


class Failed(Exception):
    """A command did not exit with status 0."""


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def wall_time(command: Command, stdin: int = subprocess.DEVNULL) -> float:
    start = time.perf_counter()
    result = subprocess.run(words(command), stdin=stdin, stdout=subprocess.DEVNULL,
                            stderr=subprocess.PIPE, text=True, errors="replace")
    elapsed = time.perf_counter() - start
    if result.returncode:
        message = result.stderr.strip().partition("\n")[0]
        raise Failed(f"status {result.returncode} from {shlex.join(words(command))}: {message}")
    return elapsed


def children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_time(command: Command) -> float:
    """User and system time of all its threads and children."""
    # perf does not wait for its addr2line, whose time counts only if this process adopts it.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before = children_cpu_time()
    wall_time(command)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return children_cpu_time() - before


def median_times(commands: Sequence[Command], runs: int, clock: Clock = wall_time) -> list[float]:
    """The commands take turns, so that a busy spell on the machine hits them alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for command, taken in zip(commands, times):
            turn_ends = sum(taken) + TURN
            while sum(taken) < min(turn_ends, PATIENCE):
                taken.append(clock(command))
    return [statistics.median(taken) for taken in times]


def time_and_megabytes(command: Command, piped: Optional[Path]) -> tuple[float, float]:
    """The peak resident size includes mapped pages. `piped` is sent to standard input."""
    with tempfile.NamedTemporaryFile("r") as report:
        # A child of this process would count the interpreter's memory as its own.
        timed = ["/usr/bin/time", "-f", "%M", "-o", report.name, *command]
        with subprocess.Popen(["cat", piped or "/dev/null"], stdout=subprocess.PIPE) as source:
            assert source.stdout
            seconds = wall_time(timed, source.stdout.fileno())
        return seconds, int(report.read()) / 1024
