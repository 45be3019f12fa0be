"""Seeds for probe_program.c: a byte that picks the question, and then a small library."""

import subprocess
from pathlib import Path

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
QUESTIONS = 12
BUILDS = [("probe_target.c", "-O2"), ("probe_target.c", "-O0", "-gdwarf-4"),
          ("probe_markers.c", "-O2"), ("probe_names.cc", "-O2")]


def write(folder):
    library = folder / "library"
    for number, (source, *flags) in enumerate(BUILDS):
        subprocess.run(["gcc", "-g", "-fPIC", "-shared", "-nostdlib", "-Wl,-z,noseparate-code",
                        "-Wl,-z,norelro", *flags, TESTDATA / source, "-o", library], check=True)
        for question in range(QUESTIONS):
            (folder / f"{number}-{question}").write_bytes(bytes([question]) + library.read_bytes())
    library.unlink()
