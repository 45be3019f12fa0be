#!/usr/bin/env python3
"""Turns recordings into one Parquet data set on Spark's executors, and queries it.

Each executor needs ptdump, and sees the recordings and the output under the same paths.
"""

import argparse
import json
import shlex
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from pyspark.sql import SparkSession, Window, functions  # type: ignore

STATUS_DAMAGED = 3  # all that could be recovered was written
PERCENTILES = (50, 90, 99)


class Task(NamedTuple):
    command: list[str]
    output: Path


def plan(args: argparse.Namespace) -> list[Task]:
    """A file for each slice, in a folder that Spark reads as the column `recording`."""
    return [
        Task([args.ptdump, "script", "--format", "parquet", "--jobs", "1",
              "--slice", f"{part}/{args.slices}", *shlex.split(args.options),
              "-i", str(recording.resolve())],
             args.output.resolve() / f"recording={number}" / f"part-{part:05}.parquet")
        for number, recording in enumerate(args.recordings)
        for part in range(1, args.slices + 1)]


def convert(task: Task) -> None:
    """ptdump gives a file its name only once it is whole, so Spark may retry a task."""
    task.output.parent.mkdir(parents=True, exist_ok=True)
    status = subprocess.run([*task.command, "-o", task.output]).returncode
    if status not in (0, STATUS_DAMAGED):
        raise RuntimeError(f"status {status} from {shlex.join(task.command)}")


def hottest_stacks(events: Any, count: int) -> list[dict[str, Any]]:
    """Events are kept apart, as their periods count different things."""
    heaviest_first = Window.partitionBy("event").orderBy(functions.desc("weight"), "stack")
    stacks = (events.where("stack IS NOT NULL").groupBy("event", "stack")
              .agg(functions.count("*").alias("samples"), functions.sum("period").alias("weight"))
              .withColumn("rank", functions.row_number().over(heaviest_first)))
    return [{"kind": "stack", "event": row.event, "samples": row.samples,
             "weight": int(row.weight), "stack": row.stack}
            for row in stacks.where(stacks["rank"] <= count).orderBy("event", "rank").collect()]


def percentiles(events: Any, event: str, field: str) -> dict[str, Any]:
    """By nearest rank, from counts: Spark's own percentiles are doubles, and so round a u64."""
    counts = (events.where(events["event"] == event).select(events[field].alias("value"))
              .dropna().groupBy("value").count().cache())
    total = counts.agg(functions.sum("count")).first()[0] or 0
    ranked = counts.withColumn("rank", functions.sum("count").over(Window.orderBy("value")))
    found = ranked.agg(*(
        functions.min(functions.when(100 * ranked["rank"] >= percent * total, ranked["value"]))
        for percent in PERCENTILES)).first()
    return {"kind": "percentiles", "event": event, "field": field, "count": total,
            **{f"p{percent}": None if value is None else int(value)
               for percent, value in zip(PERCENTILES, found)}}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--output", required=True, type=Path, help="a new folder")
    parser.add_argument("--slices", type=int, default=4, help="tasks for each recording")
    parser.add_argument("--ptdump", default="ptdump", help="its path on the executors")
    parser.add_argument("--options", default="", help="for ptdump, as --options='--probes FILE'")
    parser.add_argument("--stacks", type=int, default=10, help="how many to show for each event")
    parser.add_argument("--percentiles", nargs=2, metavar=("EVENT", "FIELD"), action="append",
                        default=[], help="of an integer field")
    args = parser.parse_args()
    if args.slices < 1:
        parser.error("--slices must be at least 1")
    if args.output.exists():
        parser.error(f"{args.output} exists, and its files would be counted too")
    return args


def main() -> None:
    args = parse_arguments()
    spark = SparkSession.builder.appName("ptdump").getOrCreate()
    tasks = plan(args)
    spark.sparkContext.parallelize(tasks, len(tasks)).foreach(convert)

    # The slices of one recording share a schema, but recordings differ in their fields.
    events = spark.read.option("mergeSchema", True).parquet(args.output.resolve().as_uri())
    for result in [*hottest_stacks(events, args.stacks),
                   *(percentiles(events, event, field) for event, field in args.percentiles)]:
        print(json.dumps(result))
    spark.stop()


if __name__ == "__main__":
    main()
