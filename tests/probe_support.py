"""Programs to put probes on, and a way to reach the kernel's tracefs."""

import functools
import os
import platform
import shutil
import tempfile
from pathlib import Path

import pytest

from support import TESTDATA, run

TRACEFS = "/sys/kernel/tracing"
BUILDS = [f"{compiler} {level} -gdwarf-{version}" for compiler in ("gcc", "clang")
          for level in ("-O0", "-O2") for version in (4, 5)]

needs_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the host is not x86-64")

_programs = tempfile.TemporaryDirectory(prefix="ptdump-probe-")


@functools.cache
def target(build, source="probe_target.c"):
    """A program in testdata, compiled with a command such as "gcc -O2"."""
    compiler, *flags = build.split()
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    elf = Path(tempfile.mkdtemp(dir=_programs.name)).resolve() / "target"
    run(compiler, "-g", *flags, TESTDATA / source, "-o", elf)
    return elf


def marked_program(build="gcc -O2"):
    if run("gcc", "-E", "-include", "sys/sdt.h", "-xc", "-", status=None).returncode:
        pytest.skip("sys/sdt.h is not installed")
    return target(build, "probe_markers.c")


def compile_c(folder, source, *flags):
    run("gcc", "-g", "-O2", *flags, "-xc", "-", "-o", folder / "program", stdin=source.encode())
    return folder / "program"


def symbol_address(elf, name):
    rows = (line.split() for line in run("nm", elf).stdout.splitlines())
    return next(int(row[0], 16) for row in rows if row[-1] == name)


@functools.cache
def with_tracefs():
    """Words to put before a command, so that it finds a writable tracefs. Skips without one."""
    if os.access(f"{TRACEFS}/uprobe_events", os.W_OK):
        return ()
    # perf mounts it for everyone when it first needs it, which may be between two tests.
    script = f'[ -e {TRACEFS}/events ] || mount -t tracefs nodev {TRACEFS} && exec "$@"'
    mount = ("unshare", "-m", "sh", "-c", script, "sh")
    if not shutil.which("unshare") or run(*mount, "test", "-w", f"{TRACEFS}/uprobe_events",
                                          status=None).returncode:
        pytest.skip("tracefs is not writable")
    return mount
