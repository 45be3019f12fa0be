"""The benchmarks and their goals. Each is a function that yields its results."""

import os
import statistics
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Optional

from .inputs import ROOT, Inputs, Unavailable
from .measure import (Clock, Command, Failed, median_times, serial_share, time_and_megabytes,
                      wall_time)

PTDUMP = Path(os.environ.get("PTDUMP_BUILD", ROOT / "build")) / "ptdump"


@dataclass
class Result:
    verdict: str  # met, missed, failed or skipped
    text: str
    part: str = ""  # of a row with several results


Row = Callable[[Inputs, int], Iterator[Result]]
Source = Callable[[Inputs], Path]


def judged(met: bool, text: str, part: str = "") -> Result:
    return Result("met" if met else "missed", text, part)


def race(ours: Command, peer: Command, peer_name: str, goal: float, runs: int,
         clock: Clock = wall_time) -> Result:
    """How many times faster than the peer we are."""
    our_time, peer_time = median_times([ours, peer], runs, clock)
    ratio = peer_time / our_time
    return judged(ratio >= goal, f"{ratio:6.2f}x  {our_time:.3f} s against "
                  f"{peer_time:.3f} s for {peer_name}; goal {goal:g}x")


def ptdump(inputs: Inputs, arguments: str, path: object) -> list[object]:
    probes = ["--probes", inputs.tracefs()] if arguments.startswith("ptwrite") else []
    return [PTDUMP, *arguments.split(), *probes, "-i", path]


@dataclass
class Work:
    source: Source
    arguments: str

    def command(self, inputs: Inputs, more: str = "") -> list[object]:
        return ptdump(inputs, f"{self.arguments} {more}", self.source(inputs))


def against(work: Work, peer: str, goal: float, aim: Optional[float], inputs: Inputs,
            runs: int) -> Iterator[Result]:
    """`peer` is a perf command, or else further options for ptdump."""
    ours = work.command(inputs)
    theirs = work.command(inputs, peer)
    if peer.startswith("perf"):
        theirs = [*peer.split(), "-i", work.source(inputs)]
    result = race(ours, theirs, peer, goal, runs)
    yield replace(result, text=result.text + (f", aim {aim:g}x" if aim else ""))


def repipe(inputs: Inputs, runs: int) -> Iterator[Result]:
    source = inputs.call_chains()
    with inputs.scratch() as copy:
        for part, target in (("to /dev/null", Path(os.devnull)), ("to a file", copy)):
            ours = [*ptdump(inputs, "inject", source), "-o", target]
            result = race(ours, ["cp", source, target], "cp", 0.5, runs)
            yield replace(result, text=result.text + ", aim 0.9x", part=part)


def workers(work: Work, inputs: Inputs, runs: int) -> Iterator[Result]:
    if len(os.sched_getaffinity(0)) < 2:
        raise Unavailable("there is only one CPU")
    both = work.command(inputs, "--jobs 2")
    result = race(both, work.command(inputs, "--jobs 1"), "one worker", 1.7, runs)
    serial = statistics.median(serial_share(both) for _ in range(runs))
    limits = " and ".join(f"{1 / (serial + (1 - serial) / n):.1f}x on {n}" for n in (16, 64))
    yield replace(result, text=f"{result.text}; {serial:.0%} serial allows {limits} cores")


def json_lines(work: Work, inputs: Inputs, runs: int) -> Iterator[Result]:
    yield race(work.command(inputs, "--format jsonl"), work.command(inputs), "text", 0.5, runs)


def start_to_exit(inputs: Inputs, runs: int) -> Iterator[Result]:
    folder = ROOT / "testdata/synthetic/ptw-basic"
    command = [PTDUMP, "ptwrite", "--probes", folder / "tracefs", folder / "perf.data"]
    median = 1000 * statistics.median(wall_time(command) for _ in range(10 * runs))
    yield judged(median < 10, f"{median:.1f} ms (median); goal under 10 ms")


def crowded(kind: str, arguments: str, crowd: str, inputs: Inputs, runs: int) -> Iterator[Result]:
    """Anything quadratic in the crowd would be many times slower than a plain recording."""
    with inputs.scratch() as plain, inputs.scratch() as busy:
        inputs.synthesize(busy, kind, 128, *crowd.split())
        inputs.synthesize(plain, kind, round(busy.stat().st_size / inputs.scale) >> 20)
        yield race(ptdump(inputs, arguments, busy), ptdump(inputs, arguments, plain),
                   "as many bytes from 3 CPUs and 5 threads", 0.25, runs)


