"""--as shows the integers that probes record as floats and as the names of enums."""

import csv
import math
import struct

import pytest

from probe_support import marked_program, needs_x86_64
from support import RECORDED, SYNTHETIC, jsonl, of_kind, ptdump

FOLDER = SYNTHETIC / "ptw-basic"
HITS = ("--probes", FOLDER / "tracefs", FOLDER / "perf.data")
REQUESTS = ("ptwrite", *HITS, "--event", "srv:request")

# The program calls work(3 + i, ..., -5 - i, ...): see demo.c.
UPROBES = ("script", RECORDED / "s390x/uprobe.data")


def values(command, name, *options):
    return [row["fields"][name] for row in jsonl(*command, *options)
            if name in row.get("fields", {})]


def as_float(text, code):
    size = struct.calcsize(code)
    return struct.unpack(code, int(text, 16).to_bytes(8, "little")[:size])[0]


@pytest.mark.parametrize("type, code", [("double", "<d"), ("float", "<f")])
def test_floats_keep_every_bit(type, code):
    command = ("ptwrite", *HITS, "--event", "queue:push")
    expected = [as_float(text, code) for text in values(command, "item")]
    found = [float(value) for value in values(command, "item", "--as", f"item={type}")]
    assert expected and len(found) == len(expected)
    for ours, right in zip(found, expected):
        assert struct.pack(code, ours) == struct.pack(code, right) or math.isnan(right)


def test_every_format_has_the_names():
    numbers = values(REQUESTS, "fd")
    names = {numbers[0]: "FIRST", numbers[0] + 1: "NEXT"}
    cast = ("--as", f"fd={{FIRST={numbers[0]},NEXT}}")
    expected = [names.get(number, number) for number in numbers]
    assert values(REQUESTS, "fd", *cast) == expected
    table = csv.DictReader(ptdump(*REQUESTS, *cast, "--format", "csv").stdout.splitlines())
    assert [row["fd"] for row in table if row["fd"]] == [str(value) for value in expected]
    for command in (REQUESTS, ("script", *REQUESTS[1:])):
        text = ptdump(*command).stdout
        for number, name in names.items():
            text = text.replace(f" fd={number} ", f' fd="{name}" ')
        assert "FIRST" in text and ptdump(*command, *cast).stdout == text


def test_a_classic_probe():
    cast = ("--as", "delta={A=-6,B}")
    assert values(UPROBES, "delta", *cast)[:3] == ["B", "A", -7]
    text = ptdump(*UPROBES).stdout
    first = next(line for line in text.splitlines() if " delta=-5 " in line)
    assert first.replace("delta=-5", 'delta="B"').split(" delta")[0] + ' delta="B"' in ptdump(
        *UPROBES, *cast).stdout


def test_a_programs_own_payloads():
    command = ("ptwrite", *HITS, "--words")
    first = of_kind("ptwrite", jsonl(*command))[0]["payload"]
    cast = ("--as", "payload=double")
    number = of_kind("ptwrite", jsonl(*command, *cast))[0]["payload"]
    assert number == as_float(first, "<d")
    assert float(ptdump(*command, *cast).stdout.split("payload=")[1].split()[0]) == number


@pytest.mark.parametrize("event, applies", [
    ("srv:request", True), ("request", True), ("srv:*", True), ("queue:*", False)])
def test_a_cast_for_one_event(event, applies):
    cast = ("--as", f"{event}.fd=float")
    assert (values(REQUESTS, "fd", *cast) != values(REQUESTS, "fd")) == applies
    assert ("--as changes nothing" in ptdump(*REQUESTS, *cast).stderr) != applies


@needs_x86_64
@pytest.mark.parametrize("enum, names", [("state", {0: "IDLE", 1: "BUSY", -1: "DEAD"}),
                                         ("grade", {4: "SMALL", 8: "LARGE"})])
def test_an_enum_from_debug_information(enum, names):
    expected = [names.get(number, number) for number in values(REQUESTS, "fd")]
    assert set(expected) & set(names.values())
    assert values(REQUESTS, "fd", "--as", f"fd={enum}@{marked_program()}") == expected


@needs_x86_64
def test_a_definition_tells_of_the_cast():
    elf = marked_program()
    message = ptdump("probe", "-x", elf, "-D", "serve job->cost job->share job->size").stderr
    assert all(f"--as {cast}\n" in message
               for cast in ("cost=double", "share=float", f"size=grade@{elf}"))


@pytest.mark.parametrize("cast, status, cause", [
    ("fd", 2, "FIELD=TYPE"), ("fd=int", 2, "float, double"), ("fd={A", 2, "closing brace"),
    ("fd={A=x}", 2, "not a number"), ("a b=float", 2, "not a field's name"),
    (f"fd=absent@{RECORDED}/x86_64/demo", 2, "no enum absent"), ("fd=e@/no/such", 1, "No such"),
])
def test_a_bad_cast(cast, status, cause):
    assert cause in ptdump(*REQUESTS, "--as", cast, status=status).stderr
