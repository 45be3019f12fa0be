"""Makes the benchmarks' recordings, and keeps the smaller ones for the next run."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator

from .measure import Command, Failed, median_times, wall_time

ROOT = Path(__file__).resolve().parents[2]
BUILDER = ROOT / "build/tests/builder"
MEGABYTE = 1 << 20

CALL_CHAIN_EVENTS = ["-g", "--sample-cpu", "-e", "page-faults/period=1/,cpu-clock/period=250000/"]
TRACEPOINTS = ["-e", "raw_syscalls:sys_enter,raw_syscalls:sys_exit,syscalls:sys_enter_read,"
               "syscalls:sys_exit_read,syscalls:sys_enter_write,syscalls:sys_exit_write"]


class Unavailable(Exception):
    """This machine cannot make the input."""


class Inputs:
    def __init__(self, scale: float) -> None:
        folder = Path(os.environ.get("PTDUMP_BENCH", ROOT / "build/bench")).resolve()
        self.folder = folder if scale == 1 else folder / f"scale-{scale:g}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.scale = scale

    def _scaled(self, amount: int) -> int:
        return max(1, round(amount * self.scale))

    def _cached(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            with self.scratch() as unfinished:
                make(unfinished)
                unfinished.rename(path)
        return path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A name for a file that is removed afterwards."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            yield Path(folder) / "perf.data"

    def synthesize(self, path: Path, kind: str, megabytes: int, *options: object) -> None:
        wall_time([BUILDER / "synth", kind, "-o", path, "--size",
                   self._scaled(megabytes * MEGABYTE), *options])

    def tracefs(self) -> Path:
        """The definitions for every probe recording."""
        return self._cached("probes", lambda path: self.synthesize(
            Path(os.devnull), "probes", 0, "--notes", path)) / "tracefs"

    def probes(self) -> Path:
        return self._cached("probes.data", lambda path: self.synthesize(path, "probes", 32))

    def pebs(self) -> Path:
        return self._cached("pebs.data", lambda path: self.synthesize(path, "pebs", 16))

    def _workload(self) -> Path:
        """A copy, since the recordings need the very binary that ran."""
        return self._cached("workload", lambda path: shutil.copy(BUILDER / "workload", path))

    def _record(self, path: Path, events: Command, mode: str, count: int) -> None:
        record = ["perf", "record", "-q", "--no-buildid-cache", "-o", path, *events]
        program = [self._workload(), mode, self._scaled(count)]
        # A large buffer avoids lost samples, but takes privilege.
        for buffer in ("-m 64M", ""):
            try:
                wall_time([*record, *buffer.split(), *program])
                return
            except Failed as failure:
                reason = failure
        raise Unavailable(f"perf cannot record these events here: {reason}")

    def call_chains(self) -> Path:
        return self._cached("callchain.data",
                            lambda path: self._record(path, CALL_CHAIN_EVENTS, "faults", 500_000))

    def tracepoints(self) -> Path:
        return self._cached("syscalls.data",
                            lambda path: self._record(path, TRACEPOINTS, "syscalls", 77_000))

    def _recorded_by(self, kind: str, name: str) -> Path:
        """One of the recordings that record-KIND.sh makes together, in the folder KIND."""
        def record(folder: Path) -> None:
            # Its status is 1 if any of them failed, and the others are still of use.
            subprocess.run([Path(__file__).with_name(f"record-{kind}.sh"), folder],
                           env={**os.environ, "SCALE": str(self._scaled(100))},
                           stdin=subprocess.DEVNULL, stdout=sys.stderr)
            if not any(folder.glob("*.data")):
                raise Unavailable(f"record-{kind}.sh can record nothing here")

        path = self._cached(kind, record) / f"{name}.data"
        if not path.exists():
            raise Unavailable(f"record-{kind}.sh could not record {path.name} here")
        return path

    def real(self, name: str) -> Path:
        """Real programs: build, service, service-z, syscalls or sched."""
        return self._recorded_by("real", name)

    def stack_dumps(self, name: str = "dwarf") -> Path:
        """Python with --call-graph dwarf: dwarf or dwarf-z."""
        return self._recorded_by("dwarf", name)

    def _step(self, path: Path, steps: int, replays: int, *program: object) -> None:
        """Stepping is slow, so one run is replayed as many processes, for about 8 MB of trace."""
        if platform.machine() != "x86_64":
            raise Unavailable("a branch trace is made by stepping an x86-64 program")
        self.synthesize(path, "flow", 0, "--steps", self._scaled(steps), "--threads", replays,
                        "--interrupt", 0.0001, *program)

    def small_flow(self) -> Path:
        """A few kilobytes of code. The skips soon pass the dynamic loader."""
        return self._cached("flow-small.data", lambda path: self._step(
            path, 400_000, 120, "--skip", 1000, "--", self._workload(), "branches", 10**12))

    def _step_compiler(self, path: Path) -> None:
        compiler = subprocess.getoutput("gcc -print-prog-name=cc1")
        if not os.path.isabs(compiler):
            raise Unavailable("the large program is gcc's cc1, which is missing")
        source = path.with_name("source.i")
        wall_time(["gcc", "-E", "-D_GNU_SOURCE", "-I", ROOT / "src",
                   ROOT / "tests/builder/machine.c", "-o", source])
        compile_it: Command = [compiler, "-quiet", "-O2", "-fpreprocessed", source, "-o", "-"]
        # The steps come in 200 stretches, spread over all the compiler's passes.
        skip = median_times([compile_it], 3)[0] / 200 / self.scale
        self._step(path, 2_000_000, 60, "--skip", round(skip * 1e6), "--", *compile_it)

    def large_flow(self) -> Path:
        return self._cached("flow-large.data", self._step_compiler)
