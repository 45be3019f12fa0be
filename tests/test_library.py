"""A program gets from the library what the command shows."""

import json

import pytest

from builder import Recording
from support import BUILD, TESTDATA, jsonl, ptdump, run
from values_support import EDGES, OTHERS, edge_recording

X86, SYNTHETIC, STACKS = TESTDATA / "recorded/x86_64", TESTDATA / "synthetic", TESTDATA / "stacks"


def as_json(value):
    """From print_values' spelling of text."""
    if isinstance(value, dict):
        return {key: as_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_json(element) for element in value]
    if isinstance(value, str) and value.startswith("text:"):
        return bytes.fromhex(value.removeprefix("text:")).decode(errors="replace")
    return value


def missing(shown, got, path=""):
    """The places where `got` lacks what `shown` has."""
    if isinstance(shown, dict) and isinstance(got, dict):
        return [place for key in shown for place in missing(shown[key], got.get(key),
                                                            f"{path}.{key}")]
    if isinstance(shown, list) and isinstance(got, list) and len(shown) == len(got):
        return [place for pair in zip(shown, got) for place in missing(*pair, f"{path}[]")]
    return [] if shown == got or shown == {} else [(path, shown, got)]


def with_whole_xmm(values):
    registers = values.get("iregs", {})
    for name in [name.removesuffix("_lo") for name in registers if name.endswith("_lo")]:
        registers[name] = hex(int(registers[f"{name}_hi"], 16) << 64 |
                              int(registers[f"{name}_lo"], 16))
    return values


@pytest.mark.parametrize("path, itrace", [
    (STACKS / "cxx-gcc/perf.data", ""),
    (STACKS / "deep/perf.data", ""),
    *((path, "") for path in sorted(X86.glob("*.data")) if path.is_file()
      and "killed" not in path.name),
    (SYNTHETIC / "pebs-multi/perf.data", ""),
    (SYNTHETIC / "ptw-hard/perf.data", ""),
    (SYNTHETIC / "flow-stub/perf.data", "bpwe"),
], ids=lambda value: "/".join(value.parts[-2:]) if hasattr(value, "parts") else value)
def test_values_are_those_of_json_lines(path, itrace):
    symfs, probes = path.parent / "symfs", path.parent / "tracefs"
    probes = probes if probes.exists() else ""
    shown = jsonl("script", "--srcline", "--symfs", symfs, path,
                  *[f"--itrace={itrace}"] * bool(itrace), *["--probes", probes] * bool(probes))
    lines = run(BUILD / "tests/print_values", path, symfs, itrace, probes).stdout.splitlines()
    rows = sorted(map(json.loads, lines), key=lambda row: row[0])
    assert len({order for order, _, _ in rows}) == len(shown)
    for event, (_, listed, looked_up) in zip(shown, rows):
        assert listed == looked_up
        assert missing(event, with_whole_xmm(as_json(listed))) == []


def test_values_by_the_other_names_of_where(tmp_path):
    names = ["list[1]", "fields.list[0]", "fields.pid", "common_flags", "common_pid",
             "list[2]", "list[", "byte[0]", "common_nope"]
    path = edge_recording(tmp_path / "perf.data")
    lines = run(BUILD / "tests/print_values", path, "", "", "", *names).stdout.splitlines()
    found = [{name: looked_up[name] for name in names if name in looked_up}
             for _, _, looked_up in sorted(map(json.loads, lines), key=lambda row: row[0])]
    assert found == [
        *({"list[1]": row[-1][1], "fields.list[0]": row[-1][0], "fields.pid": row[2],
           "common_flags": 4, "common_pid": 100} for row in EDGES),
        *({"common_flags": 0, "common_pid": 100} for _ in OTHERS), {}]


def hot_stacks(path, symfs):
    return run(BUILD / "tests/hot_stacks", path, symfs).stdout


@pytest.mark.parametrize("folder", [STACKS / "cxx-gcc", STACKS / "rust", STACKS / "kernel",
                                    STACKS / "jit", SYNTHETIC / "pebs-multi"],
                         ids=lambda folder: folder.name)
def test_hot_stacks_prints_the_folded_stacks(folder):
    path, symfs = folder / "perf.data", folder / "symfs"
    folded = ptdump("export", "--to", "folded", "--symfs", symfs, path).stdout
    assert folded and hot_stacks(path, symfs) == folded


def test_hot_stacks_weighs_names_and_chooses_as_export_does(tmp_path):
    rec = Recording()
    fields = "identifier ip tid time period"
    _, core, atom, other = (rec.event(name, fields) for name in (
        "unused", "cpu_core/cycles/", "cpu_atom/cycles/", "instructions"))
    rec.comm("a;b\x1b", pid=7, tid=7)
    rec.mmap("/lib/absent.so", 0x1000, 0x1000, pid=7, tid=7)
    for event, ip, period in ((other, 0x1000, 5), (core, 0x1000, 30), (atom, 0x1008, 4),
                              (core, 0x9000, 1)):
        rec.sample(event, ip=ip, period=period, pid=7, tid=7)
    path = rec.write(tmp_path / "perf.data")
    wanted = "a:b\\x1b;[absent.so] 34\na:b\\x1b;[unknown] 1\n"
    assert hot_stacks(path, tmp_path) == wanted
    assert ptdump("export", "--to", "folded", "--symfs", tmp_path, path).stdout == wanted
