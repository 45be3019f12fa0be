"""Builds one small program with each kind of debug information."""

import os
import re
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "testdata/stacks/sources/inlined.c"
PLAIN = "-O2 -nostdlib -static -ffunction-sections -Wl,--build-id -Wl,-z,noseparate-code".split()
SMALL = "-DFOUR(x)=x"

# The compiler, its flags for the code, its flags for the DWARF, and a command to run afterwards.
KINDS = {
    "gcc-2": ("gcc", "", "-gdwarf-2 -gno-strict-dwarf", ""),
    "gcc-4": ("gcc", "", "-gdwarf-4", ""),
    "gcc-5": ("gcc", "", "-gdwarf-5", ""),
    "gcc-64-bit-offsets": ("gcc", "", "-gdwarf-5 -gdwarf64", ""),
    "gcc-i386": ("gcc", "-m32", "-gdwarf-5", ""),
    "gcc-lto": ("gcc", "-flto", "-g", ""),
    "gcc-discarded": ("gcc", "-Wl,--gc-sections -Wl,-Ttext-segment=0", "-g", ""),
    "gcc-split-4": ("gcc", "", "-gdwarf-4 -gsplit-dwarf", ""),
    "gcc-split-5": ("gcc", "", "-gdwarf-5 -gsplit-dwarf", ""),
    "gcc-package-4": ("gcc", "", "-gdwarf-4 -gsplit-dwarf", "dwp -e program && rm *.dwo"),
    "zlib": ("gcc", "", "-g", "objcopy --compress-debug-sections=zlib program"),
    "zlib-gnu": ("gcc", "", "-g", "objcopy --compress-debug-sections=zlib-gnu program"),
    "zstd": ("gcc", "", "-g", "objcopy --compress-debug-sections=zstd program"),
    "debug-file": ("gcc", "", "-g", "objcopy --only-keep-debug program program.debug && "
                   "objcopy -g --add-gnu-debuglink=program.debug program"),
    "dwz": ("gcc", "", "-g", "dwz -m common.debug -M common.debug program twin"),
    "dwz-5": ("gcc", "", "-g", "dwz -5 -m common.debug -M common.debug program twin"),
    "clang-4": ("clang", "", "-gdwarf-4", ""),
    "clang-5": ("clang", "", "-gdwarf-5", ""),
    "clang-split-5": ("clang", "", "-gdwarf-5 -gsplit-dwarf", ""),
    "clang-package-5": ("clang", "", "-gdwarf-5 -gsplit-dwarf",
                        "llvm-dwp -e program -o program.dwp && rm *.dwo"),
}


def missing_tool(kind):
    compiler, _, _, after = KINDS[kind]
    return next((tool for tool in [compiler, *after.split()[:1]] if not shutil.which(tool)), None)


def build(kind, folder, *more):
    """Leaves `program` in the folder, and `reference`: the same code with plain DWARF 4."""
    compiler, code, dwarf, after = KINDS[kind]
    shutil.copy(SOURCE, folder)
    for name, flags in (("reference", "-gdwarf-4"), ("program", dwarf)):
        common = [compiler, *PLAIN, "-w", *code.split(), *flags.split(), *more]
        subprocess.run([*common, "-c", SOURCE.name], cwd=folder, check=True)
        subprocess.run([*common, "inlined.o", "-o", name], cwd=folder, check=True)
    shutil.copy(folder / "program", folder / "twin")
    subprocess.run(after, shell=True, cwd=folder, check=True)
    return folder / "program"


def frame_places(frame):
    """The inlined functions' names, and each frame's line."""
    inlines = frame.get("inlines", [])
    return ([part["sym"] for part in inlines],
            [part.get("line") and (part["file"], part["line"]) for part in [*inlines, frame]])


def places_by_binutils(program, addresses):
    text = subprocess.check_output(["addr2line", "-afie", program, *map(hex, addresses)], text=True)
    for answer in re.split(r"^0x\w+\n", text, flags=re.MULTILINE)[1:]:
        rows = answer.splitlines()
        lines = [re.match(r"(.*):([1-9]\d*)", row) for row in rows[1::2]]
        yield rows[:-2:2], [line and (os.path.normpath(line[1]), int(line[2])) for line in lines]
