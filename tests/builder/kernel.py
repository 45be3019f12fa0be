"""A recording that traces the kernel too, as `perf record --kcore` leaves it.

As a program, it writes the benchmarks' trace of a kernel that is being patched:
    python3 -m builder.kernel FOLDER MEGABYTES POKES PSBS_AT_MOST
"""

import random
import struct
import sys
from pathlib import Path

from . import packets as pt
from .intel_pt import PtRecording
from .layout import padded, terminated
from .recording import MISC_KERNEL

TEXT = 0xffffffff81000000
KSYMBOL_OUT_OF_LINE = 2


def core_file(segments):
    """An ELF core file. `segments` maps addresses to bytes."""
    header = struct.pack("<4s5B7xHHIQQQI6H", b"\x7fELF", 2, 1, 1, 0, 0, 4, 62, 1, 0, 64, 0, 0,
                         64, 56, len(segments), 0, 0, 0)
    offset = len(header) + 56 * len(segments)
    for address, code in segments.items():
        header += struct.pack("<II6Q", 1, 7, offset, address, 0, len(code), len(code), 1)
        offset += len(code)
    return header + b"".join(segments.values())


class KernelRecording(PtRecording):
    """`code` is at TEXT, and `symbols` maps names to addresses. Add to `segments` at will."""

    def __init__(self, code, symbols, config="branch", **options):
        super().__init__(config, **options)
        self.segments, self.symbols = {TEXT: code}, {"_text": TEXT, **symbols}
        self.mmap("[kernel.kallsyms]_text", TEXT, len(code), offset=TEXT, misc=MISC_KERNEL)

    def event(self, name="cpu-clock", *arguments, **settings):
        return super().event(name.removesuffix("u"), *arguments,
                             **{**settings, "exclude_kernel": 0})

    def poke(self, address, old, new, **where):
        body = padded(self.pack("QHH", address, len(old), len(new)) + old + new)
        self.record("TEXT_POKE", body, MISC_KERNEL, **where)

    def trampoline(self, name, address, size, is_freed=False, **where):
        body = self.pack("QIHH", address, size, KSYMBOL_OUT_OF_LINE, is_freed) + terminated(name)
        self.record("KSYMBOL", body, MISC_KERNEL, **where)

    def write_folder(self, folder):
        copy = folder / "kcore_dir"
        copy.mkdir(parents=True, exist_ok=True)
        (copy / "kcore").write_bytes(core_file(self.segments))
        (copy / "modules").write_text("")
        (copy / "kallsyms").write_text("".join(
            f"{address:x} T {name}\n"
            for name, address in sorted(self.symbols.items(), key=lambda pair: pair[1])))
        self.write(folder / "data")
        return folder


def patched_kernel(size, pokes, psbs=10**9, functions=50_000, hot=3000):
    """A loop calls `hot` functions, while the five bytes at the start of others, and of those,
    change from one NOP to another. So the branches are the same for any number of pokes."""
    old, new = bytes.fromhex("0f1f440000"), bytes.fromhex("6666666690")
    body = old + bytes.fromhex("4889f7 488b4710 4883c118 85c0 7402 31d2 49c1e003 c3").ljust(27,
                                                                                            b"\xcc")
    chance = random.Random(1)
    loop = TEXT + functions * len(body)
    code = bytearray(body * functions)
    for callee in chance.sample(range(functions), hot):
        code += b"\xe8" + struct.pack("<i", callee * len(body) - len(code) - 5)
    code += b"\xe9" + struct.pack("<i", loop - TEXT - len(code) - 5)
    rec = KernelRecording(bytes(code), {"loop": loop, **{
        f"function_{n}": TEXT + n * len(body) for n in range(functions)}})
    rec.start("demo", pid=100, time=1000)

    # A lap is a PSB+, and then a TSC after every 30 calls. Each call takes two bits.
    groups = [b"".join(pt.tnt("".join(chance.choice("TN") + "T" for _ in range(3)))
                       for _ in range(10)) for _ in range(hot // 30)]
    laps = max(1, size // (18 * len(groups)))
    step, poked = 100, 0
    for lap in range(laps):
        start = 2000 + lap * step * len(groups)
        end = start + step * len(groups)
        while poked < pokes * (lap + 1) // laps:
            rec.poke(TEXT + poked % functions * len(body), old, new,
                     time=2000 + poked * laps * (end - start) // pokes)
            poked += 1
        rec.trace(pt.psb_plus(tsc=start, ip=loop) * (lap < psbs),
                  *(pt.tsc(start + n * step) + group for n, group in enumerate(groups)), time=end)
    return rec


if __name__ == "__main__":
    recording = patched_kernel(round(float(sys.argv[2]) * 2**20), *map(int, sys.argv[3:]))
    recording.write_folder(Path(sys.argv[1]))
