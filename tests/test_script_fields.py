"""Tracepoint fields, registers and call chains in ptdump script."""

import csv
import io
import re
import struct

import pytest

from builder import Recording, tracepoint_format, tracing_data
from support import TESTDATA, jsonl, of_kind, ptdump

X86 = TESTDATA / "recorded/x86_64"
USER, KERNEL, DEFERRED = (marker % 2**64 for marker in (-512, -128, -640))
NAMES = ["alpha", "beta", "two words", ""]


def fields_of(path, event):
    return [sample["fields"] for sample in jsonl("script", path, "--event", event)]


@pytest.mark.parametrize("name", ["uprobe-args", "uprobe-types"])
def test_values_read_as_the_kernel_prints_them(name):
    def values(text):
        return sorted(re.findall(r"(\w+): \([^)]*\) (.*)", text))

    kernels = (X86 / f"{name}.ftrace.txt").read_text(errors="backslashreplace")
    ours = values(ptdump("script", X86 / f"{name}.data").stdout)
    assert ours and ours == values(kernels)


@pytest.mark.parametrize("path", ["x86_64/uprobe-args", "s390x/uprobe", "arm64/uprobe-regs"])
def test_typed_fields_are_those_that_demo_passed(path):
    calls = fields_of(TESTDATA / f"recorded/{path}.data", "demo:work")
    assert len(calls) == 10
    for i, fields in enumerate(calls):
        expected = dict(fd=3 + i, name=NAMES[i % 4], count=1000 + i, delta=-5 - i,
                        flags=hex(0xf0 + i), id=100 + i, level=-i, big=hex(0x1122334455667700 + i))
        if "arm64" not in path:
            expected["vals"] = [i, -i, 10 * i, 7]
        assert expected.items() <= fields.items()


def test_chars_string_arrays_and_a_string_that_faulted():
    fields = fields_of(X86 / "uprobe-args.data", "work")[1]
    assert (fields["letter"], fields["names"], fields["bad"]) == ("b", NAMES, None)


def test_csv_of_one_tracepoint_has_a_column_for_each_field():
    text = ptdump("script", X86 / "uprobe-args.data", "--event", "work", "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    assert [(row["name"], row["delta"], row["field_comm"]) for row in rows] == [
        (NAMES[i % 4], str(-5 - i), "demo") for i in range(10)]


def test_without_tracing_data_samples_show_their_bytes():
    samples = jsonl("script", X86 / "killed-tracepoint.data", status=3)
    assert [struct.unpack_from("<q", bytes.fromhex(sample["raw"]), 24)[0]
            for sample in samples] == list(range(200))


def test_lost_samples_are_counted_once():
    rec = Recording()
    rec.event()
    rec.record("LOST", rec.words(1, 700), time=10)
    rec.record("LOST_SAMPLES", rec.words(700), time=0)
    assert [(event["reason"], event["count"])
            for event in jsonl("script", "-", stdin=rec.to_bytes())] == [("samples", 700)]


def ring_buffer_payloads(page):
    """The payloads in one ftrace page, which holds no record longer than 112 bytes."""
    end, at = 16 + struct.unpack_from("<I", page, 8)[0] % 2**27, 16
    while at < end:
        words = page[at] & 31
        if words <= 28:
            yield page[at + 4:at + 4 + 4 * words]
        at += 4 + 4 * words if words <= 28 else 8


def tracepoint_recording(systems, fields="identifier ip tid time cpu raw", **settings):
    rec = Recording()
    rec.feature("TRACING_DATA", tracing_data(systems))
    events = {}
    for system, formats in systems.items():
        for text in formats:
            name, number = re.match(r"name: (\S+)\nID: (\d+)", text).groups()
            events[int(number)] = rec.event(f"{system}:{name}", fields, type=2, config=int(number),
                                            **settings)
    return rec, events


