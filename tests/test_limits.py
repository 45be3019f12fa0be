"""Refusals of docs/limits.md, and what they leave. test_reader.py has those of a recording."""

import csv
import json
import os

import pytest

from builder import PtRecording, Recording, pt, tracepoint_format, tracing_data
from calls_support import Probes, phase
from parquet_support import sql
from probe_support import compile_c, needs_x86_64
from report_support import Profile
from support import ptdump

MIB = 1 << 20
DEPTH_MAX = 65536


@pytest.fixture
def earlier(tmp_path):
    """A file for -o, with an earlier result in it."""
    (tmp_path / "result").write_text("earlier")
    return tmp_path / "result"


@pytest.fixture
def tiny(tmp_path):
    rec = Probes()
    rec.enter()
    rec.leave()
    return rec.write(tmp_path / "tiny.data")


def sparse(path, size):
    path.touch()
    os.truncate(path, size)
    return path


def test_too_many_ids_for_a_pipe_leave_the_earlier_file(earlier):
    rec = Recording(cpus=8192)
    rec.event()
    rec.sample()
    result = ptdump("inject", "--container=pipe", "-", "-o", earlier, stdin=rec.to_bytes(),
                    status=1)
    assert "8192 ids" in result.stderr and earlier.read_text() == "earlier"


@pytest.mark.parametrize("tracepoints, kinds_of_hit, message", [
    (0, 65535, "more events than the limit of 65536"), (65535, 1, "tracepoint ids")])
def test_too_many_kinds_of_hit_leave_the_earlier_file(tracepoints, kinds_of_hit, message, earlier):
    rec = PtRecording()
    rec.feature("TRACING_DATA", tracing_data({"many": [
        tracepoint_format(f"e{i}", i + 1, [], '""') for i in range(tracepoints)]}))
    rec.start(time=10)
    rec.trace(pt.psb_plus(tsc=20), *(pt.hit(i, 1) for i in range(kinds_of_hit)), time=30)
    result = ptdump("inject", "--itrace=w", "-", "-o", earlier, stdin=rec.to_bytes(), status=1)
    assert message in result.stderr and earlier.read_text() == "earlier"


@pytest.fixture(scope="module")
def too_deep(tmp_path_factory):
    rec = Probes()
    rec.enter()
    rec.records[-1] *= DEPTH_MAX + 1
    return rec.write(tmp_path_factory.mktemp("deep") / "perf.data")


@pytest.mark.parametrize("command, count_calls", [
    ("calls --format jsonl", lambda path: len([*map(json.loads, path.read_text().splitlines())])),
    ("calls --format csv", lambda path: len([*csv.DictReader(path.read_text().splitlines())])),
    ("calls --format parquet",
     lambda path: sql(f"SELECT count(depth) AS n FROM read_parquet('{path}')")[0]["n"]),
    ("calls --summary --format jsonl", lambda path: json.loads(path.read_text())["count"]),
    ("export --to trace-json",
     lambda path: len(phase("X", json.loads(path.read_text())["traceEvents"]))),
])
def test_a_limit_leaves_a_whole_document_of_the_calls_so_far(command, count_calls, too_deep,
                                                             earlier):
    assert "calls deep" in ptdump(*command.split(), too_deep, "-o", earlier, status=1).stderr
    assert count_calls(earlier) == DEPTH_MAX


@pytest.mark.parametrize("command", ["report", "export --to folded", "export --to pprof"])
def test_weights_past_64_bits_leave_the_earlier_file(command, earlier):
    rec = Profile()
    for name in "ab":
        rec.stack([name], period=2**63)
    assert "64 bits" in ptdump(*command.split(), "-", "-o", earlier, stdin=rec.to_bytes(),
                               status=1).stderr
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize("command", ["script", "calls --pair wide:*,wide:*"])
def test_too_many_parquet_columns_leave_the_earlier_file(command, earlier):
    rec, formats = Recording(), []
    for number in range(1, 31):
        event = rec.event(f"wide:e{number}", "identifier ip tid time raw", type=2, config=number)
        formats.append(tracepoint_format(
            f"e{number}", number, [(f"u8 f{number}_{i}", 1) for i in range(1000)], '""'))
        rec.sample(event, raw=bytes(1008))
    rec.feature("TRACING_DATA", tracing_data({"wide": formats}))
    result = ptdump(*command.split(), "--format=parquet", "-", "-o", earlier, stdin=rec.to_bytes(),
                    status=1)
    assert "30000 columns" in result.stderr and earlier.read_text() == "earlier"


