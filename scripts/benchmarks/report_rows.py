"""Reports, folded stacks and flame graphs of real programs, by CPU time on one worker."""

import shlex
import shutil
from functools import partial
from pathlib import Path
from typing import Iterator

from .inputs import Inputs, Unavailable
from .measure import Command, cpu_time, median_times, time_and_megabytes
from .rows import Result, Row, judged, ptdump, race

PROGRAMS = ["build", "service", "sched"]
WITHOUT_CHILDREN = "report --stdio --no-children -g none"
MEGABYTES_MAX = 200
MANY_WORKERS_COST_MAX = 1.4


def against_perf(ours: str, perfs: str, goal: float, names: list[str], inputs: Inputs,
                 runs: int) -> Iterator[Result]:
    for name in names:
        source = inputs.real(name)
        result = race(ptdump(inputs, f"{ours} --jobs 1", source),
                      ["perf", *perfs.split(), "-i", source], f"perf {perfs}", goal, runs, cpu_time)
        result.part = name
        yield result


def memory(inputs: Inputs, runs: int) -> Iterator[Result]:
    for name in PROGRAMS:
        _, size = time_and_megabytes(ptdump(inputs, "report --jobs 1", inputs.real(name)), None)
        yield judged(size < MEGABYTES_MAX, f"{size:6.0f} MB; goal {MEGABYTES_MAX} MB", name)


def many_workers(inputs: Inputs, runs: int) -> Iterator[Result]:
    """Each worker has rows and caches of its own, which must not multiply the work."""
    for arguments, source in [("report", inputs.real("build")),
                              ("export --to folded", inputs.real("service")),
                              ("report --sort tid --histogram arg1", inputs.probes())]:
        one, many = median_times([ptdump(inputs, f"{arguments} --jobs {jobs}", source)
                                  for jobs in (1, 16)], runs, cpu_time)
        yield judged(many / one <= MANY_WORKERS_COST_MAX,
                     f"{many / one:6.2f}x  {many:.3f} s of CPU with 16 workers against {one:.3f} s "
                     f"with one; goal {MANY_WORKERS_COST_MAX}x", source.stem)


def flame_graph_pipeline(source: Path) -> tuple[str, Command]:
    """Debian has flamegraph.pl in libdevel-nytprof-perl, and perf has a script that folds."""
    script = f"perf script -i {shlex.quote(str(source))}"
    debians = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
    if shutil.which("inferno-flamegraph"):
        name, line = "inferno", f"{script} | inferno-collapse-perf | inferno-flamegraph"
    elif shutil.which("stackcollapse-perf.pl"):
        name, line = "flamegraph.pl", f"{script} | stackcollapse-perf.pl | flamegraph.pl"
    elif debians.exists():
        name = "stackcollapse.py and flamegraph.pl"
        line = f"{script} -s /usr/lib/perf-core/scripts/python/stackcollapse.py | perl {debians}"
    else:
        raise Unavailable("install inferno, FlameGraph or libdevel-nytprof-perl")
    return f"perf script with {name}", ["bash", "-o", "pipefail", "-c", line]


def flame_graph(inputs: Inputs, runs: int) -> Iterator[Result]:
    source = inputs.real("service")
    name, peer = flame_graph_pipeline(source)
    yield race(ptdump(inputs, "export --to flamegraph --jobs 1", source), peer, name, 1, runs,
               cpu_time)


ROWS: dict[str, Row] = {
    "report-self": partial(against_perf, WITHOUT_CHILDREN, WITHOUT_CHILDREN, 8,
                           [*PROGRAMS, "syscalls"]),
    "report-children": partial(against_perf, "report --stdio", "report --stdio", 50, PROGRAMS),
    "report-memory": memory,
    "report-workers": many_workers,
    "folded": partial(against_perf, "export --to folded", WITHOUT_CHILDREN, 4, ["service"]),
    "flamegraph": flame_graph,
}
