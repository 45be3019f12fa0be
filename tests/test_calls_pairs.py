"""calls: --pair, --key, --where, system calls, and probes that begin no call."""

import csv
import io
from collections import defaultdict, deque

import pytest

from builder import Recording, tracepoint_format, tracing_data
from calls_support import Probes, calls
from support import TESTDATA, jsonl, of_kind, ptdump
from truth import load_truth

HITS = TESTDATA / "synthetic/ptw-basic"
PROBES = [HITS / "perf.data", "--probes", HITS / "tracefs"]


class Tracepoints(Recording):
    """Events whose fields are 64-bit numbers. A sample takes 10 ns."""

    def __init__(self, group, **layouts):
        super().__init__(cpus=2)
        self.named = {name: self.event(f"{group}:{name}", "identifier ip tid time cpu period raw",
                                       type=2, config=number)
                      for number, name in enumerate(layouts, 1)}
        self.feature("TRACING_DATA", tracing_data({group: [
            tracepoint_format(name, number, [(f"long {each}", 8) for each in fields.split()], '""')
            for number, (name, fields) in enumerate(layouts.items(), 1)]}))

    def hit(self, name, *values, tid=1):
        self.sample(self.named[name], raw=bytes(8) + self.words(*(v % 2**64 for v in values)),
                    time=self.time + 10, pid=1, tid=tid)


def queue_recording(path, *hits):
    rec = Tracepoints("q", put="id size", get="id", drop="job")
    for hit in hits:
        if hit == "loss":
            rec.record("LOST", rec.words(1, 5), time=rec.time + 10)
        else:
            rec.hit(*hit[1:], tid=hit[0])
    return rec.write(path / "perf.data")


def shapes(*arguments):
    return [(row["fields"].get("size"), row["depth"], row["duration"]) for row in calls(*arguments)]


def test_the_address_of_a_probe_is_no_field_of_a_pair():
    pair = ["--pair", "enqueue,ship", "--key", "order", TESTDATA / "orders/probes.data"]
    rows = calls(*pair)
    assert rows and all(list(row["fields"]) == ["order"] for row in rows)
    assert "__probe_ip" not in ptdump("calls", "--format=csv", *pair).stdout


def test_pairs_nest_within_a_thread(tmp_path):
    path = queue_recording(tmp_path, (1, "put", 7, 1), (2, "put", 7, 2), (1, "put", 7, 3),
                           (1, "get", 0), (1, "get", 0), (3, "get", 0))
    assert shapes("--pair", "put,get", path) == [(1, 0, 40), (2, 0, None), (3, 1, 10)]
    assert {row["function"] for row in calls("--pair", "put,get", path)} == {"q:put"}
    assert "1 exit had no entry" in ptdump("calls", "--pair", "put,get", path).stderr


def test_a_key_closes_the_oldest_entry_in_any_thread(tmp_path):
    path = queue_recording(tmp_path, (1, "put", 7, 1), (1, "put", 8, 2), (2, "put", 7, 3),
                           (3, "get", 7), (3, "get", 7), (3, "drop", 8))
    assert shapes("--pair", "put,get", "--key", "id", path) == [
        (1, 0, 30), (2, 0, None), (3, 0, 20)]
    assert shapes("--pair", "put,drop", "--key", "id=job", path) == [
        (1, 0, None), (2, 0, 40), (3, 0, None)]
    assert shapes("--pair", "put,get", "--key", "id,tid", path) == [
        (1, 0, None), (2, 0, None), (3, 0, None)]


def test_an_entry_can_have_several_exits_and_be_its_own(tmp_path):
    path = queue_recording(tmp_path, (1, "put", 7, 1), (1, "drop", 0), (1, "put", 7, 2),
                           (1, "get", 0))
    assert shapes("--pair", "put,get", "--pair", "put,drop", path) == [(1, 0, 10), (2, 0, 10)]
    assert shapes("--pair", "put,put", path) == [(1, 0, 20), (2, 0, None)]


@pytest.mark.parametrize("key", [[], ["--key", "id"]])
def test_no_pair_is_made_across_a_loss(tmp_path, key):
    path = queue_recording(tmp_path, (1, "put", 7, 1), "loss", (1, "get", 7), (1, "put", 7, 2),
                           (1, "get", 7))
    assert shapes("--pair", "put,get", *key, path) == [(1, 0, None), (2, 0, 10)]


def test_ptwrite_probes_are_paired_as_the_truth_says():
    waiting, wanted = defaultdict(deque), []
    for hit in sorted(of_kind("probe", load_truth(HITS / "truth.jsonl")), key=lambda h: h["time"]):
        if hit["event"] == "queue/push":
            wanted.append([hit["tid"], hit["args"]["depth"], None])
            waiting[hit["tid"]].append(wanted[-1])
        elif hit["event"] == "srv/tick" and waiting[hit["tid"]]:
            waiting[hit["tid"]].popleft()[2] = hit["args"]["n"]
    got = [[row["tid"], row["fields"]["depth"], (row["return_fields"] or {}).get("n")]
           for row in calls("--pair", "queue/push,srv/tick", "--key", "tid", *PROBES)]
    assert any(n for _, _, n in wanted)
    assert sorted(got, key=lambda row: row[0]) == sorted(wanted, key=lambda row: row[0])


