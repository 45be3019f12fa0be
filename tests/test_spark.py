"""examples/spark, in local mode, against what one ptdump says."""

import json
import shutil
from collections import Counter

import pytest

from parquet_support import DATA_PYTHON, require_modules
from support import PTDUMP, ROOT, TESTDATA, jsonl, of_kind, run

PTW, CXX = TESTDATA / "synthetic/ptw-basic", TESTDATA / "stacks/cxx-gcc"
OPTIONS = ["--probes", PTW / "tracefs", "--symfs", CXX / "symfs", "--no-inline"]


@pytest.mark.skipif(shutil.which("java") is None, reason="Spark needs Java")
def test_spark_agrees_with_report(tmp_path):
    require_modules("pyspark")
    output = run(DATA_PYTHON, ROOT / "examples/spark/ptdump_spark.py", CXX / "perf.data",
                 PTW / "perf.data", "--output", tmp_path / "set", "--slices", 3, "--stacks", 1000,
                 "--ptdump", PTDUMP, "--options=" + " ".join(map(str, OPTIONS)),
                 "--percentiles", "srv:request", "len", cwd=tmp_path,
                 env={"PYSPARK_PYTHON": DATA_PYTHON, "SPARK_LOCAL_IP": "127.0.0.1",
                      "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false "
                      "--conf spark.sql.shuffle.partitions=2 pyspark-shell"}).stdout
    results = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert len(list(tmp_path.glob("set/*/*.parquet"))) == 6

    own, total = Counter(), Counter()
    for row in of_kind("stack", results):
        own[row["event"], row["stack"][0]] += row["weight"]
        total.update({(row["event"], name): row["weight"] for name in row["stack"]})
    entries = of_kind("entry", jsonl("report", CXX / "perf.data", *OPTIONS, "--sort", "sym"))
    assert len(entries) > 10
    assert {key: (own[key], total[key]) for key in total} == {
        (entry["event"], entry["keys"]["sym"]): (entry["self"], entry["total"])
        for entry in entries}

    spread, = of_kind("percentiles", results)
    entry, = of_kind("entry", jsonl("report", PTW / "perf.data", *OPTIONS, "--event",
                                    "srv:request", "--stats", "len"))
    for key in "count", "p50", "p90", "p99":
        assert spread[key] == entry["stats"][key]
