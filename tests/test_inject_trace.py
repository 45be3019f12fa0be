"""inject: turning a trace into samples, and storing probe definitions beside one."""

import json
import re
from collections import defaultdict

import pytest

from builder import PtRecording, pt, tracing_data
from builder.layout import FEATURES
from builder.synth import needs_x86
from flow_support import Program, begin, recording_of
from inject_support import Parsed, inject, perf_script
from support import BUILD, RECORDED, SYNTHETIC, jsonl, needs_perf, of_kind, perf, ptdump, run

TRACE_RECORDS = {"AUX", "ITRACE_START", "AUX_OUTPUT_HW_ID", "AUXTRACE", "AUXTRACE_INFO"}
BASIC = SYNTHETIC / "ptw-basic"


def truth(name, kind):
    lines = (SYNTHETIC / name / "truth.jsonl").read_text().splitlines()
    return of_kind(kind, map(json.loads, lines))


def by_thread(pairs):
    threads = defaultdict(list)
    for tid, value in pairs:
        threads[int(tid)].append(value)
    return threads


def synthesize(name, tmp_path, *options):
    folder = SYNTHETIC / name
    probes = ["--probes", folder / "tracefs"] * (folder / "tracefs").exists()
    return inject(folder / "perf.data", tmp_path / "out", *probes, *options)


def printed_arguments(text):
    """A `char` comes out as its code."""
    return {name: (ord(char) if char else 0) if not number else int(number, 0)
            for name, char, number in re.findall(r"(\w+)=(?:'(.?)'|(\S+))", text, re.DOTALL)}


@needs_perf
@pytest.mark.parametrize("name, options", [
    ("ptw-basic", ""), ("ptw-basic", "--container=pipe"), ("ptw-basic", "--byte-order=big -z"),
    ("ptw-hard", ""), ("ptw-timeless", ""), ("ptw-pipe", "--container=file --strip")])
def test_perf_prints_each_hit_as_a_tracepoint(name, options, tmp_path):
    out = synthesize(name, tmp_path, "--itrace=w", *options.split())
    assert not TRACE_RECORDS & set(Parsed(out).types())
    assert FEATURES["AUXTRACE"] not in Parsed(out).features

    hits = re.findall(r"(\d+) +(\w+:\w+): +\([0-9a-f]+\) (.*)",
                      perf_script(out, "-F", "trace:tid,event,trace"))
    assert by_thread((tid, (event, printed_arguments(text))) for tid, event, text in hits
                     if not event.startswith("unknown:")) == by_thread(
        (hit["tid"], (hit["event"].replace("/", ":"), hit["args"]))
        for hit in truth(name, "probe") if hit["event"])


@needs_perf
@pytest.mark.parametrize("name", ["ptw-basic", "ptw-timeless"])
def test_perf_prints_the_programs_own_ptwrites(name, tmp_path):
    text = perf_script(synthesize(name, tmp_path, "--itrace=w"), "-F", "synth:tid,synth")
    assert by_thread((tid, int(payload, 16)) for tid, payload
                     in re.findall(r"(\d+) +IP: 1 payload: (\w+)", text)) == by_thread(
        (word["tid"], word["payload"]) for word in truth(name, "ptwrite"))


@needs_perf
def test_words_come_out_as_perf_decodes_them(tmp_path):
    fields = ["-F", "synth:comm,tid,cpu,event,synth,ip,dso"]
    out = synthesize("ptw-basic", tmp_path, "--itrace=w", "--words")
    assert sorted(perf_script(out, *fields).splitlines()) == sorted(
        perf_script(BASIC / "perf.data", "--itrace=qw", *fields).splitlines()) != []


@needs_perf
@pytest.mark.parametrize("container", ["file", "pipe"])
def test_a_hit_with_no_definition_gets_a_format(container, tmp_path):
    rec = PtRecording()
    rec.start(time=10)
    rec.trace(pt.psb_plus(tsc=20), pt.hit(7, 1, 2), pt.hit(8, 3), pt.hit(7, 4, 5), time=30)
    out = inject(rec.write(tmp_path / "in"), tmp_path / "out", "--itrace=w",
                 f"--container={container}")
    assert re.findall(r"(\w+:\w+): +\(0\) (.*)", perf_script(out)) == [
        ("unknown:probe_7", "arg1=0x1 arg2=0x2"), ("unknown:probe_8", "arg1=0x3"),
        ("unknown:probe_7", "arg1=0x4 arg2=0x5")]


PEBS = sorted(path.name for path in SYNTHETIC.glob("pebs-*"))


@pytest.mark.parametrize("name", PEBS)
def test_pebs_records_become_samples_of_their_events(name, tmp_path):
    samples = of_kind("sample", jsonl("script", synthesize(name, tmp_path, "--itrace=o")))
    assert by_thread((s["tid"], (s["event"], s["id"], int(s["ip"], 16))) for s in samples) == \
        by_thread((t["tid"], (t["event"], t["id"], t["ip"])) for t in truth(name, "pebs"))