@pytest.mark.parametrize("arguments, said", [
    (["--pair", "put"], "two events"),
    (["--pair", "put,gte"], "q:put, q:get, q:drop"),
    (["--key", "id"], "--pair"),
    (["--pair", "put,get", "--key", "di"], "id, size, job"),
    (["--pair", "put,get", "--where", "sym == main"], "duration"),
])
def test_mistakes_are_refused(tmp_path, arguments, said):
    assert said in ptdump("calls", *arguments, queue_recording(tmp_path), status=2).stderr


@pytest.mark.parametrize("condition, wanted", [
    ("duration > 10", [1]), ("self == 10", [2]), ("n > 1", [2, 3]), ("ret != 5", [2]),
    ("return_fields.ret == 5 && fields.n == 1", [1]), ("depth == 1", [2]),
    ('function == "f" && !(n == 2)', [1, 3]),
])
def test_where_chooses_whole_calls(tmp_path, condition, wanted):
    rec = Probes()
    rec.enter(1)
    rec.enter(2)
    rec.leave(2**64 - 1)
    rec.leave(5)
    rec.enter(3)
    path = rec.write(tmp_path / "perf.data")
    assert [row["fields"]["n"] for row in calls("--where", condition, path)] == wanted
    (summary,) = jsonl("calls", "--summary", "--where", condition, path)
    assert summary["count"] == len(wanted)


def syscall_recording(path, arch, *hits, vdso=None):
    rec = Tracepoints("raw_syscalls", sys_enter="id", sys_exit="id ret")
    rec.feature("ARCH", rec.string(arch))
    if vdso:
        rec.mmap("[vdso]", vdso, 0x1000, pid=1, tid=1)
    for hit in hits:
        rec.hit(*hit)
    return rec.write(path / "perf.data")


@pytest.mark.parametrize("arch, vdso, number, name", [
    ("x86_64", None, 1, "write"), ("x86_64", 0x7fff00000000, 257, "openat"),
    ("x86_64", 0xf7f00000, 4, "write"), ("i686", None, 4, "write"), ("aarch64", None, 64, "write"),
    ("s390x", None, 4, "write"), ("riscv64", None, 63, "read"), ("x86_64", None, 9999, None),
    ("vax", None, 1, None),
])
def test_system_calls_have_the_names_of_their_architecture(tmp_path, arch, vdso, number, name):
    path = syscall_recording(tmp_path, arch, ("sys_enter", number), ("sys_exit", number, 0),
                             vdso=vdso)
    numbered = f"syscall_{number}"
    for more in ([], ["--summary"]):
        (row,) = jsonl("calls", *more, "--event", name or numbered, path)
        (cells,) = csv.DictReader(io.StringIO(ptdump("calls", *more, "--format=csv", path).stdout))
        assert (row["function"], row.get("syscall")) == (numbered, name)
        assert (cells["function"], cells["syscall"]) == (numbered, name or "")
        assert f"  {name or numbered}" in ptdump("calls", *more, "--event", numbered, path).stdout


@pytest.mark.parametrize("arch, wanted", [("x86_64", [1]), ("aarch64", [335, 1])])
def test_the_uretprobe_system_call_is_not_the_programs(tmp_path, arch, wanted):
    path = syscall_recording(tmp_path, arch, ("sys_enter", 335), ("sys_exit", -1, 0),
                             ("sys_enter", 1), ("sys_exit", 1, 0))
    assert [row["fields"]["id"] for row in calls(path)] == wanted
    assert "no entry" not in ptdump("calls", path).stderr


def named_functions(rec, folder):
    """Gives the functions at 0x1000 and 0x1080 names, through a JIT's list."""
    rec.mmap("//anon", 0x1000, 0x1000)
    (folder / "tmp").mkdir()
    (folder / f"tmp/perf-{rec.pid}.map").write_text("1000 80 f\n1080 80 g\n")
    return ["--symfs", folder, folder / "perf.data"]


@pytest.mark.parametrize("inner", ["round", "f_1"])
@pytest.mark.parametrize("entry, at", [("f", 0x1000), ("start", 0x1008)])
def test_a_probe_inside_a_function_is_no_entry(tmp_path, inner, entry, at):
    rec = Probes(entries=(entry, inner))
    arguments = named_functions(rec, tmp_path)
    rec.enter(name=entry, at=at)
    rec.enter(name=inner, at=0x1020)
    rec.enter(name=inner, at=0x1020)
    rec.leave()
    rec.write(arguments[-1])
    assert [(row["function"], row["duration"]) for row in calls(*arguments)] == [("f", 30)]
    assert "2 probe hits lay inside" in ptdump("calls", *arguments).stderr


@pytest.mark.parametrize("fires", [True, False])
def test_the_return_probe_of_another_function_opens_nothing(tmp_path, fires):
    rec = Probes(entries=("g",), exits=("f__return",))
    arguments = named_functions(rec, tmp_path)
    for _ in range(3):
        rec.enter(name="g", at=0x1080)
        if fires:
            rec.leave()
    rec.write(arguments[-1])
    assert [(row["depth"], row["returned"]) for row in calls(*arguments)] == [(0, False)] * 3


def test_too_many_waiting_keys_are_refused_with_the_calls_so_far(tmp_path):
    rec = Tracepoints("q", put="id", get="id")
    rec.hit("put", 1)
    rec.hit("get", 1)
    rec.hit("put", 1)
    rec.records.append(rec.records[-1] * 1000000)
    result = ptdump("calls", "--pair", "put,get", "--key", "id", "--summary", "--format=csv",
                    rec.write(tmp_path / "perf.data"), status=1)
    assert "1000000 entries" in result.stderr and "q:put,1000001,1000000,10," in result.stdout
