"""Each allocation of each command fails in turn. A run says so, or gives the whole result."""

import re
import shutil

import pytest

from probe_support import compile_c
from support import BUILD, PTDUMP, TESTDATA, commands, ptdump, run, sanitizers

X86, SYNTHETIC, STACKS = TESTDATA / "recorded/x86_64", TESTDATA / "synthetic", TESTDATA / "stacks"
PROBES = [SYNTHETIC / "ptw-timeless/perf.data", "--probes", SYNTHETIC / "ptw-timeless/tracefs"]
FLOW = [SYNTHETIC / "flow-stub/perf.data", "--symfs", SYNTHETIC / "flow-stub/symfs"]
DUMPS = [STACKS / "signals/perf.data", "--symfs", STACKS / "signals/symfs"]
UPROBES = [X86 / "uprobe-args.data", "--symfs", X86 / "symfs"]
JIT = [STACKS / "jit/perf.data", "--symfs", STACKS / "jit/symfs"]
ORDERS = [TESTDATA / "orders/after.data", "--symfs", TESTDATA / "orders/symfs"]
WAITS = [TESTDATA / "orders/waits.data", *ORDERS[1:]]

RUNS = {
    "dump": [PROBES[0]],
    "dump --format jsonl": [UPROBES[0]],
    "info": [UPROBES[0]],
    "info --format jsonl": [PROBES[0]],
    "ptwrite": PROBES,
    "ptwrite --format csv --where tid>0": PROBES,
    "script": UPROBES,
    "script --srcline --format jsonl": DUMPS,
    "script --format csv": JIT,
    "script --itrace=bi100ig": FLOW,
    "script --call-trace --engine libipt": FLOW,
    "calls --format jsonl": UPROBES,
    "calls --summary": FLOW,
    "calls --pair *,* --key tid --format parquet": UPROBES,
    "export --to trace-json": UPROBES,
    "export --to folded": DUMPS,
    "export --to folded --min-duration 1ns": UPROBES,
    "export --to flamegraph": [*ORDERS, "--baseline", ORDERS[0]],
    "export --to pprof": ORDERS,
    "export --counter period": ORDERS,
    "export --counter prev_state": WAITS,
    "report --sort comm,srcline --stats time --histogram tid": ORDERS,
    "report --callees main --format jsonl": ORDERS,
    "report --off-cpu --sort prev_comm --stats cpu --format parquet": WAITS,
    "inject -z": [UPROBES[0]],
    "inject --byte-order big --tid 4102": [PROBES[0]],
    "inject --itrace=w --strip": PROBES,
    "probe --check": ["p:a/b /bin/true:0x10 x=+8(%di):u32 s=+0(%si):string"],
    "probe -F": ["-x", X86 / "demo"],
    "probe --save -": ["--tracefs", SYNTHETIC / "ptw-basic/tracefs"],
    "ptwrite --format parquet": PROBES,
    "script --format parquet --where srcline~*.c*": DUMPS,
    "inject --convert-callchain": DUMPS,
    "evlist": [UPROBES[0]],
    "buildid-list": [UPROBES[0]],
}


def callers(path):
    """Of the allocation that failed, for the report."""
    names = []
    for binary, place in re.findall(r"([^/\n]*)\((.*)\)", path.read_text()):
        if binary == PTDUMP.name:
            names.append(run("addr2line", "-fe", PTDUMP, place[1:]).stdout.split()[0])
        elif binary != "failing_malloc.so":
            names.append(f"{binary}:{place}")
    return " < ".join(names)


def test_every_command_is_tried():
    assert {words.split()[0] for words in RUNS} == set(commands())


def check_each_allocation(arguments, tmp_path, may_crash=False):
    """Returns the whole result."""
    if sanitizers():
        pytest.skip("the sanitizer has a malloc of its own")
    whole = ptdump(*arguments, binary=True).stdout
    ptdump(*arguments, env={"LD_PRELOAD": str(BUILD / "tests/failing_malloc.so"),
                            "FAILING_MALLOC_FOLDER": str(tmp_path)})
    faults, refusals = [], 0
    for path in tmp_path.glob("*.status"):
        status = int(path.read_text())
        said = path.with_suffix(".err").read_text(errors="replace")
        if status == 1 and "memory" in said:
            refusals += 1
        elif status < 0 and may_crash:
            pass
        elif status or path.with_suffix(".out").read_bytes() != whole:
            faults.append(f"status {status}: {said[-150:]}\n" + callers(path.with_suffix(".stack")))
        path.with_suffix(".out").unlink()
    assert not faults, "\n".join(sorted(set(faults)))
    assert whole and refusals
    return whole


@pytest.mark.parametrize("words", RUNS)
def test_a_failed_allocation_is_reported_or_harmless(words, tmp_path):
    arguments = [*words.split(), *RUNS[words]]
    if not words.startswith(("probe", "evlist", "buildid-list")):
        arguments += ["--jobs", 1]
    check_each_allocation(arguments, tmp_path)


@pytest.mark.parametrize("method", ["-gz=zlib", "-gz=zlib-gnu", "dwz"])
def test_probe_does_not_go_on_without_some_debug_information(method, tmp_path):
    """libdw itself can crash: see docs/limits.md."""
    if method == "dwz" and not shutil.which("dwz"):
        pytest.skip("dwz is not installed")
    source = "#include <stdio.h>\nint main(int count, char **v) { return putc(count, stdout); }"
    program = compile_c(tmp_path, source, "-g" if method == "dwz" else method)
    if method == "dwz":
        run("dwz", "-m", tmp_path / "shared", program, shutil.copy(program, tmp_path / "twin"))
    arguments = ["probe", "-x", program, "-V", "main"]
    assert b"int\tcount" in check_each_allocation(arguments, tmp_path, may_crash=True)
