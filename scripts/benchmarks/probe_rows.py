"""Finding what to probe in a large library, beside perf probe."""

import subprocess
from functools import partial
from pathlib import Path
from typing import Iterator

from .inputs import Inputs, Unavailable
from .measure import Command, cpu_time, median_times
from .rows import PTDUMP, Result, Row, judged

GOAL_SECONDS = 1
FUNCTION = "PyDict_SetItem"


def library() -> Path:
    """Debian's libpython3.11, whose DWARF is 20 MB once it is decompressed."""
    for path in Path("/usr/lib").glob("*/libpython3.11.so.1.0"):
        notes = subprocess.getoutput(f"readelf -n {path}")
        build_id = notes.partition("Build ID: ")[2].partition("\n")[0]
        if Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug").exists():
            return path
    raise Unavailable("install libpython3.11 and python3.11-dbg")


def listing(words: list[str], inputs: Inputs, runs: int) -> Iterator[Result]:
    with inputs.scratch() as scratch:
        # perf's -L fails without the source, so both commands get empty lines in its place.
        scratch.with_name("dictobject.c").write_text("\n" * 10_000)
        question: Command = ["probe", "-x", library(), "-s", scratch.parent, *words]
        ours, perfs = median_times([[PTDUMP, *question], ["perf", *question]], runs, cpu_time)
    yield judged(ours < GOAL_SECONDS, f"{perfs / ours:6.2f}x  {ours:.3f} s of CPU against "
                 f"{perfs:.3f} s for perf probe; goal {GOAL_SECONDS} s")


ROWS: dict[str, Row] = {
    "probe-functions": partial(listing, ["-F"]),
    "probe-variables": partial(listing, ["-V", FUNCTION]),
    "probe-lines": partial(listing, ["-L", FUNCTION]),
}
