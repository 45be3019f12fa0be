"""The first byte of a seed is its role in symbols.c."""

import gzip
import lzma
import struct
from pathlib import Path

from builder.jitdump import Jitdump

SYMBOLS = Path(__file__).resolve().parents[2] / "testdata/symbols"
PROGRAM, MODULE, VMLINUX, KCORE, KALLSYMS, MODULES, PERF_MAP, JITDUMP, UNTIMED = range(9)
KERNEL = 0xffffffff81000000


def kcore():
    header = struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1,
                         0, 0, 0)
    return header + struct.pack("<II6Q", 1, 7, 120, KERNEL, 0, 64, 64, 1) + b"\x90" * 64


def jitdump(byte_order, tsc):
    dump = Jitdump(1, byte_order, tsc)
    dump.load(1, 0x1000, "Lorg/A;run(I)V", bytes(32), [(0, 3, b"a.js"), (8, 4, b"\xff")], bytes(24))
    dump.move(2, 0x1000, 0x2000)
    dump.load(3, 0x2010, "second", bytes(32))
    return dump.data


def seeds():
    for path in [*SYMBOLS.glob("plt/*.so"), SYMBOLS / "debugdata", SYMBOLS / "linked"]:
        yield PROGRAM, path.read_bytes()
    named = (SYMBOLS / "full.debug").read_bytes()
    yield from ((role, named) for role in (PROGRAM, MODULE, VMLINUX))
    yield MODULE, gzip.compress(named, mtime=0)
    yield MODULE, lzma.compress(named)
    yield KCORE, kcore()
    yield KALLSYMS, (b"ffffffff81000000 T _text\nffffffff81000040 W idle\r\n"
                     b"ffffffffc0100000 t prime\t[pump]\n")
    yield MODULES, b"pump 4096 0 - Live 0xffffffffc0100000 (O)\n"
    yield PERF_MAP, b"1000 100 first\n0x1080 0x100 second one\n"
    for role in (JITDUMP, UNTIMED):
        yield from ((role, jitdump(*how)) for how in (("little", False), ("big", True)))


def write(folder):
    for number, (role, data) in enumerate(seeds()):
        (folder / str(number)).write_bytes(bytes([role]) + data)
