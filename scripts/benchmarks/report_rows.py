"""Reports, folded stacks and flame graphs of real programs, by CPU time on one worker."""

import shlex
import shutil
from functools import partial
from pathlib import Path
from typing import Iterator

from .inputs import Inputs, Unavailable
from .measure import Command, cpu_time, time_and_megabytes
from .rows import Result, Row, Work, judged, on_one_core, ptdump, race, real

PROGRAMS = ["build", "service", "sched"]
WITHOUT_CHILDREN = "report --stdio --no-children -g none"
MEGABYTES_MAX = 200


def memory(inputs: Inputs, runs: int) -> Iterator[Result]:
    for name in PROGRAMS:
        _, size = time_and_megabytes(ptdump(inputs, "report --jobs 1", inputs.real(name)), None)
        yield judged(size < MEGABYTES_MAX, f"{size:6.0f} MB; goal {MEGABYTES_MAX} MB", name)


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
    **{f"report-self-{name}": partial(on_one_core, Work(real(name), WITHOUT_CHILDREN),
                                      f"perf {WITHOUT_CHILDREN}", 8)
       for name in [*PROGRAMS, "syscalls"]},
    **{f"report-children-{name}": partial(on_one_core, Work(real(name), "report --stdio"),
                                          "perf report --stdio", 50) for name in PROGRAMS},
    "report-memory": memory,
    "folded": partial(on_one_core, Work(real("service"), "export --to folded"),
                      f"perf {WITHOUT_CHILDREN}", 4),
    "flamegraph": flame_graph,
}
