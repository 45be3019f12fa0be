"""Parquet, as pyarrow and DuckDB read it; and CSV in DuckDB."""

import csv
import io
import os
import pty
import random
import re
import struct
import subprocess
from collections import defaultdict

import pytest

from builder import Recording
from builder.synth import read_truth, synth
from builder.tracing import tracepoint_format, tracing_data
from parquet_support import evaluate, parquet, read_parquet, schema_of, sql
from support import PTDUMP, ROOT, TESTDATA, jsonl, of_kind, ptdump
from truth import by_thread, number
from values_support import EDGE_FIELDS, EDGES, FIRST_TIME, OTHERS, edge_recording

SYNTHETIC, X86, STACKS = TESTDATA / "synthetic", TESTDATA / "recorded/x86_64", TESTDATA / "stacks"
FLOW = [SYNTHETIC / "flow-stub/perf.data", "--symfs", SYNTHETIC / "flow-stub/symfs"]


def probes_of(name):
    return [SYNTHETIC / name / "perf.data", "--probes", SYNTHETIC / name / "tracefs"]


@pytest.fixture(name="out")
def output_path(tmp_path):
    return tmp_path / "out.parquet"


@pytest.fixture(scope="module", name="long")
def long_recording(tmp_path_factory):
    """Enough probe hits for several row groups."""
    folder = tmp_path_factory.mktemp("long")
    return [synth(folder, "probes", "--size", "16M"), "--probes", folder / "tracefs"]


def test_types_and_edge_values(tmp_path, out):
    rows = parquet(out, "script", edge_recording(tmp_path / "perf.data"))
    assert schema_of(out) == dict(
        kind="string", time="uint64", cpu="int64", pid="int64", tid="int64", comm="string",
        event="string", period="uint64", ip="uint64", sym="string", dso="string", addr="uint64",
        weight="uint64", hw_id="int64", small="int64", byte="int64", field_pid="int64",
        ret="int64", big="uint64", wide="decimal128(20, 0)", name="string",
        list="list<element: int64>", field_Stack="int64", id="int64", fields="string",
        stack="list<element: string>")
    columns = ["small", "byte", "field_pid", "ret", "big", "wide", "name", "list"]
    assert [tuple(row[name] for name in columns) for row in rows[:4]] == [
        (*values[:6], values[6].decode(errors="replace"), values[7]) for values in EDGES]
    assert [(row["wide"], int(row["name"]), row["field_Stack"], row["id"], row["big"])
            for row in rows[4:6]] == [(*values, None) for values in OTHERS]
    assert {name: value for name, value in rows[6].items() if value is not None} == dict(
        kind="sample", time=FIRST_TIME + 6000, cpu=0, pid=100, tid=100, comm="worker-1",
        event="cpu-clock", period=2**64 - 1, ip=0x2000)


def test_one_event_has_the_columns_of_csv(tmp_path, out):
    for options in (["script", edge_recording(tmp_path / "perf.data"), "--event", "t:edges"],
                    ["ptwrite", *probes_of("ptw-hard"), "--event", "srv:request"]):
        header, *lines = csv.reader(io.StringIO(ptdump(*options, "--format", "csv").stdout))
        assert len(parquet(out, *options)) == len(lines) > 0
        assert list(schema_of(out)) == header + ["stack"] * (options[0] == "script")


def test_casts_and_fetches(tmp_path, out):
    rows = parquet(out, "script", edge_recording(tmp_path / "perf.data"), "--event", "t:edges",
                   "--as", "wide=double", "--as", "byte={OFF,ON}", "--fetch", r"ret=\5:u8",
                   "--where", "small == -1 || small == -128")
    assert [(row["wide"], row["byte"], row["ret"], row["field_ret"]) for row in rows] == [
        (-0.0, "255", -1, 5), (struct.unpack("d", struct.pack("q", 2**53 + 1))[0], "ON", 0, 5)]


def same_value(cell, value):
    """JSON has hex as strings, and a column that mixes numbers with text has them as text."""
    if isinstance(value, list):
        return len(cell) == len(value) and all(map(same_value, cell, value))
    if isinstance(cell, bytes):
        return cell.hex() == value
    if isinstance(cell, str):
        return cell == str(value)
    return cell == (None if value is None else number(value))