def test_function_graph_durations_are_the_kernels():
    formats = [path.read_text() for path in sorted(X86.glob("formats/ftrace-funcgraph_e*"))]
    rec, events = tracepoint_recording({"ftrace": formats})
    for n, payload in enumerate(ring_buffer_payloads((X86 / "funcgraph/cpu0.raw").read_bytes())):
        rec.sample(events[payload[0]], raw=payload, time=1 + n)
    exits = jsonl("script", "-", "--event", "funcgraph_exit", stdin=rec.to_bytes())
    durations = re.findall(r"(\d+)\.(\d{3}) us", (X86 / "funcgraph/trace.txt").read_text())
    assert durations and [int("".join(digits)) for digits in durations] == [
        int(str(fields["rettime"]), 0) - int(str(fields["calltime"]), 0)
        for fields in (sample["fields"] for sample in exits)]


def test_function_graph_exit_with_a_return_value():
    layout = [("unsigned long func", 8), ("long retval", 8), ("int depth", 4),
              ("unsigned int overrun", 4), ("u64 calltime", 8), ("u64 rettime", 8)]
    rec, events = tracepoint_recording(
        {"ftrace": [tracepoint_format("funcgraph_exit", 10, layout, '"%d", REC->depth')]})
    rec.sample(events[10], raw=bytes(8) + struct.pack("<QqiIQQ", 5, -9, 2, 0, 100, 175))
    [sample] = jsonl("script", "-", stdin=rec.to_bytes())
    assert dict(retval=-9, depth=2, calltime=100, rettime=175).items() <= sample["fields"].items()


@pytest.mark.parametrize("release, group, definition, di", [
    ("6.14.0-1", "fprobes", None, None),
    ("7.0.0", "demo", "f:demo/entry vfs_write", None),
    ("6.13.9", "fprobes", None, "0x1"),
    ("6.14.0", "demo", None, "0x1"),
    ("6.14.0", "fprobes", "p:fprobes/entry vfs_write", "0x1"),
])
def test_registers_that_an_fprobe_does_not_save_are_null(release, group, definition, di, tmp_path):
    text = tracepoint_format("entry", 50, [("unsigned long __probe_ip", 8)], '""')
    rec, events = tracepoint_recording({group: [text]}, "identifier ip tid time raw regs_intr",
                                       sample_regs_intr=1 << 5 | 1 << 7 | 1 << 8)
    rec.feature("OSRELEASE", rec.string(release))
    rec.sample(events[50], raw=bytes(16), regs_intr=[1, 2, 3])
    (tmp_path / "dynamic_events").write_text(f"{definition or ''}\n")
    [sample] = jsonl("script", "-", "--probes", tmp_path, stdin=rec.to_bytes())
    assert sample["iregs"] == {"di": di, "sp": "0x2", "ip": "0x3"}


def chains(rec):
    return [(sample["time"], [int(frame["ip"], 16) for frame in sample["callchain"]])
            for sample in of_kind("sample", jsonl("script", "-", stdin=rec.to_bytes()))]


def deferring():
    rec = Recording()
    rec.event(fields="identifier ip tid time callchain", defer_callchain=1)
    return rec


def test_deferred_call_chains_join_their_samples_in_place():
    rec = deferring()
    rec.sample(callchain=[KERNEL, 1, DEFERRED, 77], pid=100, time=10)
    rec.sample(callchain=[KERNEL, 2, DEFERRED, 77], pid=200, time=20)
    rec.sample(callchain=[KERNEL, 3, DEFERRED, 77], pid=100, time=30)
    rec.sample(callchain=[KERNEL, 4, DEFERRED, 78], pid=300, time=35)
    rec.deferred_callchain(77, [USER, 8, 9], pid=100, time=40)
    rec.deferred_callchain(99, [USER, 6], pid=200, time=50)
    assert chains(rec) == [(10, [1, 8, 9]), (20, [2]), (30, [3, 8, 9]), (35, [4])]


def test_a_call_chain_that_is_deferred_for_very_long_still_arrives():
    rec = deferring()
    rec.sample(callchain=[KERNEL, 1, DEFERRED, 77], pid=100, time=10)
    rec.sample(callchain=[USER, 2], pid=200, time=20)
    rec.records += rec.records[-1:] * 80000
    rec.deferred_callchain(77, [USER, 8], pid=100, time=40)
    found = chains(rec)
    assert len(found) == 80002 and found.count((10, [1, 8])) == 1