@needs_perf
@pytest.mark.parametrize("options", [[], ["-z", "--container=pipe"]])
def test_perf_sees_the_pebs_samples_that_it_would_make(options, tmp_path):
    def listing(path, *more):
        text = perf_script(path, "--ns", "-F", "hw:tid,time,event,ip,sym,iregs,addr,weight",
                           "-F", "raw:tid,time,period,event,ip,sym", *more)
        return sorted(line.split() for line in text.splitlines())

    out = synthesize("pebs-multi", tmp_path, "--itrace=o", *options)
    assert listing(out) == listing(SYNTHETIC / "pebs-multi/perf.data", "--itrace=o") != []


@needs_perf
def test_gaps_become_errors(tmp_path):
    out = synthesize("ptw-hard", tmp_path, "--itrace=we")
    assert perf_script(out).count("instruction trace error") == len(truth("ptw-hard", "gap"))


@pytest.mark.parametrize("strip", [False, True])
def test_strip_drops_the_recordings_own_samples(strip, tmp_path):
    rec = PtRecording()
    sampling = rec.sampling_event()
    rec.start(time=10)
    rec.switch_to(100, time=11)
    rec.sample(sampling, aux=pt.psb_plus(tsc=20) + pt.ptw(0x1234), time=30)
    out = inject(rec.write(tmp_path / "in"), tmp_path / "out", "--itrace=w", *["--strip"] * strip)
    assert ("SWITCH_CPU_WIDE" not in Parsed(out).types()) == strip
    assert [e["event"] for e in jsonl("script", out)] == ["ptwrite", "cpu-clock"][:2 - strip]
    assert pt.psb_plus(tsc=20) not in out.read_bytes()


def test_filters_apply_to_what_is_made(tmp_path):
    wanted = truth("ptw-basic", "probe")[0]
    event = wanted["event"].replace("/", ":")
    out = synthesize("ptw-basic", tmp_path, "--itrace=w", "--tid", wanted["tid"], "--event", event)
    assert [(e["tid"], e["event"]) for e in jsonl("script", out)] == [
        (hit["tid"], event) for hit in truth("ptw-basic", "probe")
        if (hit["tid"], hit["event"]) == (wanted["tid"], wanted["event"])]


def test_a_recording_with_no_trace_is_left_alone(tmp_path):
    path = RECORDED / "x86_64/callchain.data"
    result = ptdump("inject", path, "-o", tmp_path / "out", "--itrace=w", "--strip")
    assert "has no trace" in result.stderr
    assert Parsed(tmp_path / "out").records == Parsed(path).records
    assert "needs --itrace" in ptdump("inject", path, "--strip", status=2).stderr


def hits(path, *options):
    return of_kind("probe", jsonl("ptwrite", path, *options))


@pytest.mark.parametrize("options", ["", "--container=pipe", "--byte-order=big -z"])
def test_stored_probes_decode_with_no_option(options, tmp_path):
    out = synthesize("ptw-basic", tmp_path, *options.split())
    assert hits(out) == hits(BASIC / "perf.data", "--probes", BASIC / "tracefs")
    assert all(hit["event"] and hit["verified"] for hit in hits(out))


@needs_perf
def test_perf_opens_and_passes_on_stored_probes(tmp_path):
    out = synthesize("ptw-basic", tmp_path)
    assert perf_script(out, "--itrace=qwe") == perf_script(BASIC / "perf.data", "--itrace=qwe")
    perf("inject", "-i", out, "-o", tmp_path / "again")
    assert {hit["event"] for hit in hits(tmp_path / "again")} == {
        hit["event"].replace("/", ":") for hit in truth("ptw-basic", "probe")}


def saved(*events, version=1):
    lines = [f"ptdump-probes {version}"]
    for name, number in events:
        lines += [f"event app/{name} {number}", f"ptw:app/{name} /bin/app:0x10 n=%di:u64"]
    return lines + ["end"]


def with_printk(lines):
    rec = PtRecording()
    rec.feature("TRACING_DATA", tracing_data({}, printk='0xffff0000 : "the kernel\'s"\n' + "".join(
        f'0x707464756d700000 : "{line}"\n' for line in lines)))
    rec.start(time=10)
    rec.trace(pt.psb_plus(tsc=20), pt.hit(7, 1), pt.hit(8, 2), time=30)
    return rec


