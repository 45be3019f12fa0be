"""Runs each benchmark beside its peer, on two CPUs, and says whether it met its goal.

A ratio is the peer's median wall time over ptdump's. The exit status is 1 if a command failed.
"""

import argparse
import os
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Iterator

from .inputs import Inputs, Unavailable
from .measure import Failed
from .rows import Result, Row

ROWS: dict[str, Row] = {
    name: row for path in sorted(Path(__file__).parent.glob("*rows.py"))
    for name, row in import_module(f".{path.stem}", __package__).ROWS.items()}


def selects(word: str, name: str) -> bool:
    return name == word or name.startswith(word + "-")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__,
                                     epilog="rows: " + ", ".join(ROWS))
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help="a row, or the first words of several (default: all)")
    parser.add_argument("--scale", type=float, default=1,
                        help="of the inputs' sizes; the goals are meant for 1")
    parser.add_argument("--runs", type=int, default=5,
                        help="turns of each command, fewer if it is slow")
    arguments = parser.parse_args()
    for word in arguments.rows:
        if not any(selects(word, name) for name in ROWS):
            parser.error(f"there is no row {word}")
    if arguments.scale <= 0 or arguments.runs <= 0:
        parser.error("--scale and --runs must be positive")
    return arguments


def results_of(row: Row, inputs: Inputs, runs: int) -> Iterator[Result]:
    try:
        yield from row(inputs, runs)
    except Failed as failure:
        yield Result("failed", str(failure))
    except Unavailable as reason:
        yield Result("skipped", str(reason))


def main() -> int:
    arguments = parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    inputs = Inputs(arguments.scale)
    verdicts: Counter[str] = Counter()
    for name, row in ROWS.items():
        if arguments.rows and not any(selects(word, name) for word in arguments.rows):
            continue
        for result in results_of(row, inputs, arguments.runs):
            print(f"{name + ' ' + result.part:28} {result.verdict:7} {result.text}", flush=True)
            verdicts[result.verdict] += 1
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    return int("failed" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
