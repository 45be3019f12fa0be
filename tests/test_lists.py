"""evlist, buildid-list and script --header: what a recording says about itself, in perf's words."""

import re

import pytest

from builder import Recording
from support import TESTDATA, jsonl, needs_perf, perf, ptdump, run

X86 = TESTDATA / "recorded/x86_64"
FIRST_ID, SECOND_ID = bytes(range(20)), bytes(range(100, 116))
UPDATE_NAME = 2


def grouped():
    rec = Recording()
    rec.event("cycles:u", type=0, sample_period=4000, freq=1, precise_ip=2, exclude_kernel=1)
    rec.event("faults", config=2, sample_period=7)
    rec.event("cs", config=3)
    rec.feature(17, rec.pack("I", 1) + rec.string("{anon_group}") + rec.pack("II", 0, 2))
    rec.feature(11, rec.pack("I", 3) + b"".join(map(rec.string, ["perf", "record", "it's"])))
    return rec


@pytest.mark.parametrize("pipe", [False, True])
@pytest.mark.parametrize("options, expected", [
    ([], ["cycles:u", "faults", "cs"]),
    (["-g"], ["{cycles:u,faults}", "cs"]),
    (["-F"], ["cycles:u: sample_freq=4000", "faults: sample_period=7", "cs: sample_period=1"]),
])
def test_evlist(pipe, options, expected):
    text = ptdump("evlist", "-", *options, stdin=grouped().to_bytes(pipe=pipe)).stdout
    assert text.splitlines() == expected


def test_evlist_names_the_fields_of_a_tracepoint():
    text = ptdump("evlist", "--trace-fields", X86 / "sched.data").stdout
    assert "sched:sched_waking: trace_fields: comm,pid,prio,target_cpu\n" in text
    assert "dummy:u: (not a tracepoint)\n" in text


def members(text):
    """Newer perfs add names in parentheses, and show a type and a config of zero."""
    text = re.sub(r" \(\w+\)|(type|config)(:| =) 0\b( \(\w+\))?, ", "", text)
    return [line.split() for line in text.splitlines()]


@needs_perf
def test_attrs_are_spelt_as_by_perf(tmp_path):
    path = grouped().write(tmp_path / "perf.data")
    assert members(ptdump("evlist", "-v", path).stdout) == members(
        re.sub("# Tip.*\n", "", perf("evlist", "-v", "-i", path)))


def steady_lines(text):
    varying = ("# event", "# missing", "# bpf", "# btf", "# clockid freq")
    return [" ".join(line.split()) for line in text.splitlines() if not line.startswith(varying)]


@needs_perf
@pytest.mark.parametrize("options", [[], ["-I"]])
def test_the_header_of_a_recording_made_here_is_perfs(options, tmp_path):
    path = tmp_path / "perf.data"
    if run("perf", "record", "-N", "-k", "monotonic", "-e", "{cpu-clock,faults}", "-o", path,
           "echo", "it's", status=None).returncode:
        pytest.skip("perf cannot record here")
    words = ("script", "--header-only", *options, "-i", path)
    assert steady_lines(ptdump(*words).stdout) == steady_lines(perf(*words))


@pytest.mark.parametrize("pipe", [False, True])
def test_the_header_comes_before_the_samples_as_comments(pipe):
    rec = grouped()
    rec.feature("HOSTNAME", rec.string("two\nlines"))
    rec.sample(pid=77)
    *header, sample = ptdump("script", "-", "--header", "-F", "tid",
                             stdin=rec.to_bytes(pipe=pipe)).stdout.splitlines()
    assert sample.split() == ["77"] and all(line.startswith("#") for line in header)
    assert {"# group: {cycles:u,faults}", "# cmdline : perf record it\\'s "} <= set(header)
    assert sum(line.startswith("# event : name = ") for line in header) == 3


def test_a_feature_that_is_cut_short_is_named():
    rec = grouped()
    rec.features[11] = rec.features[11][:9]
    assert "# CMDLINE does not have perf's layout" in ptdump(
        "script", "--header-only", "-", stdin=rec.to_bytes()).stdout


def build_id_entry(rec, name, build_id):
    body = rec.pack("I", 2**32 - 1) + build_id.ljust(20, b"\0") + bytes([len(build_id), 0, 0, 0])
    return rec.framed(67, body + name.encode().ljust(64, b"\0"), 2 | 1 << 15)


def with_binaries(**settings):
    rec = Recording(**settings)
    rec.event()
    rec.mmap("/opt/idle", 0x1000)
    rec.mmap("/opt/busy", 0x2000)
    rec.sample(ip=0x2000, time=9)
    return rec, [build_id_entry(rec, "/opt/idle", FIRST_ID),
                 build_id_entry(rec, "/opt/busy", SECOND_ID)]


def build_ids(data, *options):
    text = ptdump("buildid-list", "-i", "-", *options, stdin=data).stdout
    return [tuple(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize("byte_order", ["little", "big"])
def test_build_ids_of_the_header(byte_order):
    rec, entries = with_binaries(byte_order=byte_order)
    rec.feature(2, b"".join(entries + entries[:1]))
    busy, idle = (SECOND_ID.hex(), "/opt/busy"), (FIRST_ID.hex(), "/opt/idle")
    assert build_ids(rec.to_bytes()) == [busy, idle]
    assert build_ids(rec.to_bytes(), "--with-hits") == [busy]


def test_build_ids_of_a_pipe_come_from_its_records():
    rec, entries = with_binaries()
    rec.records += entries
    rec.mmap("/opt/mapped", 0x3000, build_id=FIRST_ID)
    rec.sample(ip=0x3000, time=10)
    assert build_ids(rec.to_bytes(pipe=True)) == [(SECOND_ID.hex(), "/opt/busy"),
                                                  (FIRST_ID.hex(), "/opt/mapped")]


def test_the_build_id_of_an_elf_file():
    expected = re.search(r"Build ID: (\w+)", run("readelf", "-n", X86 / "demo").stdout)[1]
    assert ptdump("buildid-list", "-i", X86 / "demo").stdout == expected + "\n"


def rename(rec, number, name):
    rec.record("EVENT_UPDATE", rec.words(UPDATE_NAME, number) + name.encode().ljust(32, b"\0"))


def test_an_update_names_a_lone_event_whatever_its_id():
    rec = Recording()
    rec.event()
    rename(rec, 999, "slots")
    rec.sample()
    assert ptdump("evlist", "-", stdin=rec.to_bytes(pipe=True)).stdout == "slots\n"


@pytest.mark.parametrize("earlier_samples", [1, 30000])
@pytest.mark.parametrize("options, expected", [([], ["late", "other", "late"]),
                                               (["--event", "late"], ["late", "late"])])
def test_samples_after_an_update_have_the_new_name(earlier_samples, options, expected):
    rec = Recording()
    renamed, other = rec.event("early"), rec.event("other")
    rec.sample(renamed, time=1)
    rec.round()
    rec.records *= earlier_samples
    rename(rec, renamed.ids[0], "late")
    for event in renamed, other, renamed:
        rec.sample(event, time=rec.time + 10**9)
    rows = jsonl("script", "-", "--time", "1,", *options, stdin=rec.to_bytes(pipe=True))
    assert [row["event"] for row in rows] == expected