def functions_of(callchain):
    return [place["sym"] for frame in callchain for place in [*frame.get("inlines", []), frame]]


@pytest.mark.parametrize("options", [
    ["ptwrite", *probes_of("ptw-hard")], ["ptwrite", *probes_of("ptw-timeless")],
    ["ptwrite", SYNTHETIC / "ptw-basic/perf.data"], ["script", *probes_of("ptw-basic"), "--words"],
    ["script", SYNTHETIC / "pebs-multi/perf.data", "--fetch", "di=%di:s32"],
    ["script", *FLOW, "--itrace=bpi300ig"], ["script", X86 / "uprobe-types.data"],
    ["script", X86 / "sched.data"], ["script", X86 / "callchain.data"],
    ["script", TESTDATA / "recorded/s390x/callchain.data"],
    *(["script", STACKS / "cxx-gcc/perf.data", "--symfs", STACKS / "cxx-gcc/symfs", *more]
      for more in ([], ["--no-inline", "--max-stack", "2"])),
], ids=lambda options: f"{options[0]}-{options[1].parent.name}-{options[1].stem}")
def test_rows_hold_what_json_shows(options, out):
    rows, events = parquet(out, *options), jsonl(*options)
    assert len(rows) == len(events) > 0
    for row, event in zip(rows, events):
        if event["kind"] == "branch":
            event.update(ip=event["from"] if event["from"] != "0x0" else None,
                         sym=event["from_sym"], dso=event["from_dso"],
                         flags=",".join(event["flags"]))
        if event["kind"] in ("lost", "error"):
            assert (event.get("reason") or event["message"]) in row["fields"]
        assert row.get("stack") == (functions_of(event["callchain"])
                                    if "callchain" in event else None)
        for name, value in event.pop("fields", {}).items():
            cell = row.get(f"field_{name}", row.get(name))
            assert same_value(cell, value) or f"{name}={value}" in row["fields"].split()
        for name in event.keys() & row.keys():
            assert same_value(row[name], event[name]), (name, row, event)


def test_many_hits_against_their_truth(long, out):
    ptdump("ptwrite", *long, "--format", "parquet", "-o", out)
    true = [hit for hit in of_kind("probe", read_truth(long[0].parent))
            if hit["event"] == "srv/request"]
    rows = sql(f"SELECT tid, fd, len, flags FROM '{out}' WHERE event = 'srv:request'")
    assert sql(f"SELECT count() n FROM '{out}'") == [
        {"n": evaluate(f"checked({str(out)!r}).num_rows")}]
    assert len(true) > 10_000
    assert by_thread(rows) == by_thread(
        {"tid": hit["tid"], **{name: hit["args"][name] for name in ("fd", "len", "flags")}}
        for hit in true)


def test_statistics_bound_each_row_group(long, out):
    ptdump("ptwrite", *long, "--format", "parquet", "-o", out)
    groups = evaluate(f"pq.read_metadata({str(out)!r}).to_dict()")["row_groups"]
    assert len(groups) > 2
    first = 0
    for group in groups:
        chunks = {chunk["path_in_schema"]: chunk for chunk in group["columns"]}
        for name in "time", "comm", "len", "e":
            true, = sql(f"SELECT min({name}) min, max({name}) max, count() - count({name}) "
                        f"null_count FROM (FROM '{out}' LIMIT {group['num_rows']} OFFSET {first})")
            assert {key: chunks[name]["statistics"][key] for key in true} == true
        assert {chunk["compression"] for chunk in chunks.values()} == {"ZSTD"}
        assert "RLE_DICTIONARY" in chunks["comm"]["encodings"]
        first += group["num_rows"]


def test_deltas_of_every_width_and_sparse_columns(tmp_path, out):
    rec, rng = Recording(), random.Random(1)
    rec.event(fields="identifier time addr")
    rare = rec.event("t:rare", "identifier time raw", type=2, config=1)
    rec.feature("TRACING_DATA", tracing_data({"t": [
        tracepoint_format("rare", 1, [("u64 n", 8), ("u64 n", 8)], '"rare"')]}))
    values = [rng.getrandbits(bits) for bits in range(65) for _ in range(130)]
    for value in values:
        rec.sample(addr=value)
    rec.records += rec.records[:1] * 70_000
    rec.sample(rare, time=2, raw=struct.pack("<QQQ", 1, 2**63, 6))
    ptdump("script", rec.write(tmp_path / "perf.data"), "--format", "parquet", "-o", out)
    expected = {"addr": [*values, *[0] * 70_000, None],
                "n": [None] * (len(values) + 70_000) + [2**63]}
    assert evaluate(f"checked({str(out)!r}).select(['addr', 'n']).to_pydict()") == expected
    assert sql(f"SELECT list(addr) addr, list(n) n FROM '{out}'") == [expected]


