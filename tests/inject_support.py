"""For the tests of inject: a plain parser that shares nothing with ptdump, and the recordings."""

import csv
import struct
from pathlib import Path

import pytest

from builder.layout import FEATURES, RECORDS
from support import CORPUS, RECORDED, SYNTHETIC, jsonl, perf, ptdump

TYPE_NAMES = {number: name for name, number in RECORDS.items()}
HEADER_RECORDS = {"ATTR", "FEATURE", "TRACING_DATA", "BUILD_ID"}
STORAGE_RECORDS = HEADER_RECORDS | {"COMPRESSED", "COMPRESSED2"}
DAMAGED = {"killed.data", "killed-tracepoint.data", "unfinished.perf.data",
           "perf.data.piped.extrabyte-3.4", "perf.data.piped.host-3.2",
           "sleep.compressed2.pipe.data"}


class Parsed:
    """A whole recording. `records` are bytes, with any trailing data; compressed ones stay shut."""

    def __init__(self, source):
        path = None if isinstance(source, bytes) else Path(source)
        self.data = (path / "data" if path.is_dir() else path).read_bytes() if path else source
        self.order = "<" if self.unpack("<Q", 8)[0] < 1 << 32 else ">"
        self.is_pipe = self.words(8, 1) == (16,)
        self.attrs, self.features, self.records, self.offsets = [], {}, [], []
        if self.is_pipe:
            self.read_records(16, len(self.data))
        else:
            self.read_file()
        for member in sorted(path.glob("data.*")) if path else []:
            self.data = member.read_bytes()
            self.read_records(0, len(self.data))

    def unpack(self, codes, offset):
        return struct.unpack_from(codes, self.data, offset)

    def words(self, offset, count):
        return self.unpack(f"{self.order}{count}Q", offset)

    def section(self, entry):
        offset, size = self.words(entry, 2)
        assert offset + size <= len(self.data)
        return self.data[offset:offset + size]

    def read_file(self):
        header_size, attr_size, attrs, attrs_size, data, data_size = self.words(8, 6)
        for at in range(attrs, attrs + attrs_size, attr_size):
            ids = at + attr_size - 16
            self.attrs.append((self.data[at:ids], self.section(ids)))
        self.read_records(data, data + data_size)
        bitmap = self.words(72, 4) if header_size > 72 else [0] * 4
        numbers = [n for n in range(256) if bitmap[n // 64] >> n % 64 & 1]
        self.features = {number: self.section(data + data_size + 16 * index)
                         for index, number in enumerate(numbers)}

    def read_records(self, at, end):
        while at < end:
            kind, _, size = self.unpack(self.order + "IHH", at)
            if kind == RECORDS["AUXTRACE"]:
                size += self.words(at + 8, 1)[0]
            elif kind == RECORDS["TRACING_DATA"] and size <= 16:
                size += self.unpack(self.order + "I", at + 8)[0]
            assert 8 <= size <= end - at
            self.records.append(self.data[at:at + size])
            self.offsets.append(at)
            at += size

    def type_of(self, record):
        number = struct.unpack_from(self.order + "I", record)[0]
        return TYPE_NAMES.get(number, number)

    def types(self):
        return [self.type_of(record) for record in self.records]

    def without(self, types):
        return [record for record in self.records if self.type_of(record) not in types]

    def check_trace_index(self):
        index = self.features.get(FEATURES["AUXTRACE"], bytes(8))
        count, *entries = struct.unpack(f"{self.order}{len(index) // 8}Q", index)
        offsets = [at for at, kind in zip(self.offsets, self.types()) if kind == "AUXTRACE"]
        assert (count, entries[::2], entries[1::2]) == (len(offsets), offsets, [48] * count)


def _public():
    with open(CORPUS / "public/MANIFEST.tsv") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    return [CORPUS / "public" / row["file"] for row in rows if row["mode"] != "raw-pt"]


def as_cases(paths):
    return [pytest.param(path, id=f"{path.parent.name}/{path.name}") for path in paths]


WHOLE = [path for path in [*sorted(RECORDED.glob("*/*.data")), *sorted(SYNTHETIC.glob("*/*.data")),
                           *(_public() if CORPUS else [])] if path.name not in DAMAGED]


def inject(source, target, *options, **how):
    ptdump("inject", "-i", source, "-o", target, *options, **how)
    return target


def listed_records(path, **how):
    """The type and fields of each record that is not about how the recording is stored."""
    return [(record["type"], record["misc"], record["fields"])
            for record in jsonl("dump", path, **how)
            if record["kind"] == "record" and record["type"] not in STORAGE_RECORDS]


def perf_script(path, *options, **how):
    """perf reads some recordings in pipe format only from a real pipe."""
    if not Path(path).is_dir() and Parsed(path).is_pipe:
        return perf("script", "-i", "-", *options, stdin=Path(path).read_bytes(), **how)
    return perf("script", "-f", "-i", path, *options, **how)
