"""The first inputs of the dwarf target: a small program with each kind of debug information."""

import subprocess
import tempfile
from pathlib import Path

import dwarf_support

# Rules that are seldom written: a PLT's expression, a realigned frame, a signal frame, a loop.
EXPRESSIONS = """
    .globl _start; _start: .cfi_startproc
    .cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22; .fill 64
    .cfi_escape 0x0f, 3, 0x76, 8, 0x06, 0x10, 6, 2, 0x76, 0; .fill 64
    .cfi_remember_state; .cfi_register 16, 3; .fill 64; .cfi_restore_state; .fill 64
    .cfi_endproc
    .cfi_startproc; .cfi_signal_frame
    .cfi_escape 0x16, 16, 9, 0x08, 1, 0x12, 0x16, 0x28, 1, 0, 0x96, 0x06; .fill 64
    .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff; .fill 64
    .cfi_endproc
"""


def write_expressions(path):
    subprocess.run(["gcc", *dwarf_support.PLAIN, "-xassembler", "-", "-o", path],
                   input=EXPRESSIONS, text=True, check=True)
    data = path.read_bytes()
    path.write_bytes(len(data).to_bytes(2, "little") + data)


def write(folder):
    write_expressions(folder / "expressions")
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