def test_slices_share_a_schema_even_when_empty(tmp_path, out):
    options = ["script", edge_recording(tmp_path / "perf.data"), "--where", "tid > 0"]
    whole, schema = parquet(out, *options), schema_of(out)
    parts = []
    for part in range(1, 10):
        parts.append(parquet(out, *options, "--slice", f"{part}/9"))
        assert schema_of(out) == schema
    assert [] in parts and sum(parts, []) == whole


def test_a_damaged_recording_gives_a_whole_file(out):
    events = jsonl("script", X86 / "killed.data", status=3)
    assert len(parquet(out, "script", X86 / "killed.data", status=3)) == len(events) > 0


def test_the_file_is_small_and_the_same_for_any_jobs(long):
    outputs = {ptdump("ptwrite", *long, "--format", "parquet", "--jobs", jobs, binary=True).stdout
               for jobs in (1, 5)}
    assert len(outputs) == 1
    data = outputs.pop()
    assert data[:4] == data[-4:] == b"PAR1" and 0 < struct.unpack("<I", data[-8:-4])[0] < len(data)
    assert 5 * len(data) < len(ptdump("ptwrite", *long, "--format", "jsonl", binary=True).stdout)


def test_not_to_a_terminal():
    controller, terminal = pty.openpty()
    result = subprocess.run([PTDUMP, "script", X86 / "sched.data", "--format", "parquet"],
                            stdout=terminal, stderr=subprocess.PIPE, text=True)
    os.close(terminal)
    os.close(controller)
    assert result.returncode == 2 and "-o FILE" in result.stderr


def test_a_stream_gives_the_same_rows(out):
    data = SYNTHETIC / "ptw-pipe/perf.data"
    rows = parquet(out, "ptwrite", data)
    out.write_bytes(ptdump("ptwrite", "-", "--format", "parquet", stdin=data.read_bytes(),
                           binary=True).stdout)
    assert rows and read_parquet(out) == rows


def test_the_query_in_the_manual(out):
    query, = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/parquet.md").read_text(), re.DOTALL)
    ptdump("ptwrite", *probes_of("ptw-basic"), "--format", "parquet", "-o", out)
    lengths = defaultdict(list)
    for hit in of_kind("probe", read_truth(SYNTHETIC / "ptw-basic")):
        if hit["event"] == "srv/request":
            lengths[hit["args"]["fd"]].append(hit["args"]["len"])
    busiest = sorted(lengths, key=lambda fd: (-len(lengths[fd]), fd))[:5]
    assert sql(query.replace("hits.parquet", str(out))) == [
        dict(fd=fd, hits=len(lengths[fd]), longest=max(lengths[fd])) for fd in busiest]


def test_the_documented_query_reads_csv_exactly(tmp_path):
    """The large values come late, past the rows from which DuckDB guesses by default."""
    *_, query = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/json.md").read_text(), re.DOTALL)
    rec = Recording()
    event = rec.event("t:edges", "identifier ip tid time raw", type=2, config=1)
    fields = [(name.replace("big", "len"), size) for name, size in EDGE_FIELDS[:5]]
    rec.feature("TRACING_DATA", tracing_data({"t": [tracepoint_format("edges", 1, fields, '""')]}))
    values = [1, 2**64 - 1, 2**63 + 1, 2**53 + 1]
    for value in values:
        rec.sample(event, ip=value, raw=struct.pack("<QQQ", 1, 0, value))
    rec.records[:1] *= 30_000
    table = tmp_path / "events.csv"
    ptdump("script", rec.write(tmp_path / "perf.data"), "--format", "csv", "-o", table)
    rows = sql(query.replace("events.csv", str(table)))
    assert [(row["ip"], row["len"]) for row in rows[-4:]] == [(value, value) for value in values]
