"""Synthetic profiles and schedules, and what `report` and `export` make of a recording."""

from builder import Recording, tracepoint_format, tracing_data
from support import TESTDATA, jsonl, ptdump

USER, KERNEL = 2**64 - 512, 2**64 - 128  # the markers in a call chain
ORDERS = TESTDATA / "orders"
SWITCH = [("int prev_pid", 4), ("int next_pid", 4), ("long prev_state", 8)]


def with_symfs(folder, name="perf.data"):
    return [folder / name, "--symfs", folder / "symfs"]


def entries(*arguments, **options):
    """By the event and the values of the keys."""
    rows = jsonl("report", *arguments, **options)
    found = {(row["event"], *row["keys"].values()): row for row in rows}
    assert len(found) == len(rows)
    return found


def folded(*arguments, **options):
    lines = ptdump("export", "--to", "folded", *arguments, **options).stdout.splitlines()
    weights = {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}
    assert len(weights) == len(lines)
    return weights


def functions_of(sample):
    """Each function on the stack of a sample of `script`, innermost first, with its frame."""
    return [(part.get("sym"), frame) for frame in sample.get("callchain") or []
            for part in [*frame.get("inlines", []), frame]]


class Profile(Recording):
    """Samples of a process whose functions a perf map names. `stack` goes from the outermost."""

    def __init__(self, name="cycles", fields="", **settings):
        super().__init__(cpus=2)
        self.names = {}
        self.event(name, f"identifier ip tid time cpu period callchain {fields}",
                   **{"type": 0, **settings})
        self.comm("app")
        self.mmap("//anon", 1 << 32, size=1 << 30)

    def address(self, name):
        return self.names.setdefault(name, (1 << 32) + 0x100 * len(self.names)) + 0x10

    def stack(self, stack, time=None, **values):
        chain = [self.address(name) for name in reversed(stack)]
        self.sample(ip=chain[0], callchain=[USER, *chain], time=time or self.time + 10, **values)

    def save(self, folder):
        """Returns the arguments that read it."""
        (folder / "symfs/tmp").mkdir(parents=True)
        (folder / "symfs/tmp/perf-100.map").write_bytes(b"".join(
            b"%x 100 %s\n" % (start, name if isinstance(name, bytes) else name.encode())
            for name, start in self.names.items()))
        self.write(folder / "perf.data")
        return with_symfs(folder)


class Schedule(Recording):
    """sched:sched_switch among threads that are named for their tids."""

    def __init__(self, *tids):
        super().__init__(cpus=2)
        self.event("sched:sched_switch", "identifier ip tid time cpu period raw", type=2, config=1)
        self.feature("TRACING_DATA", tracing_data(
            {"sched": [tracepoint_format("sched_switch", 1, SWITCH, '""')]}))
        for tid in tids:
            self.comm(f"t{tid}", pid=tid)

    def swap(self, time, leaving, coming, state=1, cpu=0, offset=0):
        """In a pid namespace, the tracepoint's ids differ from the sample's by `offset`."""
        self.sample(time=time, pid=leaving, cpu=cpu, raw=bytes(8) + self.pack(
            "IIQ", leaving and leaving + offset, coming and coming + offset, state))