def test_new_probes_go_before_those_that_are_stored(tmp_path):
    path = with_printk(saved(("old", 7), ("other", 8))).write(tmp_path / "in")
    assert [hit["event"] for hit in hits(path)] == ["app:old", "app:other"]
    (tmp_path / "saved").write_text("\n".join(saved(("new", 7))))
    out = inject(path, tmp_path / "out", "--probes", tmp_path / "saved")
    assert [hit["event"] for hit in hits(out)] == ["app:new", "app:other"]
    assert out.read_bytes().count(b"the kernel's") == out.read_bytes().count(b"ptdump-probes") == 1


def test_a_newer_version_of_stored_probes_is_not_guessed_at(tmp_path):
    path = with_printk(saved(("old", 7), version=2)).write(tmp_path / "in")
    result = ptdump("ptwrite", path, status=None)
    assert "version 2" in result.stderr and "app:old" not in result.stdout


FLOW = SYNTHETIC / "flow-pebs"


@needs_perf
@pytest.mark.parametrize("container", ["file", "pipe"])
def test_branches_become_samples(container, tmp_path):
    out = synthesize(FLOW.name, tmp_path, "--itrace=b", "--symfs", FLOW / "symfs",
                     f"--container={container}")
    branches = re.findall(r"flowprog +(\d+) .* branches:u: +(\w+) .*=> +(\w+)", perf_script(out))
    assert by_thread((tid, (int(source, 16), int(target, 16)))
                     for tid, source, target in branches) == by_thread(
        (branch["tid"], (branch["from"], branch["to"])) for branch in truth(FLOW.name, "branch"))


@needs_perf
def test_instructions_become_the_samples_that_perf_makes(tmp_path):
    options = ["--symfs", FLOW / "symfs", "-F", "hw:tid,period,event,ip"]
    out = synthesize(FLOW.name, tmp_path, "--itrace=i100i", *options[:2])
    assert sorted(perf_script(out, *options).splitlines()) == sorted(
        perf_script(FLOW / "perf.data", "--itrace=i100i", *options).splitlines()) != []


def transaction_recording(tmp_path):
    """One transaction commits, and the next aborts."""
    p = Program(tmp_path / "a", "a: xbegin fail; b: xend; c: jmp a; fail: syscall")
    rec = recording_of(p)
    rec.trace(begin(p.a), pt.mode_tsx(True), pt.fup(p.a), pt.mode_tsx(), pt.fup(p.b),
              pt.mode_tsx(True), pt.fup(p.a), pt.mode_tsx(abort=True), pt.fup(p.b), pt.tip(p.fail),
              pt.pgd(), time=2000)
    return rec.write(tmp_path / "perf.data")


@needs_perf
@needs_x86
@pytest.mark.parametrize("options", ["--container=file", "--container=pipe", "--byte-order=big"])
def test_transactions_become_the_samples_that_perf_makes(tmp_path, options):
    path, fields = transaction_recording(tmp_path), ["-F", "tid,period,event,ip"]
    expected = perf_script(path, "--itrace=x", *fields).split()
    assert expected.count("transactions:") == 4
    assert perf_script(inject(path, tmp_path / "out", "--itrace=x", options),
                       *fields).split() == expected


@needs_x86
@pytest.mark.parametrize("letters, status", [("I", 2), ("bG", 2), ("L", 2), ("bp", 0)])
def test_letters_that_make_no_samples_are_named(tmp_path, letters, status):
    result = ptdump("inject", transaction_recording(tmp_path), f"--itrace={letters}",
                    "-o", tmp_path / "out", status=status)
    assert re.search(f"--itrace=.*{letters[-1]}", result.stderr)
    assert (tmp_path / "out").exists() == (status == 0)


def test_no_sample_is_written_that_readers_would_give_to_another_event(tmp_path):
    rec = PtRecording("")
    rec.pebs_event("cycles", "ip tid time")
    rec.start(pid=100, time=1000)
    rec.trace(pt.psb_plus(tsc=2000), pt.pebs(0x400000, [0], 2100), time=3000)
    result = ptdump("inject", rec.write(tmp_path / "perf.data"), "--itrace=o",
                    "-o", tmp_path / "out", status=1)
    assert "ids in one place" in result.stderr and not (tmp_path / "out").exists()


@pytest.mark.parametrize("container", ["file", "pipe"])
def test_the_output_does_not_depend_on_the_workers(tmp_path, container):
    """Hits without definitions get their events late, and the samples fill several zstd frames."""
    source = tmp_path / "perf.data"
    run(BUILD / "tests/builder/synth", "probes", "-o", source, "--size", 2 << 20)
    one, many = (inject(source, tmp_path / str(jobs), "--itrace=w", "-z", "--container", container,
                        "--jobs", jobs).read_bytes() for jobs in (1, 5))
    assert one == many and one.count(bytes.fromhex("28b52ffd")) > 1
    hits = ptdump("ptwrite", source).stdout.count("\n")
    assert hits > 10000 and jsonl("info", tmp_path / "5")[0]["samples"] == hits