@pytest.mark.parametrize("fields, expected", [
    ("comm,tid", "demo 100"),
    ("-period,-ip,+pid,+weight,+uregs", "demo 100/100 [000] 1.000000: cpu-clock:"),
    ("sw:period", "1"),
])
def test_choosing_fields(fields, expected):
    rec = Recording()
    rec.event()
    rec.comm("demo")
    rec.sample(ip=0x10, time=10**9 + 5)
    line = ptdump("script", "-", "-F", fields, stdin=rec.to_bytes()).stdout
    assert line.split() == expected.split()


@pytest.mark.parametrize("option, named", [("-Fcomm,srccode", "srccode"), ("-Fcomm,+ip", "+"),
                                           ("--itrace=Z", "'Z'"), ("--time=5,1", "5,1")])
def test_a_bad_option_is_refused_by_name(option, named):
    assert named in ptdump("script", option, X86 / "callchain.data", status=2).stderr


def test_max_stack_0_leaves_the_place_of_the_stack_empty():
    rec = Recording()
    rec.event(fields="identifier ip tid time callchain")
    rec.sample(ip=1, callchain=[USER, 1, 2])
    words = ("script", "-", "--max-stack", 0)
    assert ptdump(*words, "-F", "tid,ip", stdin=rec.to_bytes()).stdout == "    100 \n\n"
    assert not jsonl(*words, stdin=rec.to_bytes())[0].get("callchain")


def test_the_output_of_a_bpf_program_is_dumped_with_its_text():
    rec = Recording()
    rec.event("bpf-output", "identifier tid raw", config=10)
    rec.sample(raw=b"hello, bpf\0\0")
    rec.sample(raw=b"a\0b\1")
    text = ptdump("script", "-", "-F", "bpf-output", stdin=rec.to_bytes()).stdout
    assert [line for line in text.splitlines() if line] == [
        "      BPF output: 0000: 68 65 6c 6c 6f 2c 20 62  hello, b",
        "                  0008: 70 66 00 00              pf..    ",
        '      BPF string: "hello, bpf"',
        "      BPF output: 0000: 61 00 62 01              a.b.    "]


def test_samples_that_a_bpf_filter_dropped_are_not_lost():
    rec = Recording()
    rec.event()
    rec.sample(time=5)
    rec.record("LOST_SAMPLES", rec.words(4321), misc=1 << 15, time=10)
    result = ptdump("script", "-", "--format", "jsonl", stdin=rec.to_bytes())
    assert "4321" not in result.stdout and "lost" not in result.stderr


def test_no_itrace_leaves_the_records_alone():
    words = ("script", TESTDATA / "synthetic/ptw-basic/perf.data", "--show-task-events")
    whole = ptdump(*words).stdout.splitlines()
    records = [line for line in whole if "PERF_RECORD_" in line]
    assert 0 < len(records) < len(whole)
    assert ptdump(*words, "--no-itrace").stdout.splitlines() == records


def test_stacks_with_the_same_outer_frames_are_each_printed_whole():
    """Text is copied from the stack before, which must not outlast a change of process or maps."""
    rec = Recording()
    rec.event(fields="identifier ip tid time callchain")
    outer, expected = list(range(0x1100, 0x1100 + 600)), []

    def sample(chain, binary, **where):
        rec.sample(callchain=[USER, *chain], time=rec.time + 1, **where)
        expected.append([f"{address:x} ({binary})" for address in chain])

    rec.mmap("/second", 0x1000, pid=200)
    rec.mmap("/first", 0x1000, pid=100)
    for inner, depth in (1, 20), (2, 20), (0, 12), (0, 12), (3, 30), (1, 3), (0, 256), (2, 600):
        sample([0x1010 + inner] * inner + outer[-depth:], "/first")
    sample(outer[-20:], "/second", pid=200)
    rec.mmap("/third", 0x1000, time=rec.time + 1)
    sample(outer[-20:], "/third")
    text = ptdump("script", "-", "-F", "ip,dso", stdin=rec.to_bytes()).stdout
    assert [[line.strip() for line in stack.strip().splitlines()]
            for stack in text.split("\n\n") if stack.strip()] == expected
