"""What was built against release 0.1, or stored by it, still works. See testdata/README.md."""

import re

import pytest

from support import BUILD, ROOT, TESTDATA, jsonl, of_kind, ptdump, run, sanitizers
from truth import load_truth

RELEASE = TESTDATA / "release-0.1"
PROBES = TESTDATA / "synthetic/ptw-basic"


def true_hits():
    return of_kind("probe", load_truth(PROBES / "truth.jsonl"))


def built_with_old_headers(source, folder):
    run("cc", "-Wall", "-Werror", f"-I{RELEASE}/include", *sanitizers(), source, f"-L{BUILD}",
        "-lptdump", f"-Wl,-rpath,{BUILD}", "-o", folder / "program")
    return folder / "program"


def test_symbols_keep_their_version():
    table = run("nm", "-D", "--defined-only", BUILD / "libptdump.so").stdout
    assert sorted(re.findall(r"ptd_\w+@@PTDUMP_0\.1$", table, re.MULTILINE)) == sorted(
        (RELEASE / "symbols.txt").read_text().split())


def test_constants_and_members_keep_their_values(tmp_path):
    headers = re.sub(r"/\*.*?\*/", "", "".join(
        path.read_text() for path in RELEASE.glob("include/ptdump/*.h")), flags=re.DOTALL)
    values = sorted(set(re.findall(r"\bPTD_[A-Z0-9_]+\b", headers)))
    for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", headers, re.MULTILINE | re.DOTALL):
        for member in re.findall(r"\(\*(\w+)\)\(.*?\);|(\w+);", body, re.DOTALL):
            values.append(f"offsetof(struct {name}, {''.join(member)})")
    source = tmp_path / "values.c"
    body = "".join(f'printf("%s %lld\\n", "{value}", (long long){value});' for value in values)
    source.write_text(f"#include <stdio.h>\n#include <ptdump/ptdump.h>\nint main() {{{body}}}\n")
    printed = []
    for folder in (RELEASE, ROOT):
        run("cc", f"-I{folder}/include", source, "-o", tmp_path / "values")
        printed.append(run(tmp_path / "values").stdout)
    assert len(values) > 150 and printed[0] == printed[1]


def test_an_old_event_consumer_runs(tmp_path):
    depths = [hit["args"]["depth"] for hit in true_hits() if hit["event"] == "queue/push"]
    program = built_with_old_headers(ROOT / "examples/sum_field.c", tmp_path)
    output = run(program, PROBES / "perf.data", "queue:push", "depth", PROBES / "tracefs").stdout
    assert output == f"{sum(depths)} in {len(depths)} events\n"


def test_an_old_tool_runs(tmp_path):
    stats = (TESTDATA / "recorded/x86_64/kprobe.stats.txt").read_text()
    program = built_with_old_headers(ROOT / "examples/count_records.c", tmp_path)
    output = run(program, TESTDATA / "recorded/x86_64/kprobe.data").stdout
    assert output == re.search(r"TOTAL events: +(\d+)", stats)[1] + " records\n"


@pytest.mark.parametrize("command, short, whole", [("export", "--n", "--ns"),
                                                   ("script", "--no", "--no-inline")])
def test_an_abbreviation_keeps_its_meaning(command, short, whole):
    recording = TESTDATA / "stacks/frames/perf.data"
    assert ptdump(command, short, recording).stdout == ptdump(command, whole, recording).stdout


def number(value):
    if isinstance(value, str):
        return int(value, 16) if value.startswith("0x") else ord(value)
    return value


@pytest.mark.parametrize("arguments", [
    ("ptwrite", PROBES / "perf.data", "--probes", RELEASE / "probes.txt"),
    ("ptwrite", RELEASE / "embedded-probes.data"),
    ("ptwrite", RELEASE / "big-endian-pipe.data"),
    ("script", RELEASE / "synthesized.data"),
], ids=["saved probes", "embedded probes", "big-endian pipe", "synthesized"])
def test_stored_files_are_read_whole(arguments):
    names = {hit["event"].replace("/", ":") for hit in true_hits()}
    got = [(row["tid"], row["event"], [number(value) for name, value in row["fields"].items()
                                       if not name.startswith("__probe")])
           for row in jsonl(*arguments) if row.get("event") in names]
    assert sorted(got) == sorted((hit["tid"], hit["event"].replace("/", ":"),
                                  list(hit["args"].values())) for hit in true_hits())
