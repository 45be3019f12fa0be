"""seeds.py FOLDER: writes FOLDER/TARGET/, the first inputs of each fuzz target.

Small inputs run fast and are mutated where it matters, so recordings are thinned out.
"""

import hashlib
import importlib
import itertools
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from builder import PtRecording, Recording, pt  # noqa: E402
from builder.layout import RECORDS, SAMPLE_ORDER  # noqa: E402

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
SIZE_MAX = 24_000
COMMANDS = 16  # at least as many as any target chooses from


def thinned(data, each=3, trace_size=1024):
    """The recording with `each` records of a type, and short trace buffers."""
    order = "little" if data.startswith(b"PERF") else "big"

    def number(at, size=8):
        return int.from_bytes(data[at:at + size], order)

    is_pipe = number(8) == 16
    start, end = (16, len(data)) if is_pipe else (number(40), number(40) + number(48))
    kept, seen, at = b"", Counter(), start
    while at < end and number(at + 6, 2):
        kind, size = number(at, 4), number(at + 6, 2)
        trailer = {RECORDS["AUXTRACE"]: number(at + 8),
                   RECORDS["TRACING_DATA"]: number(at + 8, 4)}.get(kind, 0)
        record = data[at:at + size + trailer]
        at += size + trailer
        if kind == RECORDS["AUXTRACE"] and trailer > trace_size:
            record = record[:8] + trace_size.to_bytes(8, order) + record[16:size + trace_size]
        seen[kind] += 1
        if seen[kind] <= each or kind in (RECORDS["ATTR"], RECORDS["FEATURE"]):
            kept += record
    if is_pipe or start == end:
        return data[:start] + (kept or data[start:start + 2048])

    table = range(end, end + 16 * bin(number(72, 32)).count("1"), 16)
    moved = b"".join((number(at) - (end - start) + len(kept)).to_bytes(8, order)
                     + data[at + 8:at + 16] for at in table)
    return (data[:48] + len(kept).to_bytes(8, order) + data[56:start] + kept + moved
            + data[table.stop:])


def ordinary_recordings():
    for order in ("little", "big"):
        rec = Recording(byte_order=order)
        rec.event(fields=" ".join(SAMPLE_ORDER), sample_regs_user=0x1f0, sample_regs_intr=3)
        rec.comm("demo")
        rec.mmap("/linked", 0x1000)
        rec.sample(ip=0x1100, callchain=[2**64 - 512, 0x1100], branch_stack=[(0x1100, 0x1200)],
                   regs_user=[1, 2, 3, 4, 5], regs_intr=[6, 7], stack_user=bytes(32), raw=b"raw")
        for compress in (None, "COMPRESSED", "COMPRESSED2"):
            yield rec.to_bytes(compress=compress, record_size=64)
            yield rec.to_bytes(pipe=True, compress=compress, record_size=64)
        for kind in RECORDS.values():
            rec.records[3:] = []
            rec.record(kind, rec.words(1, 1, 1, 1, 1, 1, 1) + b"name\0\0\0\0")
            yield rec.to_bytes(pipe=True)


def traces():
    hit = pt.hit(1730, 7, 8, ip=0x7000)
    for options in (dict(cpus=2), dict(threads=[100], timed=False), dict(snapshot=True)):
        rec = PtRecording("ptw fup_on_ptw mtc cyc", **options)
        sampler = rec.sampling_event()
        rec.start("demo", pid=100, time=1000)
        rec.trace(pt.psb_plus(tsc=1100), hit, flags="truncated")
        rec.trace(pt.psb_plus(tsc=1200), hit, hit)
        yield rec.to_bytes(pipe=True)
        rec.sample(sampler, aux=pt.psb_plus(tsc=1300) + hit, time=1400)
        yield rec.to_bytes(pipe=True)
    for path in sorted(TESTDATA.glob("synthetic/*/perf.data")):
        yield thinned(path.read_bytes(), each=8, trace_size=256)


def definitions():
    for path in sorted(TESTDATA.glob("recorded/*/*.[dp]*s.txt")) + sorted(
            TESTDATA.glob("synthetic/*/tracefs/uprobe_events")):
        yield path.read_bytes()
        for line in path.read_bytes().splitlines():
            yield line
            yield b" ".join(line.split()[2:])


def main(folder):
    def write(target, *choices, inputs):
        (folder / target).mkdir(parents=True, exist_ok=True)
        for data, *chosen in zip(inputs, *map(itertools.cycle, choices)):
            seed = bytes(chosen) + data
            if len(seed) <= SIZE_MAX:
                (folder / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    def repeated(inputs, times):
        return [data for data in inputs for _ in range(times)]

    real = [thinned(path.read_bytes()) for path in sorted(TESTDATA.glob("recorded/*/*.data"))
            if path.is_file()]
    recordings = [*real, *ordinary_recordings(), *traces()]
    write("records", range(COMMANDS + 1), [0, 0, 0, 1, 0, 0, 2, 0, 0, 0, 7],
          inputs=repeated(recordings, 6))
    write("inject", range(COMMANDS + 1), [0, 1, 1, 2, 0, 1, 3], inputs=repeated(recordings, 4))
    write("trace", range(COMMANDS), inputs=repeated(traces(), COMMANDS))
    write("definitions", [0, 0, 1, 0, 2], inputs=definitions())
    write("formats", inputs=[
        *(path.read_bytes() for path in sorted(TESTDATA.glob("**/*format"))),
        *(data[data.find(b"\x17\x08\x44"):] for data in real if b"\x17\x08\x44" in data)])
    for path in sorted(Path(__file__).parent.glob("seeds_*.py")):
        target = folder / path.stem.removeprefix("seeds_")
        target.mkdir(exist_ok=True)
        importlib.import_module(path.stem).write(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
