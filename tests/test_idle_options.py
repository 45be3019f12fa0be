"""An option that can do nothing in a run says so, and changes neither its output nor its status."""

import pytest

from support import TESTDATA, ptdump

INPUTS = {
    "SAMPLES": "orders/before.data --symfs orders/symfs",
    "CALLS": "recorded/x86_64/uprobe-recursion.data",
    "TRACE": "synthetic/flow-pebs/perf.data --symfs synthetic/flow-pebs/symfs",
    "DEMO": "-x recorded/x86_64/demo",
}


def run_line(line, **options):
    words = " ".join(INPUTS.get(word, word) for word in line.split()).split()
    return ptdump(*words, cwd=TESTDATA, binary=True, **options)


def notes_on(option, result):
    name = option.split()[0].split("=")[0]
    return [line for line in result.stderr.splitlines() if name in line.split()[1].split("/")]


@pytest.mark.parametrize("line, option", [
    ("script SAMPLES --format jsonl", "-F comm,ip"),
    ("script SAMPLES --format jsonl", "-F -period"),
    ("script SAMPLES --format csv", "-F +srcline"),
    ("script SAMPLES --format parquet", "-F +pid"),
    ("script SAMPLES --format csv", "--srcline"),
    ("script SAMPLES --format parquet", "--srcline"),
    ("script SAMPLES --format csv", "--max-stack 1"),
    ("script SAMPLES", "--full-source-path"),
    ("script SAMPLES", "--max-blocks 2"),
    ("script SAMPLES", "-I"),
    ("script SAMPLES", "--itrace=b"),
    ("script SAMPLES", "--words"),
    ("script TRACE", "--graph-function run"),
    ("script TRACE --no-itrace", "--engine libipt"),
    ("report SAMPLES --format csv", "-q"),
    ("report SAMPLES --callers main", "--no-children"),
    ("report SAMPLES", "--fetch %ip"),
    ("report SAMPLES", "--itrace=i"),
    ("calls CALLS --summary --format csv", "--histogram"),
    ("calls CALLS --summary", "--fetch %ip"),
    ("export CALLS --to folded", "--max-stack 1"),
    ("export CALLS --to trace-json", "--max-stack 1"),
    ("export SAMPLES --to folded", "--min-duration 1s"),
    ("export SAMPLES --to trace-json", "--min-duration 1s"),
    ("inject orders/before.data", "--symfs orders/symfs"),
    ("inject orders/before.data", "--words"),
    ("inject SAMPLES --convert-callchain", "--kallsyms /dev/null"),
    ("dump --raw /dev/null", "--hex"),
    ("probe DEMO -F", "--source recorded"),
    ("probe DEMO -D work", "--arch arm64"),
    ("probe DEMO -D work", "--no-demangle"),
    ("probe DEMO -D work", "--tracefs synthetic/ptw-basic/tracefs"),
])
def test_an_idle_option_is_warned_of_once(line, option):
    plain, result = run_line(line), run_line(f"{line} {option}")
    assert result.stdout == plain.stdout
    assert len(notes_on(option, result)) == 1 and not notes_on(option, plain)


@pytest.mark.parametrize("line, option", [
    ("script SAMPLES", "-F comm,ip"),
    ("script SAMPLES --format jsonl", "-F +srcline"),
    ("script SAMPLES --format jsonl", "--srcline"),
    ("script SAMPLES --format parquet", "--max-stack 1"),
    ("script SAMPLES -F +srcline", "--full-source-path"),
    ("script TRACE --itrace=b --format jsonl", "-F +callindent"),
    ("script TRACE --itrace=b", "--graph-function run"),
    ("script TRACE", "--call-trace"),
    ("report SAMPLES", "--no-children"),
    ("calls CALLS --summary --format jsonl", "--histogram"),
    ("calls CALLS", "--fetch %ip"),
    ("export SAMPLES --to folded", "--max-stack 1"),
    ("export CALLS --to folded", "--min-duration 1s"),
    ("export CALLS --to trace-json", "--min-duration 1s"),
    ("probe DEMO -L work", "--source recorded"),
])
def test_an_option_that_works_is_not(line, option):
    result = run_line(f"{line} {option}")
    assert result.stdout != run_line(line, status=None).stdout and not notes_on(option, result)


def test_a_filter_on_cpus_that_were_not_recorded():
    """orders/record.sh samples no CPUs with its clock, and perf does with every tracepoint."""
    assert notes_on("--cpu", run_line("script SAMPLES --cpu 0"))
    assert not notes_on("--cpu", run_line("script orders/probes.data --cpu 0"))
    assert not notes_on("--cpu", run_line("script TRACE --cpu 0"))


def test_a_trace_in_a_stream_is_found():
    stream = (TESTDATA / "synthetic/ptw-pipe/perf.data").read_bytes()
    assert not notes_on("--words", run_line("script - --words", stdin=stream))


@pytest.mark.parametrize("line, option", [
    ("script SAMPLES --format jsonl", "--header-only"),
    ("script SAMPLES --format csv", "--deltatime"),
    ("export SAMPLES --to folded", "--key tid"),
    ("export SAMPLES", "--off-cpu"),
    ("inject SAMPLES", "--strip"),
])
def test_an_idle_option_that_is_refused(line, option):
    result = run_line(f"{line} {option}", status=2)
    assert not result.stdout and notes_on(option, result) == result.stderr.splitlines()
