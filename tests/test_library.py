"""A program gets from the library what the command shows."""

import json

import pytest

from support import BUILD, TESTDATA, jsonl, run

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
