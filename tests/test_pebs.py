"""PEBS via Intel PT, against recordings whose truth is known."""

import pytest

from builder import PtRecording, pt
from builder.synth import read_truth, synth
from support import SYNTHETIC, TESTDATA, jsonl, needs_perf, of_kind, perf, ptdump
from truth import assert_in_time_order, load_truth, number, paired

FOLDERS = sorted(SYNTHETIC.glob("*pebs*"))


def flattened(registers):
    return {name: value[0] | value[1] << 64 if "xmm" in name else value
            for name, value in registers.items()}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)
def test_records_match_the_truth(folder):
    events = jsonl("script", folder / "perf.data")
    expected = of_kind("pebs", load_truth(folder / "truth.jsonl"))
    assert_in_time_order(events)
    for sample, true in paired(of_kind("pebs", events), expected, tolerance=0):
        assert ((sample["event"], sample["id"], sample["hw_id"], number(sample["ip"]))
                == (true["event"], true["id"], true["counter"], true["ip"]))
        for key in ("addr", "weight"):
            if key in sample:
                assert number(sample[key]) == true.get(key, 0)
        if "regs" in true:
            assert ({name: number(value) for name, value in sample["iregs"].items()}
                    == flattened(true["regs"]))
        if "branch_stack" in sample:
            assert [[number(branch["from"]), number(branch["to"]), branch["mispred"],
                     branch["cycles"]] for branch in sample["branch_stack"]] == true["lbr"]


@pytest.mark.parametrize("command", ["script", "script --format jsonl", "script --format csv",
                                     "script --format parquet", "report", "export --to folded"])
@pytest.mark.parametrize("jobs", [1, 3])
def test_samples_without_a_name_are_counted(tmp_path, command, jobs):
    folder = SYNTHETIC / "pebs-multi"
    count = len(of_kind("pebs", load_truth(folder / "truth.jsonl")))
    result = ptdump(*command.split(), "--jobs", jobs, "--symfs", tmp_path, "-o", tmp_path / "out",
                    folder / "perf.data")
    assert f"solver: not found; no name for {count} samples" in result.stderr


@needs_perf
def test_text_is_perfs_where_perf_routes_rightly():
    arguments = ("--itrace=oe", "--ns", "-F", "comm,tid,time,period,event,addr,weight,ip,iregs",
                 "-f", "-i", TESTDATA / "synthetic/pebs-multi/perf.data")
    ours, theirs = ptdump("script", *arguments).stdout, perf("script", *arguments)
    assert (sorted(line.split() for line in ours.splitlines())
            == sorted(line.split() for line in theirs.splitlines()))


@pytest.mark.parametrize("options", [(), ("--no-mtc",), ("--per-thread",), ("--cpus", 40)])
def test_large_recordings_match_their_truth(options, tmp_path):
    path = synth(tmp_path, "pebs", "--size", "2M", *options)
    events = jsonl("script", path)
    assert_in_time_order(events)
    for sample, true in paired(of_kind("pebs", events), of_kind("pebs", read_truth(tmp_path)), 0):
        assert (sample["event"], sample["id"]) == (true["event"], true["id"])
    assert (ptdump("script", path, "--jobs", 1, env={"PTDUMP_SIMD": "scalar"}).stdout
            == ptdump("script", path, "--jobs", 4).stdout)


def recording(*names, fields="identifier ip tid time", settings=None, **options):
    rec = PtRecording("", **options)
    events = [rec.pebs_event(name, fields, **(settings or {})) for name in names]
    rec.start(pid=100, time=1000)
    return rec, *events


def samples(rec, tmp_path, *packets):
    if packets:
        rec.trace(pt.psb_plus(tsc=2000), *packets, time=9000)
    return of_kind("pebs", jsonl("script", rec.write(tmp_path / "perf.data")))


def routes(rec, tmp_path, *packets):
    return [(sample["event"], sample.get("hw_id")) for sample in samples(rec, tmp_path, *packets)]


def test_with_one_event_every_record_is_its(tmp_path):
    rec, _ = recording("cycles")
    assert routes(rec, tmp_path, pt.pebs(0x10, [], 2100), pt.pebs(0x20, [3], 2200)) == [
        ("cycles", None), ("cycles", 3)]


def test_with_several_events_an_unknown_counter_is_not_guessed_and_spares_the_others(tmp_path):
    rec, cycles, loads = recording("cycles", "loads")
    rec.hw_id(loads, 33, time=1100)
    rec.hw_id(cycles, 64, time=1200)
    assert routes(rec, tmp_path, pt.pebs(0x10, [], 2100), pt.pebs(0x20, [0, 33], 2200)) == [
        (None, None), (None, 0), ("loads", 33)]
    result = ptdump("script", tmp_path / "perf.data")
    assert result.stdout.count("[unattributed]") == 2
    assert "2 PEBS records could not be attributed" in result.stderr and "above 63" in result.stderr


