"""A synthetic recording whose fields have the edge values of each type."""

import struct

from builder import Recording
from builder.tracing import tracepoint_format, tracing_data

EDGE_FIELDS = [("s8 small", 1), ("u8 byte", 1), ("u16 pid", 2), ("s32 ret", 4), ("u64 big", 8),
               ("s64 wide", 8), ("char name[8]", 8), ("u32 list[2]", 8)]
OTHER_FIELDS = [("u64 wide", 8), ("s32 name", 4), ("u32 Stack", 4), ("u32 id", 4)]

# The values of EDGE_FIELDS.
EDGES = [
    (-128, 255, 7, -1, 2**64 - 1, -2**63, b"alpha", [1, 2]),
    (127, 0, 8, 2**31 - 1, 2**63, 2**63 - 1, b"al\xffa", [0, 2**32 - 1]),
    (0, 128, 7, -2**31, 0, -1, b"", [3, 3]),
    (-1, 1, 65535, 0, 2**53 + 1, 2**53 + 1, b"be ta*", [4, 0]),
]
OTHERS = [(2**64 - 1, -5, 1, 9), (3, 5, 2, 10)]
FIRST_TIME = 1_000_000_000


def edge_recording(path):
    """Events t:edges, t:other and cpu-clock, in that order and a microsecond apart."""
    rec = Recording()
    fields = "identifier ip tid time cpu period raw"
    edges = rec.event("t:edges", fields, type=2, config=1)
    other = rec.event("t:other", fields, type=2, config=2)
    clock = rec.event("cpu-clock")
    rec.feature("TRACING_DATA", tracing_data({"t": [
        tracepoint_format("edges", 1, EDGE_FIELDS, '"edges"'),
        tracepoint_format("other", 2, OTHER_FIELDS, '"other"')]}))
    rec.comm("worker-1", time=1)
    payloads = [(edges, struct.pack("<HBBibBHiQq8sII", 1, 4, 0, 100, *row[:-1], *row[-1]))
                for row in EDGES]
    payloads += [(other, struct.pack("<HBBiQiII", 2, 0, 0, 100, *row)) for row in OTHERS]
    for number, (event, raw) in enumerate(payloads):
        rec.sample(event, time=FIRST_TIME + 1000 * number, ip=0x1000, raw=raw)
    rec.sample(clock, time=FIRST_TIME + 1000 * len(payloads), ip=0x2000, period=2**64 - 1)
    return rec.write(path)
