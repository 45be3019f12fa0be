"""The benchmarks and their goals. Each is a function that yields its results."""

import os
import statistics
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from .inputs import ROOT, Inputs, Unavailable
from .measure import (Clock, Command, Failed, cpu_time, median_times, time_and_megabytes,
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


def real(name: str) -> Source:
    return lambda inputs: inputs.real(name)


def against(work: Work, peer: str, goal: float, inputs: Inputs, runs: int) -> Iterator[Result]:
    """`peer` is a perf command, or else further options for ptdump."""
    theirs = work.command(inputs, peer)
    if peer.startswith("perf"):
        theirs = [*peer.split(), "-i", work.source(inputs)]
    yield race(work.command(inputs), theirs, peer, goal, runs)


def on_one_core(work: Work, peer: str, goal: float, inputs: Inputs, runs: int) -> Iterator[Result]:
    """By CPU time, against a perf command."""
    yield race(work.command(inputs, "--jobs 1"), [*peer.split(), "-i", work.source(inputs)], peer,
               goal, runs, cpu_time)


def against_other_build(work: Work, inputs: Inputs, runs: int) -> Iterator[Result]:
    other = os.environ.get("PTDUMP_OTHER")
    if not other:
        raise Unavailable("PTDUMP_OTHER names no other build of ptdump")
    ours = work.command(inputs)
    yield race(ours, [other, *ours[1:]], "the other build", 0.95, runs)


def repipe(inputs: Inputs, runs: int) -> Iterator[Result]:
    source = inputs.call_chains()
    with inputs.scratch() as copy:
        for part, target in (("to /dev/null", Path(os.devnull)), ("to a file", copy)):
            ours = [*ptdump(inputs, "inject", source), "-o", target]
            yield replace(race(ours, ["cp", source, target], "cp", 0.5, runs), part=part)


def workers(work: Work, inputs: Inputs, runs: int) -> Iterator[Result]:
    if len(os.sched_getaffinity(0)) < 2:
        raise Unavailable("there is only one CPU")
    yield race(work.command(inputs, "--jobs 2"), work.command(inputs, "--jobs 1"), "one worker",
               1.7, runs)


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
                   "as many bytes without the crowd", 0.25, runs)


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
OTHER_WORK = {"walk-small": Work(Inputs.small_flow, WALK),
              "walk-large": Work(Inputs.large_flow, WALK),
              "dump-tracepoints": Work(Inputs.tracepoints, "dump --hex"),
              "dump-probes": Work(Inputs.probes, "dump --hex"),
              "inject": Work(Inputs.call_chains, f"inject -o {os.devnull}"),
              "jsonl-ptwrite": Work(Inputs.probes, "ptwrite --format jsonl"),
              "jsonl-callchains": Work(Inputs.call_chains, "script --format jsonl")}

ROWS: dict[str, Row] = {
    "ptwrite": partial(against, PTWRITE, "perf script --itrace=qwe", 80),
    "pebs": partial(against, PEBS, "perf script --itrace=oe", 35),
    "branches-small": partial(against, SMALL_FLOW, "perf script --itrace=b", 40),
    "branches-large": partial(against, LARGE_FLOW, "perf script --itrace=b", 60),
    "walk-small": partial(against, Work(Inputs.small_flow, WALK), "--engine libipt", 5),
    "walk-large": partial(against, Work(Inputs.large_flow, WALK), "--engine libipt", 5),
    "callchains": partial(against, CALL_CHAINS, "perf script --no-inline", 20),
    "tracepoints": partial(against, TRACEPOINTS, "perf script", 10),
    "dump-tracepoints":
        partial(against, Work(Inputs.tracepoints, "dump --hex"), "perf report -D", 30),
    "dump-probes": partial(against, Work(Inputs.probes, "dump --hex"), "perf report -D", 10),
    "inject": repipe,
    **{f"workers-{name}": partial(workers, work) for name, work in PT_WORK.items()},
    **{f"jsonl-{name}": partial(json_lines, work)
       for name, work in (PT_WORK | SAMPLE_WORK).items()},
    "calls-summary": partial(on_one_core, Work(real("syscalls"), "calls --summary"),
                             "perf trace -s", 4),
    **{f"other-build-{name}": partial(against_other_build, work)
       for name, work in (PT_WORK | SAMPLE_WORK | OTHER_WORK).items()},
    "start": start_to_exit,
    "many-cpus": partial(crowded, "probes", "ptwrite", "--cpus 256 --threads 512"),
    "many-threads": partial(crowded, "probes", "ptwrite", "--threads 100000"),
    "many-threads-samples": partial(crowded, "samples", "script", "--threads 100000"),
    "many-mappings": partial(crowded, "samples", "script", "--mappings 100000"),
    "memory-probes-file": partial(memory, "probes", ""),
    "memory-probes-pipe": partial(memory, "probes", "--pipe"),
    "memory-samples-file": partial(memory, "samples", ""),
    "memory-samples-pipe": partial(memory, "samples", "--pipe"),
    "memory-no-rounds": partial(memory, "samples", "--no-rounds"),
}
