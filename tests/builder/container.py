"""Lays a recording out as a file or a pipe, compressed or not."""

import ctypes

from .layout import FEATURES, RECORDS, padded

MAGIC = int.from_bytes(b"PERFILE2", "little")
FILE_HEADER_SIZE = 104
END_OF_FEATURES = 32


class _ZstdBuffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("used", ctypes.c_size_t)]


class _ZstdStream:
    """One frame that is flushed and never ended, as perf writes it."""

    def __init__(self):
        self.zstd = ctypes.CDLL("libzstd.so")
        self.zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
        self.context = ctypes.c_void_p(self.zstd.ZSTD_createCCtx())

    def __del__(self):
        self.zstd.ZSTD_freeCCtx(self.context)

    def flush(self, data):
        room = ctypes.create_string_buffer(2 * len(data) + 1024)
        out = _ZstdBuffer(ctypes.cast(room, ctypes.c_char_p), len(room))
        left = self.zstd.ZSTD_compressStream2(
            self.context, ctypes.byref(out), ctypes.byref(_ZstdBuffer(data, len(data))), 1)
        assert left == 0
        return room.raw[:out.used]


def _pieces(data, size):
    return [data[at:at + size] for at in range(0, len(data), size)]


def _type_of(rec, record):
    return int.from_bytes(record[:4], rec.byte_order)


def compressed(rec, records, kind, flush_size, record_size):
    """Wraps each run of kernel records in records of `kind`."""
    stream, result, run = _ZstdStream(), [], b""
    for record in [*records, b""]:
        if record and _type_of(rec, record) < RECORDS["ATTR"]:
            run += record
            continue
        for flush in _pieces(run, flush_size):
            for piece in _pieces(stream.flush(flush), record_size):
                sized = rec.words(len(piece)) + padded(piece)
                result.append(rec.framed(kind, sized if kind == "COMPRESSED2" else piece))
        result.append(record)
        run = b""
    return result[:-1]


def as_pipe(rec, records, features):
    parts = [rec.words(MAGIC, 16)]
    parts += [rec.framed("ATTR", event.attr + rec.words(*event.ids)) for event in rec.events]
    tracing = features.pop(FEATURES["TRACING_DATA"], None)
    for number, body in [*sorted(features.items()), (END_OF_FEATURES, b"")]:
        parts.append(rec.framed("FEATURE", rec.words(number) + padded(body)))
    if tracing is not None:
        tracing = padded(tracing)
        parts.append(rec.framed("TRACING_DATA", rec.pack("I", len(tracing))) + tracing)
    return b"".join(parts + records)


def _auxtrace_index(rec, records, offset):
    entries = []
    for record in records:
        if _type_of(rec, record) == RECORDS["AUXTRACE"]:
            entries.append(rec.words(offset, 48))
        offset += len(record)
    return rec.words(len(entries)) + b"".join(entries) if entries else None


def as_file(rec, records, features):
    ids = attrs = b""
    for event in rec.events:
        attrs += event.attr + rec.words(FILE_HEADER_SIZE + len(ids), 8 * len(event.ids))
        ids += rec.words(*event.ids)
    attrs_at = FILE_HEADER_SIZE + len(ids)
    data, data_at = b"".join(records), attrs_at + len(attrs)
    if index := _auxtrace_index(rec, records, data_at):
        features.setdefault(FEATURES["AUXTRACE"], index)

    table = bodies = b""
    for _, body in sorted(features.items()):
        table += rec.words(data_at + len(data) + 16 * len(features) + len(bodies), len(body))
        bodies += body
    bitmap = sum(1 << number for number in features)
    header = rec.words(MAGIC, FILE_HEADER_SIZE, len(attrs) // len(rec.events), attrs_at, len(attrs),
                       data_at, len(data), 0, 0, *(bitmap >> 64 * n for n in range(4)))
    return header + ids + attrs + data + table + bodies
