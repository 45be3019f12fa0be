"""The first inputs of the dwarf target: a small program with each kind of debug information."""

import tempfile
from pathlib import Path

import dwarf_support


def write(folder):
    for kind in dwarf_support.KINDS:
        for tables in ("asynchronous-unwind-tables", "no-asynchronous-unwind-tables"):
            if dwarf_support.missing_tool(kind):
                continue
            with tempfile.TemporaryDirectory() as name:
                program = dwarf_support.build(kind, Path(name), dwarf_support.SMALL, f"-f{tables}")
                linked = [path.read_bytes() for path in Path(name).iterdir()
                          if path.suffix in (".dwo", ".dwp", ".debug")]
                data = program.read_bytes()
            (folder / f"{kind}-{tables}").write_bytes(
                len(data).to_bytes(2, "little") + data + b"".join(linked))
