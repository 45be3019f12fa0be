"""Records come out in time order, with the side band applied at its place, however they lie."""

import os
import random
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from builder import Recording
from support import PTDUMP, ptdump, sanitizers

FIELDS = "ip tid time cpu raw"
SHOWN = ["script", "--ns", "-F", "comm,tid,time,ip"]


def sample(time, tid, number, raw=bytes(4)):
    return struct.pack("<IHHQIIQIII", 9, 2, 44 + len(raw), number, tid, tid, time, 0, 0,
                       len(raw)) + raw


def rename(time, tid, name):
    return struct.pack("<IHHII8sIIQII", 3, 0, 48, tid, tid, name.encode(), tid, tid, time, 0, 0)


def imitation(time):
    """Raw data that looks like samples, which a worker may take for the start of its block."""
    return bytes(4) + sample(time, 99, 0xbad) * 40


def scenario(seed, cpus, arrange):
    """A recording, and the rows that its events make when they are sorted by time alone."""
    chance, rec, events = random.Random(seed), Recording(cpus=cpus), []
    rec.event("cycles", FIELDS)
    for start in range(10**9, 10**9 + 40000, 10000):
        for cpu in range(cpus):
            buffer, tid = [], 10
            for time in sorted(chance.choices(range(start, start + 10000), k=3000 // cpus)):
                tid = chance.randrange(10, 14) if chance.random() < 0.05 else tid
                buffer.append((time, tid, f"n{time % 1000}" if chance.random() < 0.003 else None))
            for time, tid, name in arrange(buffer, chance):
                events.append((time, len(events) + 1, tid, name))
                raw = imitation(time) if chance.random() < 0.04 else bytes(4)
                rec.records.append(rename(time, tid, name) if name else
                                   sample(time, tid, len(events), raw))
        rec.record("FINISHED_ROUND", b"")
    names, rows = {}, []
    for time, number, tid, name in sorted(events):
        if name:
            names[tid] = name
        else:
            rows.append([names.get(tid, f":{tid}"), str(tid), f"{time / 1e9:.9f}:", f"{number:x}"])
    return rec, rows


ARRANGEMENTS = {
    "sorted": lambda buffer, chance: buffer,
    "backward": lambda buffer, chance: buffer[::-1],
    "shuffled": lambda buffer, chance: chance.sample(buffer, len(buffer)),
}


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
@pytest.mark.parametrize("cpus", [1, 3, 200])
def test_samples_come_in_time_order(tmp_path, cpus, arrangement):
    rec, rows = scenario(cpus, cpus, ARRANGEMENTS[arrangement])
    path = rec.write(tmp_path / "perf.data")
    packed = ptdump("inject", "-z", path, binary=True).stdout
    for source, stdin, jobs in ((path, None, 1), (path, None, 9), ("-", packed, 2)):
        text = ptdump(*SHOWN, "--jobs", jobs, source, stdin=stdin).stdout
        assert [line.split() for line in text.splitlines()] == rows


def newest_first(path, count):
    rec = Recording()
    rec.event("cycles", FIELDS)
    rec.records.append(b"".join(sample(10**9 + n, 10, n) for n in range(count, 0, -1)))
    return rec.write(path)


def test_memory_stays_flat_when_the_newest_record_is_first(tmp_path):
    count = 1500000
    command = ["script", "-F", "ip", "--jobs", 1, newest_first(tmp_path / "perf.data", count)]
    limit = "unlimited" if sanitizers() else 80000
    text = subprocess.run(["sh", "-c", f'ulimit -d {limit}; exec "$@"', "sh", PTDUMP,
                           *map(str, command)], capture_output=True, check=True).stdout
    assert text.split() == [b"%x" % n for n in range(1, count + 1)]


def temporary_size(pid, folder):
    total = 0
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            total += link.stat().st_size * os.readlink(link).startswith(str(folder))
    return total


def test_an_endless_stream_reuses_its_temporary_space(tmp_path):
    rec = Recording(cpus=2)
    rec.event("cycles", FIELDS)
    head = ptdump("inject", rec.write(tmp_path / "head.data"), binary=True).stdout
    sizes, raw = [], bytes(8004)
    with subprocess.Popen([PTDUMP, "script", "-F", "ip", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, env={"TMPDIR": str(tmp_path)}) as run:
        run.stdin.write(head)
        for start in range(10**9, 10**9 + 10 * 2500, 2500):
            for cpu in range(2):
                run.stdin.writelines(sample(start + n, 10, 1, raw) for n in range(cpu, 2500, 2))
            run.stdin.write(struct.pack("<IHH", 68, 0, 8))
            run.stdin.flush()
            sizes.append(temporary_size(run.pid, tmp_path))
    assert run.returncode == 0 and 0 < sizes[-1] <= 2 * sizes[3]