def many_mappings(inputs: Inputs, runs: int) -> Iterator[Result]:
    """Frames fall in random mappings and so miss every cache, which a plain recording does not.

    The peer is therefore a tenth of the crowd. A linear search would be ten times slower.
    """
    with inputs.scratch() as fewer, inputs.scratch() as many:
        inputs.synthesize(fewer, "samples", 128, "--mappings", 10_000)
        inputs.synthesize(many, "samples", 128, "--mappings", 100_000)
        yield race(ptdump(inputs, "script", many), ptdump(inputs, "script", fewer),
                   "10,000 mappings", 0.25, runs)


def memory(kind: str, options: str, inputs: Inputs, _runs: int) -> Iterator[Result]:
    """Each command once on 300 MB and once on 3 GB, which are removed afterwards."""
    piped = "--pipe" in options
    with inputs.scratch() as small, inputs.scratch() as large:
        inputs.synthesize(small, kind, 300, *options.split())
        for name in ["dump", *["ptwrite"] * (kind == "probes"), "script", "inject"]:
            def measure(path: Path) -> tuple[float, float]:
                output = f"-o {os.devnull}" if name == "inject" else ""
                command = ptdump(inputs, f"{name} --jobs 2 {output}", "-" if piped else path)
                return time_and_megabytes(command, path if piped else None)

            try:
                small_time, small_peak = measure(small)
                if not large.exists():
                    inputs.synthesize(large, kind, 3000, *options.split())
                large_time, large_peak = measure(large)
            except Failed as failure:
                yield Result("failed", str(failure), name)
                continue
            goal, growth = 64 if name == "inject" else 128, large_time / small_time
            yield judged(small_peak <= goal and large_peak <= 128 and growth <= 15,
                         f"{small_peak:.0f} MB, and {large_peak:.0f} MB in {growth:.1f}x the time "
                         f"on 10x the input; goals {goal} MB, 128 MB and 15x", name)


PTWRITE = Work(Inputs.probes, "ptwrite")
PEBS = Work(Inputs.pebs, "script")
SMALL_FLOW = Work(Inputs.small_flow, "script --itrace=b")
LARGE_FLOW = Work(Inputs.large_flow, "script --itrace=b")
CALL_CHAINS = Work(Inputs.call_chains, "script")
TRACEPOINTS = Work(Inputs.tracepoints, "script")
WALK = "script --itrace=e --jobs 1"
PT_WORK = {"ptwrite": PTWRITE, "pebs": PEBS, "branches-small": SMALL_FLOW,
           "branches-large": LARGE_FLOW}
SAMPLE_WORK = {"callchains": CALL_CHAINS, "tracepoints": TRACEPOINTS}

ROWS: dict[str, Row] = {
    "ptwrite": partial(against, PTWRITE, "perf script --itrace=qwe", 40, 100),
    "pebs": partial(against, PEBS, "perf script --itrace=oe", 15, 30),
    "branches-small": partial(against, SMALL_FLOW, "perf script --itrace=b", 40, 100),
    "branches-large": partial(against, LARGE_FLOW, "perf script --itrace=b", 40, 100),
    "walk-small": partial(against, Work(Inputs.small_flow, WALK), "--engine libipt", 5, 10),
    "walk-large": partial(against, Work(Inputs.large_flow, WALK), "--engine libipt", 5, 10),
    "callchains": partial(against, CALL_CHAINS, "perf script --no-inline", 20, 50),
    "tracepoints": partial(against, TRACEPOINTS, "perf script", 10, 20),
    "dump-tracepoints":
        partial(against, Work(Inputs.tracepoints, "dump --hex"), "perf report -D", 30, 60),
    "dump-probes": partial(against, Work(Inputs.probes, "dump --hex"), "perf report -D", 10, None),
    "inject": repipe,
    **{f"workers-{name}": partial(workers, work) for name, work in PT_WORK.items()},
    **{f"jsonl-{name}": partial(json_lines, work)
       for name, work in (PT_WORK | SAMPLE_WORK).items()},
    "start": start_to_exit,
    "many-cpus": partial(crowded, "probes", "ptwrite", "--cpus 256 --threads 512"),
    "many-threads": partial(crowded, "probes", "ptwrite", "--threads 100000"),
    "many-threads-samples": partial(crowded, "samples", "script", "--threads 100000"),
    "many-mappings": many_mappings,
    "memory-probes-file": partial(memory, "probes", ""),
    "memory-probes-pipe": partial(memory, "probes", "--pipe"),
    "memory-samples-file": partial(memory, "samples", ""),
    "memory-samples-pipe": partial(memory, "samples", "--pipe"),
    "memory-no-rounds": partial(memory, "samples", "--no-rounds"),
}