@pytest.mark.parametrize("id_index", [True, False])
def test_each_cpu_has_its_own_table(id_index, tmp_path):
    rec, cycles, loads = recording("cycles", "loads", cpus=3, id_index=id_index)
    for cpu, event in enumerate((cycles, loads, cycles)):  # the last CPU has no trace
        rec.hw_id(event, 2, cpu=cpu, time=1100)
    for cpu in (0, 1):
        rec.trace(pt.psb_plus(tsc=2000), pt.pebs(0x10, [2], 2100 + cpu), cpu=cpu, time=3000)
    assert routes(rec, tmp_path) == [("cycles", 2), ("loads", 2)]


def test_a_counter_given_to_an_unknown_id_is_no_longer_its_last_owners(tmp_path):
    rec, cycles, loads, gone = recording("cycles", "loads", "gone",
                                         fields="identifier ip tid time cpu")
    rec.hw_id(cycles, 0, time=1100)
    rec.hw_id(gone, 0, time=2150)
    rec.events.remove(gone)
    assert routes(rec, tmp_path, pt.pebs(0x10, [0], 2100), pt.pebs(0x10, [0], 2200)) == [
        ("cycles", 0), (None, 0)]


def test_without_any_times_assignments_go_by_their_place_among_the_aux_records(tmp_path):
    rec, cycles, loads = recording("cycles", "loads", fields="identifier ip tid", timed=False,
                                   threads=[100])
    for event in (cycles, loads, cycles):
        rec.hw_id(event, 1)
        rec.trace(pt.psb_plus(), pt.pebs(0x10, [1], 0))
    assert routes(rec, tmp_path) == [("cycles", 1), ("loads", 1), ("cycles", 1)]


def test_only_a_block_that_ends_in_bep_is_a_record(tmp_path):
    rec, _ = recording("cycles")
    found = samples(rec, tmp_path, pt.pebs(0x10, [0], 2100), pt.bep(),
                    pt.block(4, [0x20, 1, 2200]), pt.tip(0x99),
                    pt.block(31, [1, 2]), pt.tsc(2300), pt.bep(ip=0x30))
    assert [sample["ip"] for sample in found] == ["0x10", "0x30"]


def test_four_byte_registers_and_the_address_from_them(tmp_path):
    rec, _ = recording("cycles", fields="identifier ip tid time regs_intr",
                       settings={"sample_regs_intr": 1 | 1 << 8 | 1 << 10})
    [sample] = samples(rec, tmp_path, pt.block(1, [0x246, 0x8048000, 7], size=4), pt.bep())
    assert (sample["ip"], sample["iregs"]) == ("0x8048000", {"ax": "0x7", "ip": "0x8048000"})
    assert " ABI:1 " in ptdump("script", "-F", "iregs", tmp_path / "perf.data").stdout


@pytest.mark.parametrize("model, word, described", [
    (190, 0x36, "|OP LOAD|LVL L3 hit|SNP HitM|TLB L2 miss|LCK Yes|BLK  N/A"),
    (175, 0x86, "|OP LOAD|LVL L3 hit|SNP Hit|TLB L1 or L2 hit|LCK No|BLK  Data"),
    (182, 0x0c, "|OP LOAD|LVL Remote RAM hit|SNP Fwd|TLB L1 or L2 hit|LCK No|BLK  N/A"),
    (85, 0x01, "|OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK N/A|BLK  N/A"),
])
def test_memory_items(model, word, described, tmp_path):
    rec, _ = recording("loads", fields="identifier ip tid time addr weight_struct data_src",
                       settings={"type": 4, "config": 0x5d0}, cpuid=f"GenuineIntel,6,{model},0")
    [sample] = samples(rec, tmp_path,
                       pt.pebs(0x10, [0], 2100, pt.block(5, [0xbeef, word, 78 << 32 | 9])))
    assert (sample["addr"], sample["weight"], sample["ins_lat"]) == ("0xbeef", 78, 9)
    assert described in ptdump("script", tmp_path / "perf.data").stdout


def test_pebs_hits_and_samples_come_as_one_stream(tmp_path):
    rec = PtRecording("ptw")
    rec.pebs_event("cycles")
    clock = rec.event("cpu-clock", rec.fields)
    rec.start(pid=100, time=1000)
    rec.sample(clock, ip=1, time=2050)
    rec.sample(clock, ip=2, time=2250)
    rec.trace(pt.psb_plus(tsc=2000), pt.tsc(2200), pt.hit(7, 1), pt.pebs(0x10, [0], 2100),
              pt.tsc(2300), pt.ptw(5), time=3000)
    events = jsonl("script", "-", stdin=rec.to_bytes(pipe=True))
    assert [(event["kind"], event["time"]) for event in events] == [
        ("sample", 2050), ("pebs", 2100), ("probe", 2200), ("sample", 2250), ("ptwrite", 2300)]
