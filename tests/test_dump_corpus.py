"""Real and synthetic recordings against their reference counts, and against perf."""

import re

import pytest

from dump_support import assert_shows_all_that_perf_does, counts, manifest, records
from support import (CORPUS, RECORDED, SYNTHETIC, jsonl, needs_corpus, needs_perf, of_kind,
                     ptdump)

DAMAGED = ("sleep.compressed2.pipe", "unfinished", "extrabyte")
PRIVATE_NUMBERS = "quipper/perf.data.piped.host-3.2"


def short_name(path):
    return "/".join(path.parts[-2:])


def each_public_recording_with(column):
    return pytest.mark.parametrize("row", [pytest.param(row, id=row["file"])
                                           for row in manifest() if row[column] != "-"])


@needs_corpus
@each_public_recording_with("walk_records")
def test_public_recording_has_its_counts(row):
    path = CORPUS / "public" / row["file"]
    if row["file"] == PRIVATE_NUMBERS:
        assert ptdump(path, status=None).returncode in (0, 3)
        return
    status = 3 if any(word in row["file"] for word in DAMAGED) else 0
    listed = counts(records(path, status=status))
    assert sum(listed.values()) == int(row["walk_records"])
    assert listed["SAMPLE"] == int(row["walk_samples"])
    assert jsonl("info", path, status=status)[0]["records"] == listed
    assert ptdump(path, status=status).stdout.count("]: PERF_RECORD_") == sum(listed.values())


@needs_corpus
@each_public_recording_with("pt_packets")
def test_real_trace_has_perfs_packet_counts(row):
    raw = ["--raw"] * (row["walk_records"] == "-")
    text = ptdump(*raw, CORPUS / "public" / row["file"]).stdout
    names = re.findall(r"(?m)^\.  [0-9a-f]{8}: .{48} (\S+)", text)
    assert {f"{name}={names.count(name)}" for name in set(names)} == set(row["pt_packets"].split())


@pytest.mark.parametrize("stats", sorted(RECORDED.glob("*/*.stats.txt")), ids=short_name)
def test_recording_has_the_counts_that_its_own_perf_gave(stats):
    totals = re.split(r"\n\S.* stats:", stats.read_text().split("Aggregated stats:")[1])[0]
    expected = {name: int(count) for name, count in re.findall(r"(\w+) events: +(\d+)", totals)
                if name != "TOTAL" and int(count)}
    path = stats.with_name(stats.name.replace(".stats.txt", ".data"))
    assert counts(records(path)) == expected
    assert jsonl("info", path)[0]["records"] == expected


@pytest.mark.parametrize("name, samples", [("killed", 368), ("killed-tracepoint", 200)])
def test_killed_recording_gives_every_record(name, samples):
    path = RECORDED / f"x86_64/{name}.data"
    result = ptdump(path, status=3)
    assert result.stdout.count("PERF_RECORD_SAMPLE") == samples
    assert f"offset {path.stat().st_size:#x}" in result.stderr and "unfinished" in result.stderr


def test_directory_names_the_file_of_each_record():
    path = RECORDED / "x86_64/threads-z.data"
    listed = records(path)
    assert {record["file"] for record in listed} == {"data", "data.0", "data.1"}
    for record in listed:
        if record["type"] == "SAMPLE":
            assert record["compressed"] and record["file"] == f"data.{record['fields']['cpu']}"
    assert f"# {path}/data.1\n" in ptdump(path).stdout


def test_big_endian_mappings_have_their_permissions():
    """perf on a little-endian machine shows these as ---p."""
    ours = ptdump(RECORDED / "s390x/faults.data").stdout
    expected = re.findall("PERF_RECORD_MMAP2.*", (RECORDED / "s390x/faults.script.txt").read_text())
    assert sorted(re.findall("PERF_RECORD_MMAP2.*", ours)) == sorted(expected)


@needs_perf
@pytest.mark.parametrize("path", [*sorted(RECORDED.glob("arm64/*.data")),
                                  *sorted(SYNTHETIC.glob("*/perf.data"))], ids=short_name)
def test_text_is_perfs(path):
    assert_shows_all_that_perf_does(path)


@needs_corpus
@needs_perf
@pytest.mark.parametrize("name", """branch-4.14 callgraph-3.8 ctx_switch_namespaces-4.14 i686-3.4
    group_desc-4.14 lost_samples-4.4 weight_struct branch_stack_hw_index""".split())
def test_text_of_real_hardware_is_perfs(name):
    assert_shows_all_that_perf_does(CORPUS / f"public/quipper/perf.data.{name}")


@pytest.mark.parametrize("path", [RECORDED / "x86_64/pipe-z.data",
                                  SYNTHETIC / "flow-stub/perf.data",
                                  SYNTHETIC / "pebs-multi/perf.data"], ids=short_name)
@pytest.mark.parametrize("style", ["--hex", "--format=jsonl", "--format=csv"])
def test_output_is_the_same_for_any_workers_and_cpu(path, style):
    expected = ptdump(style, "--jobs", 1, path, env={"PTDUMP_SIMD": "scalar"}).stdout
    for jobs in (2, 7):
        assert ptdump(style, "--jobs", jobs, path).stdout == expected


@pytest.mark.parametrize("path", [RECORDED / "s390x/syscalls-pipe.data",
                                  RECORDED / "s390x/callchain-z.data",
                                  RECORDED / "x86_64/pipe-z.data",
                                  SYNTHETIC / "ptw-pipe/perf.data",
                                  SYNTHETIC / "ptw-basic/perf.data"], ids=short_name)
def test_standard_input_reads_like_a_file(path):
    expected = jsonl(path)
    assert of_kind("record", expected) and jsonl("-", stdin=path.read_bytes()) == expected
