"""Builds small binaries, and recordings whose samples fall on their functions as nm lists them."""

import fcntl
import json
import os
import platform
import re
import struct

import pytest

from builder import Recording
from builder.layout import terminated
from support import ptdump, run

BASE = 0x7f1000000000
KERNEL, MODULE = 0xffffffff81000000, 0xffffffffc0100000
MISC_KERNEL, MISC_USER = 1, 2
MAP_SHARED, MAP_PRIVATE = 1, 2
FS_IOC_GETVERSION = 0x80087601

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="builds x86-64 programs")


def compile_to(path, source, *options, language="c"):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("cc", "-O1", "-nostdlib", "-fno-toplevel-reorder", "-Wl,--build-id", "-x", language, "-",
        "-o", path, *options, stdin=source.encode())
    return path


def functions(*names):
    """C source. A name that starts with "local" is static."""
    return "".join(f"{'static' * name.startswith('local')} __attribute__((used)) int {name}(int n)"
                   f"{{ volatile int v = n; {'v *= v + 3;' * (40 + 9 * i)} return v; }}\n"
                   for i, name in enumerate(names))


def library(path, *names, options=()):
    return compile_to(path, functions(*names), "-shared", "-fPIC", *options)


def nm(path):
    lines = [line.split(" ", 2) for line in run("nm", "--defined-only", path).stdout.splitlines()]
    return {name: int(address, 16) for address, kind, name in lines if kind in "Tt"}


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def code_segment(path):
    """The offset, address and size of the pages that a loader maps."""
    line = re.search(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) R E", run("readelf", "-lW", path).stdout)
    offset, address, size = (int(number, 16) for number in line.groups())
    return offset & ~0xfff, address & ~0xfff, (address % 0x1000 + size + 0xfff) & ~0xfff


def debug_path(root, binary):
    digits = build_id(binary)
    path = root / f"usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def inode_of(path):
    """As MMAP2 has it: major, minor, number and generation."""
    status = os.stat(path)
    try:
        with open(path, "rb") as file:
            generation = struct.unpack("I4x", fcntl.ioctl(file, FS_IOC_GETVERSION, bytes(8)))[0]
    except OSError:
        generation = 0
    return os.major(status.st_dev), os.minor(status.st_dev), status.st_ino, generation


class Profile(Recording):
    """A synthetic recording that remembers which name each sample should get."""

    def __init__(self, here=False, clock=None, **options):
        super().__init__(**options)
        self.event(**({} if clock is None else dict(use_clockid=1, clockid=clock)))
        self.at(pid=4_200_100)  # above the kernel's limit, so no live process has it
        self.wanted = []
        if here:
            self.feature("HOSTNAME", self.string(platform.node()))

    def record(self, *args, **where):
        self.time += 10
        super().record(*args, **where)

    def map(self, path, start, size, offset=0, inode=(0, 0, 0, 0), flags=MAP_PRIVATE, **where):
        self.at(**where)
        self.record("MMAP2", self.pack("IIQQQIIQQII", self.pid, self.tid, start, size, offset,
                                       *inode, 5, flags) + terminated(str(path)), MISC_USER)

    def load(self, path, like, base=BASE, with_id=True, **more):
        """Maps `path`, which has the layout of the file `like`."""
        offset, address, size = code_segment(like)
        if with_id:
            self.mmap(path, base + address, size, offset, build_id=bytes.fromhex(build_id(like)))
        else:
            self.map(path, base + address, size, offset, **more)

    def declare(self, path, digits, misc=MISC_USER):
        """An entry of the table of build ids, which perf writes when it ends."""
        body = self.pack("I", -1) + bytes.fromhex(digits).ljust(24, b"\0") + terminated(str(path))
        self.feature("BUILD_ID", self.features.get(2, b"") + self.framed(0, body, misc))

    def expect(self, address, name, **where):
        self.sample(ip=address, misc=MISC_KERNEL if address >> 63 else MISC_USER, **where)
        self.wanted.append(name)

    def expect_all(self, symbols, base=BASE, named=True):
        assert symbols
        for name, address in symbols.items():
            self.expect(base + address + 1, name if named else None)

    def check(self, folder, *options, **how):
        """Compares the names, and returns what was said on standard error."""
        result = ptdump("script", self.write(folder / "perf.data"), "--format", "jsonl", *options,
                        **how)
        assert [json.loads(line).get("sym") for line in result.stdout.splitlines()] == self.wanted
        return result.stderr
