"""A recording's events, records and features."""

from dataclasses import dataclass

from . import container
from .layout import (ATTR_FIELDS, ATTR_FLAGS, FEATURES, RECORDS, SAMPLE_BITS, SAMPLE_ORDER,
                     TAIL_ORDER, Packer, padded, terminated)

MISC_KERNEL, MISC_USER = 1, 2
MISC_EXEC = MISC_SWITCH_OUT = 1 << 13
MISC_BUILD_ID = MISC_PREEMPT = 1 << 14
BRANCH_HW_INDEX = 1 << 17


@dataclass
class Event:
    name: str
    fields: list  # of a sample, by name
    settings: dict
    ids: list  # one for each queue
    attr: bytes


class Recording(Packer):
    """Records go into the file in the order of the calls.

    A method that adds a kernel record takes `time`, `cpu`, `pid` and `tid`. Those left out keep
    their last values, except that a `pid` alone also sets `tid`. It takes `event` and `misc` too,
    which do not last. `records` and `features` hold plain bytes, for a test to change.
    """

    def __init__(self, cpus=1, threads=None, byte_order="little", arch="x86_64", attr_size=128):
        """With `threads`, a list of tids, there is a queue for each of them and not each CPU."""
        super().__init__(byte_order)
        self.cpus, self.threads, self.attr_size = cpus, threads, attr_size
        self.events, self.records, self.features = [], [], {}
        self.time, self.cpu = 1, 0
        self.pid = self.tid = threads[0] if threads else 100
        for name, text in dict(HOSTNAME="synthetic", OSRELEASE="6.1.0", ARCH=arch).items():
            self.feature(name, self.string(text))
        self.feature("NRCPUS", self.pack("II", cpus, cpus))

    def event(self, name="cpu-clock", fields="identifier ip tid time cpu period", attr_tail=b"",
              **settings):
        """`settings` are fields and flags of the attr. `attr_tail` replaces its last bytes."""
        assert settings.keys() <= ATTR_FIELDS.keys() | ATTR_FLAGS.keys()
        fields = fields.split()
        settings = {"type": 1, "size": self.attr_size, "sample_period": 1, "sample_id_all": 1,
                    "sample_type": sum(1 << SAMPLE_BITS[field] for field in fields), **settings}
        settings["flags"] = self.bit_field(*(
            (at, 2 if flag == "precise_ip" else 1, settings.get(flag, 0))
            for flag, at in ATTR_FLAGS.items()))
        attr = b"".join(self.pack(code, settings.get(key, 0)) for key, code in ATTR_FIELDS.items())
        attr = attr.ljust(self.attr_size, b"\0")[:self.attr_size - len(attr_tail)] + attr_tail
        queues = len(self.threads) if self.threads else self.cpus
        first = 1 + queues * len(self.events)
        self.events.append(Event(name, fields, settings, list(range(first, first + queues)), attr))
        return self.events[-1]

    def feature(self, name, body):
        """`name` may be a number."""
        self.features[FEATURES.get(name, name)] = body

    def at(self, time=None, cpu=None, pid=None, tid=None):
        """Says when and where the next records happen."""
        given = dict(time=time, cpu=cpu, pid=pid, tid=pid if tid is None else tid)
        vars(self).update({key: value for key, value in given.items() if value is not None})

    @property
    def queue(self):
        return self.threads.index(self.tid) if self.threads else self.cpu

    def _identity(self, event):
        known = not self.threads or self.tid in self.threads
        number = self.words(event.ids[self.queue if known else 0])
        return dict(tid=self.pack("II", self.pid, self.tid), time=self.words(self.time), id=number,
                    stream_id=number, identifier=number, cpu=self.pack("II", self.cpu, 0))

    def record(self, kind, body=b"", misc=0, event=None, payload=b"", **where):
        """Any record, by name or number. `payload` follows it, outside its size.

        A kernel record gets its sample id. `body` may be a function, called once `where` holds.
        """
        self.at(**where)
        body = body() if callable(body) else body
        if RECORDS.get(kind, kind) < RECORDS["ATTR"] and kind != "SAMPLE":
            event = event or self.events[0]
            if event.settings["sample_id_all"]:
                identity = self._identity(event)
                body += b"".join(identity[name] for name in TAIL_ORDER if name in event.fields)
        self.records.append(self.framed(kind, body, misc) + payload)

    def _thread_record(self, kind, rest, **where):
        self.record(kind, lambda: self.pack("II", self.pid, self.tid) + rest, **where)

    def comm(self, name, exec=False, **where):
        self._thread_record("COMM", terminated(name), misc=MISC_EXEC * exec, **where)

    def mmap(self, path, start, size=0x1000, offset=0, prot=5, build_id=None, misc=MISC_USER,
             **where):
        """An MMAP2 record."""
        file = bytes(24)
        if build_id is not None:
            file = bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0")
            misc |= MISC_BUILD_ID
        body = self.words(start, size, offset) + file + self.pack("II", prot, 2)
        self._thread_record("MMAP2", body + terminated(str(path)), misc=misc, **where)

    def fork(self, child_pid, child_tid=None, **where):
        """The current thread makes a child, and stays current."""
        self.record("FORK", lambda: self.pack(
            "IIIIQ", child_pid, self.pid, child_tid or child_pid, self.tid, self.time), **where)

    def exit(self, **where):
        self.record("EXIT", lambda: self.pack("IIIIQ", self.pid, 1, self.tid, 1, self.time),
                    **where)

    def switch(self, out=False, preempt=False, other=None, **where):
        """One SWITCH record; or SWITCH_CPU_WIDE, given the (pid, tid) of the `other` thread."""
        misc = MISC_SWITCH_OUT * out | MISC_PREEMPT * preempt
        if other is None:
            self.record("SWITCH", misc=misc, **where)
        else:
            self.record("SWITCH_CPU_WIDE", self.pack("II", *other), misc, **where)

    def deferred_callchain(self, cookie, ips, **where):
        self.record("CALLCHAIN_DEFERRED", self.words(cookie, len(ips), *ips), MISC_USER, **where)

    def round(self):
        self.record("FINISHED_ROUND")

    def id_index(self):
        """The bytes of an ID_INDEX record for the events so far."""
        places = [(-1, tid) for tid in self.threads or []] or [(n, -1) for n in range(self.cpus)]
        entries = [self.words(number, queue, *places[queue])
                   for event in self.events for queue, number in enumerate(event.ids)]
        return self.framed("ID_INDEX", self.words(len(entries)) + b"".join(entries))

    def _branch(self, source, target, mispredicted=False, cycles=0):
        flags = self.bit_field((0, 1, mispredicted), (1, 1, not mispredicted), (4, 16, cycles))
        return self.words(source, target, flags)

    def _sample_field(self, event, name, value):
        if name == "raw":
            data = padded(bytes(4) + (value or b""))[4:]
            return self.pack("I", len(data)) + data
        if name in ("stack_user", "aux"):
            data = padded(value or b"")
            used = self.words(len(value)) if data and name == "stack_user" else b""
            return self.words(len(data)) + data + used
        if isinstance(value, bytes):
            return value
        if not value and name != "branch_stack":
            return self.words(0)
        if name == "branch_stack":
            index = [0] if event.settings.get("branch_sample_type", 0) & BRANCH_HW_INDEX else []
            entries = [self._branch(*entry) for entry in value or []]
            return self.words(len(entries), *index) + b"".join(entries)
        if name == "callchain":
            return self.words(len(value), *value)
        if name in ("regs_user", "regs_intr"):
            return self.words(2, *value)
        return self.words(*value) if name == "read" else self.words(value)

    def sample(self, event=None, misc=MISC_USER, time=None, cpu=None, pid=None, tid=None,
               **values):
        """Fields go by their names in `event()`, and are zero or empty if left out.

        raw, stack_user and aux are bytes. callchain, read and 64-bit regs_* are lists of numbers.
        branch_stack lists (from, to[, mispredicted, cycles]). Other bytes go in as they are.
        """
        self.at(time, cpu, pid, tid)
        event = event or self.events[0]
        assert values.keys() <= set(event.fields)
        values = {"period": event.settings["sample_period"], **self._identity(event), **values}
        self.record("SAMPLE", b"".join(self._sample_field(event, name, values.get(name))
                                       for name in SAMPLE_ORDER if name in event.fields), misc)

    def _preamble(self):
        """Records that come first, but depend on all the events."""
        return []

    def to_bytes(self, pipe=False, compress=None, flush_size=1 << 15, record_size=1 << 15):
        """`compress` is "COMPRESSED" or "COMPRESSED2". The stream is then flushed after every
        `flush_size` bytes, and a flush is spread over records of at most `record_size`."""
        described = self.pack("II", len(self.events), self.attr_size) + b"".join(
            event.attr + self.pack("I", len(event.ids)) + self.string(event.name)
            + self.words(*event.ids) for event in self.events)
        features = {FEATURES["EVENT_DESC"]: described, **self.features}
        records = self._preamble() + self.records
        if compress:
            features[FEATURES["COMPRESSED"]] = self.pack("IIIII", 0, 1, 3, 1, 1 << 20)
            records = container.compressed(self, records, compress, flush_size, record_size)
        return (container.as_pipe if pipe else container.as_file)(self, records, features)

    def write(self, path, **options):
        """Takes the options of `to_bytes()`, and returns `path`."""
        path.write_bytes(self.to_bytes(**options))
        return path