@pytest.mark.parametrize("words, most, message", [
    (lambda n: ["calls", *["--pair=f,f__return"] * n], 64, "at most 64 times"),
    (lambda n: ["calls", "--pair=f,f__return", "--key", ",".join(["tid"] * n)], 8, "at most 8"),
    (lambda n: ["script", "--where", "(" * n + "tid > 0" + ")" * n], 100, "more than 100 deep"),
    (lambda n: ["script", "--cpu", f"0,{n}"], 32767, "--cpu"),
    (lambda n: ["script", f"--itrace=g{n}"], 1024, "--itrace"),
    (lambda n: ["script", f"--itrace=l{n}"], 1024, "--itrace"),
], ids=["pair", "key", "where", "cpu", "chain", "branches"])
def test_the_limits_of_options(words, most, message, tiny):
    ptdump(*words(most), tiny)
    assert message in ptdump(*words(most + 1), tiny, status=2).stderr


def test_the_limit_on_sort_keys():
    names, rec = [f"f{i}" for i in range(17)], Recording()
    rec.event("wide:e", "identifier ip tid time period raw", type=2, config=1)
    rec.feature("TRACING_DATA", tracing_data({"wide": [
        tracepoint_format("e", 1, [(f"u8 {name}", 1) for name in names], '""')]}))
    rec.sample(raw=bytes(8) + bytes(range(17)))
    report = ptdump("report", "--sort", ",".join(names[:16]), "-", stdin=rec.to_bytes()).stdout
    assert report.split()[-16:] == [str(i) for i in range(16)]
    assert "at most 16 keys" in ptdump("report", "--sort", ",".join(names), "-",
                                       stdin=rec.to_bytes(), status=2).stderr


@pytest.mark.parametrize("arguments, most", [
    (lambda n: "+0(" * n + "%di" + ")" * n, 14),
    (lambda n: " %di" * n, 128),
    (lambda n: f"+0(%di):u8[{n}]", 64),
], ids=["dereferences", "arguments", "elements"])
def test_the_limits_of_a_probe_definition(arguments, most):
    def check(count, status):
        return ptdump("probe", "--arch=x86_64", "--check", f"p:g/e /no/a:0x10 {arguments(count)}",
                      status=status)
    check(most, 0)
    assert f" {most}" in check(most + 1, 2).stderr.splitlines()[0]


@needs_x86_64
def test_the_limit_on_sites_and_listed_functions(tmp_path):
    functions = "".join(f"void f{i}(void) {{}}\n" for i in range(1024))
    elf = compile_c(tmp_path, functions + "void fun(void) {}", "-O0", "-shared", "-nostdlib")
    assert len(ptdump("probe", "-x", elf, "-D", "f[0-9]*").stdout.splitlines()) == 1024
    for option in "-D", "-L":
        assert "more than 1024" in ptdump("probe", "-x", elf, option, "f*", status=2).stderr


@needs_x86_64
def test_too_large_a_source_file_is_listed_by_line_numbers(tmp_path):
    source = sparse(tmp_path / "large.c", 256 * MIB + 1)
    elf = compile_c(tmp_path, f'#line 1 "{source}"\nint main(void) {{ return 0; }}')
    result = ptdump("probe", "-x", elf, "-L", "main")
    assert f"limit of {256 * MIB} bytes; showing only the line numbers" in result.stderr


@pytest.mark.parametrize("option", ["--symbols=file://", "--probes="])
def test_the_limit_on_files_that_options_name(option, tiny, tmp_path):
    path = sparse(tmp_path / "list", 64 * MIB + 1)
    assert f"limit of {64 * MIB} bytes" in ptdump("script", f"{option}{path}", tiny,
                                                  status=1).stderr
