"""Byte order, container, compression, workers and vector level never change the events."""

import hashlib
import itertools
import random

import pytest

from builder import PtRecording, Recording, pt
from builder.synth import needs_x86, synth
from support import TESTDATA, jsonl, of_kind, ptdump

FORMS = list(itertools.product(("little", "big"), (False, True),
                               (None, "COMPRESSED", "COMPRESSED2")))


def random_samples(rng, byte_order):
    """The recording, and the time and address of each sample."""
    rec = Recording(cpus=3, byte_order=byte_order)
    optional = "addr period cpu callchain branch_stack weight data_src regs_user".split()
    events = [rec.event(f"event{n}", " ".join(["identifier ip tid time", *rng.sample(optional, 4)]),
                        sample_regs_user=0x180) for n in range(3)]
    truth = []

    def words(count):
        return [rng.getrandbits(47) for _ in range(count)]

    for start in range(1000, 9000, 1000):
        for time in rng.sample(range(start, start + 1000), 40):
            rec.at(time=time, cpu=rng.randrange(3), pid=rng.randrange(100, 104))
            if rng.random() < 0.1:
                rec.comm(f"name{time}")
                continue
            event = rng.choice(events)
            values = dict(zip(("ip", "addr", "period", "weight", "data_src"), words(5)),
                          callchain=words(rng.randrange(1, 9)), regs_user=words(2),
                          branch_stack=[(*words(2), rng.random() < 0.5, 7)] * rng.randrange(4))
            rec.sample(event, **{name: values[name] for name in values if name in event.fields})
            truth.append((time, values["ip"]))
        rec.round()
    return rec, sorted(truth)


def random_hits(rng, byte_order):
    """The recording, and the time and first argument of each hit."""
    rec = PtRecording("ptw fup_on_ptw", cpus=3, byte_order=byte_order)
    truth = []
    for cpu in range(3):
        rec.start(f"name{cpu}", pid=100 + cpu, cpu=cpu, time=500)
    for start, cpu in itertools.product(range(1000, 9000, 1000), range(3)):
        hits = [(start + 3 * step + cpu, rng.getrandbits(64))
                for step in sorted(rng.sample(range(300), 12))]
        packets = [pt.psb_plus(tsc=time) + pt.hit(1730, value, ip=0x7000) + bytes(rng.randrange(70))
                   for time, value in hits]
        rec.trace(*packets, time=start + 999, cpu=cpu, pid=100 + cpu)
        truth += hits
    return rec, sorted(truth)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [random_samples, random_hits])
def test_every_form_of_a_random_recording(tmp_path, make, seed):
    rng, first = random.Random(seed), None
    for byte_order, pipe, compress in FORMS:
        rec, truth = make(random.Random(seed), byte_order)
        path = rec.write(tmp_path / "perf.data", pipe=pipe, compress=compress,
                         flush_size=rng.randrange(100, 5000), record_size=rng.randrange(20, 900))
        streamed = rng.random() < 0.5
        events = jsonl("script", "-" if streamed else path, "--jobs", rng.randrange(1, 6),
                       stdin=path.read_bytes() * streamed,
                       env={"PTDUMP_SIMD": rng.choice(["scalar", ""])})
        found = [(each["time"], int(each["ip"], 16)) for each in of_kind("sample", events)]
        found += [(hit["time"], int(hit["fields"]["arg1"], 16)) for hit in of_kind("probe", events)]
        first = first or events
        assert found == truth and events == first, (byte_order, pipe, compress)


@pytest.mark.parametrize("name", [
    "recorded/x86_64/callchain.data", "recorded/x86_64/kprobe.data", "recorded/s390x/sched.data",
    "recorded/arm64/uprobe-regs.data", "synthetic/ptw-hard/perf.data",
    "synthetic/pebs-multi/perf.data", "synthetic/flow-pebs/perf.data",
])
def test_every_conversion(tmp_path, name):
    expected = jsonl("script", TESTDATA / name)
    assert expected
    for order, container, packing in itertools.product(("little", "big"), ("file", "pipe"),
                                                       ("-z", "--decompress")):
        ptdump("inject", TESTDATA / name, "-o", tmp_path / "copy", "--byte-order", order,
               "--container", container, packing)
        assert jsonl("script", tmp_path / "copy") == expected, (order, container, packing)


HARD = "--preempt 0.05 --migrate 0.02 --signal 0.02 --overflow 0.002 --truncate 0.001"
LARGE = {
    "samples": "samples --size 4M --threads 40 --mappings 100",
    "unsorted": "samples --size 4M --no-rounds --pipe",
    "probes": f"probes --size 4M --cpus 4 {HARD}",
    "pebs": "pebs --size 4M",
}


@pytest.fixture(scope="module", name="large")
def large_recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    for name, arguments in LARGE.items():
        (folder / name).mkdir()
        synth(folder / name, *arguments.split())
    ptdump("inject", "-z", "samples/perf.data", "-o", "compressed.data", cwd=folder)
    return folder


def check_workers(folder, words):
    def digest(jobs, simd=""):
        result = ptdump(*words.split(), "--jobs", jobs, cwd=folder, binary=True,
                        env={"PTDUMP_SIMD": simd})
        assert len(result.stdout) > 100_000
        return hashlib.sha256(result.stdout).hexdigest(), result.stderr

    assert digest(1, "scalar") == digest(2) == digest(7)


# CI runs the tests of workers under ThreadSanitizer too.
@pytest.mark.parametrize("words", [
    "dump samples/perf.data",
    "dump unsorted/perf.data --format jsonl",
    "dump compressed.data --format csv",
    "dump probes/perf.data",
    "ptwrite probes/perf.data --probes probes/tracefs",
    "ptwrite probes/perf.data --words --format csv",
    "script probes/perf.data --probes probes/tracefs --format jsonl",
    "script probes/perf.data --probes probes/tracefs --event srv:tick,queue:push",
    "script pebs/perf.data --ns -F -dso",
    "script samples/perf.data --show-task-events --show-mmap-events",
    "script unsorted/perf.data --format csv",
    "script compressed.data --format jsonl",
    "script pebs/perf.data --fetch %di -F +iregs",
    "export probes/perf.data --probes probes/tracefs",
    "inject pebs/perf.data --itrace=o --strip",
    "inject samples/perf.data -z",
])
def test_workers_and_vector_level(large, words):
    check_workers(large, words)


@needs_x86
def test_workers_on_branch_flow(tmp_path):
    synth(tmp_path, "flow", "--steps", 60000, "--threads", 30, "--", "date", "-u")
    for words in ("script --itrace=bwe", "script --itrace=cri1000ig --engine libipt",
                  "script --itrace=b --ns -F +flags", "script --itrace=b --format jsonl",
                  "calls --itrace=cr", "export --itrace=cr"):
        check_workers(tmp_path, words)
