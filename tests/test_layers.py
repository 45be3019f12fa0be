"""Includes point one way: down the table of layers in docs/architecture.md."""

import re

from support import ROOT


def layers():
    """Each folder with its row in the table."""
    manual = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| (`(?:src|decoders)/.*?) \|", manual, re.MULTILINE)
    return {folder: number for number, row in enumerate(rows)
            for folder in re.findall(r"`\w+/([\w-]+)/`", row)}


def test_includes_point_one_way():
    rank = layers()
    sources = [path for top in ("src", "decoders") for path in (ROOT / top).rglob("*.[ch]")]
    upward = []
    for path in sources:
        own = path.relative_to(ROOT).parts[1]
        for used in re.findall(r'^#include "([\w-]+)/', path.read_text(), re.MULTILINE):
            if used != own and rank[used] >= rank[own]:
                upward.append(f"{path.relative_to(ROOT)} includes {used}/")
    assert sources and upward == []


def test_one_file_names_intel_pt():
    users = [str(path.relative_to(ROOT)) for path in (ROOT / "src").rglob("*.[ch]")
             if re.search(r'^#include .*intel-pt/', path.read_text(), re.MULTILINE)]
    assert users == ["src/pipeline/aux_decoders.c"]
