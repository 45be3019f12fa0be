"""The weights of folded stacks, flame graphs and pprof profiles, and the viewers that read them."""

import gzip
import json
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest

from browser import Browser, needs_chromium
from builder import Recording, tracepoint_format, tracing_data
from calls_support import Probes, phase, timeline
from report_support import (KERNEL, ORDERS, USER, Profile, Schedule, entries, folded, functions_of,
                            with_symfs)
from support import TESTDATA, jsonl, of_kind, ptdump, run
from truth import load_truth

SVG = "{http://www.w3.org/2000/svg}"
INLINES = [*with_symfs(TESTDATA / "stacks/cxx-gcc"), "--event", "cpu-clock"]
HOSTILE = [b"</title><script>alert(1)</script>", b"]]>&amp;\"'", b"\x1b[2J\xff\xef\xbf\xbf", b"a;b"]


def test_stacks_weigh_their_periods_unless_all_are_alike(tmp_path):
    rec = Profile()
    for stack, period in ("mf", 10), ("mf", 10), ("mg", 980):
        rec.stack(stack, period=period)
    arguments = rec.save(tmp_path)
    assert folded(*arguments) == {"app;m;f": 20, "app;m;g": 980}
    assert folded(*arguments, "--weight", "samples") == {"app;m;f": 2, "app;m;g": 1}
    assert folded(*arguments, "--symbols", "f") == {"app;m;f": 2}
    assert folded(*arguments, "--symbols", "f", "--weight", "period") == {"app;m;f": 20}


def test_slices_of_adapted_periods_add_up(tmp_path):
    rec = Profile(freq=1)
    rec.stack("f", period=10)
    rec.stack("f", period=500)
    arguments = rec.save(tmp_path)
    assert [folded(*arguments, "--slice", part) for part in ("1/2", "2/2")] == [{"app;f": 10},
                                                                                {"app;f": 500}]


def test_only_like_events_are_added(tmp_path):
    rec = Profile("cpu_core/cycles/")
    fields = " ".join(rec.events[0].fields)
    faults, atom = rec.event("page-faults", fields, config=2), rec.event("cpu_atom/cycles/", fields)
    rec.stack("p", event=faults)
    rec.stack("f", period=3)
    rec.stack("f", event=atom, period=4)
    arguments = rec.save(tmp_path)
    assert folded(*arguments) == {"app;f": 7}
    assert "others: page-faults" in ptdump("export", "--to", "folded", *arguments).stderr
    assert folded(*arguments, "--event", "page-faults") == {"app;p": 1}


@pytest.mark.parametrize("first, second, weight", [
    ("cycles/aux-output/uppp", "instructions/aux-output/uppp", 3),
    ("cycles/period=9/", "instructions/period=9/", 3),
    ("armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/", 7)])
def test_what_stands_before_a_slash_is_not_always_a_pmu(tmp_path, first, second, weight):
    rec = Profile(first)
    other = rec.event(second, " ".join(rec.events[0].fields))
    rec.stack("f", period=3)
    rec.stack("f", event=other, period=4)
    assert folded(*rec.save(tmp_path), "--weight", "period") == {"app;f": weight}


def test_hits_fold_by_a_weight_that_is_asked_for():
    folder = TESTDATA / "synthetic/ptw-basic"
    hits = of_kind("probe", load_truth(folder / "truth.jsonl"))
    found = folded(folder / "perf.data", "--probes", folder / "tracefs", "--weight", "depth")
    assert sum(found.values()) == sum(hit["args"].get("depth", 0) for hit in hits) > 0


def test_folded_stacks_have_the_frames_of_script():
    assert folded(*INLINES) == Counter(
        ";".join([sample["comm"], *(sym for sym, _ in functions_of(sample)[::-1])])
        for sample in of_kind("sample", jsonl("script", *INLINES)))


def packed_off_cpu(byte_order):
    """As Linux 6.16 writes them: taken in one thread, with the one that waited in the payload."""
    rec = Recording(byte_order=byte_order)
    rec.event("offcpu-time", "identifier ip tid time cpu period raw", config=10)
    rec.comm("sleeper", pid=7)
    rec.mmap("/bin/sleeper", 0x1000)
    rec.comm("bystander", pid=9)
    for time, waited in (100, 5000), (200, 7000):
        rec.sample(time=time, misc=1,
                   raw=rec.pack("II", 7, 7) + rec.words(waited, 2, USER, 0x1010, 1))
    rec.sample(time=300, raw=rec.pack("II", 7, 7) + rec.words(1, 2**61))
    return rec.to_bytes()


@pytest.mark.parametrize("byte_order", ["little", "big"])
def test_an_off_cpu_sample_is_of_the_thread_in_its_payload(byte_order):
    data = packed_off_cpu(byte_order)
    assert folded("-", "--pid", 7, stdin=data) == {"sleeper;[sleeper]": 12000}
    assert list(entries("-", "--off-cpu", stdin=data)) == [
        ("offcpu-time", "sleeper", "/bin/sleeper", None), ("offcpu-time", "bystander", None, None)]
    cut = ptdump("inject", "-i", "-", "-o", "-", "--pid", 7, stdin=data, binary=True).stdout
    assert [sample["period"] for sample in jsonl("script", "-", stdin=cut)] == [5000, 7000]


@pytest.mark.parametrize("has_feature", [False, True])
def test_off_cpu_totals_have_no_time(has_feature, tmp_path):
    rec = Profile()
    totals = rec.event("offcpu-time", " ".join(rec.events[0].fields), config=10)
    for time in 1000, 2000, 3000, 4000:
        rec.stack("f", time=time)
    rec.stack("w", event=totals, time=0xffffffff00000000, period=900)
    if has_feature:
        rec.feature("SAMPLE_TIME", rec.words(1000, rec.time))
    arguments = rec.save(tmp_path)
    assert jsonl("info", arguments[0])[0]["duration"] < 4000
    assert folded(*arguments, "--time", "0%-50%") == {"app;f": 2}
    assert max(event.get("ts", 0) for event in timeline(*arguments)) == 4000
    assert folded(*arguments, "--off-cpu") == {"app;w": 900}


def flame_frames(*arguments):
    """The title, width and colour of each frame that shows without the script."""
    svg = ElementTree.fromstring(ptdump("export", "--to", "flamegraph", *arguments).stdout)
    assert len(list(svg.iter(f"{SVG}script"))) == 1
    return [(title.text, float(rect.get("width")), rect.get("fill"))
            for title, rect, _ in svg.find(f"{SVG}g[@id='frames']")]


def test_a_frame_is_as_wide_as_its_weight(tmp_path):
    rec = Profile()
    for stack, period in ("mf", 100), ("mg", 250), ("m", 50):
        rec.stack(stack, period=period)
    assert [frame[:2] for frame in flame_frames(*rec.save(tmp_path))] == [
        ("all (400 events, 100.00%)", 1180), ("app (400 events, 100.00%)", 1180),
        ("m (400 events, 100.00%)", 1180), ("f (100 events, 25.00%)", 295),
        ("g (250 events, 62.50%)", 737.5)]


def strongest(colour):
    return max(zip(bytes.fromhex(colour[1:]), ("red", "green", "blue")))[1]


def test_colours_tell_kinds_of_code_apart(tmp_path):
    rec = Profile()
    rec.mmap("/bin/app", 0x1000)
    rec.sample(callchain=[KERNEL, 2**64 - 2**20, USER, rec.address("jitted"), 0x1010])
    assert [strongest(colour) for _, _, colour in flame_frames(*rec.save(tmp_path))[2:]] == [
        "red", "green", "blue"]
    colours = {title.split(" (")[0]: colour for title, _, colour in flame_frames(*INLINES)}
    red, green, blue = bytes.fromhex(colours["operator()"][1:])
    assert blue > red > green and strongest(colours["driver"]) == "red"


def test_a_differential_graph_shows_what_is_gone_too(tmp_path):
    after, before = Profile(), Profile()
    before.names = after.names
    for rec, names in (before, "ssgm"), (after, "ssmm"):
        for name in names:
            rec.stack(name)
    arguments = [*after.save(tmp_path), "--baseline", before.write(tmp_path / "old")]
    gone, more, same = flame_frames(*arguments)[2:]
    assert (gone[:2], strongest(gone[2])) == (("g (0 samples, 0.00%; baseline 1, -1)", 236), "blue")
    assert (more[:2], strongest(more[2])) == (("m (2 samples, 50.00%; baseline 1, +1)", 472), "red")
    assert same[2] == "#eeeeee"
    assert ptdump("export", "--to", "folded", *arguments).stdout == (
        "app;g 1 0\napp;m 1 2\napp;s 2 2\n")


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    errors, chromium.errors = chromium.errors, []
    assert errors == []


def show(browser, rec, folder, query=""):
    ptdump("export", "--to", "flamegraph", *rec.save(folder), "-o", folder / "flame.svg")
    browser.open((folder / "flame.svg").as_uri() + query)


def rect_of(name):
    return (f"[...document.querySelectorAll('#frames title')].find(title => "
            f"title.textContent.startsWith({json.dumps(name + ' (')}))?.nextSibling")


def width_of(browser, name):
    return browser.evaluate(f"{rect_of(name)}?.getBoundingClientRect().width ?? 0")


def text_of(browser, name):
    return browser.evaluate(f"document.getElementById('{name}').textContent")


@needs_chromium
def test_zoom_search_and_hover_in_chromium(browser, tmp_path):
    rec = Profile()
    for stack in ["main", "parse", "read"], ["main", "parse"], *[["main", "read", "read"]] * 6:
        rec.stack(stack)
    show(browser, rec, tmp_path)
    assert width_of(browser, "parse") == 295
    browser.point_at(rect_of("parse"))
    assert text_of(browser, "details") == "parse (2 samples, 25.00%)"
    browser.point_at(rect_of("parse"), click=True)
    assert [width_of(browser, name) for name in ("main", "parse", "read")] == [1180, 1180, 590]
    browser.point_at("document.getElementById('unzoom')", click=True)
    assert width_of(browser, "parse") == 295

    browser.answer = "^re.d$"
    browser.point_at("document.getElementById('search')", click=True)
    assert text_of(browser, "matched") == "Matched: 87.50%"
    fills = [browser.evaluate(f"getComputedStyle({rect_of(name)}).fill")
             for name in ("read", "main")]
    assert [fill == "rgb(240, 80, 230)" for fill in fills] == [True, False]
    browser.press("Escape")
    assert text_of(browser, "matched") == ""


@needs_chromium
def test_a_tall_graph_opens_at_its_root_with_the_controls_in_view(browser, tmp_path):
    rec = Profile()
    rec.stack(["main", *"f" * 120])
    show(browser, rec, tmp_path)
    for element in rect_of("main"), "document.getElementById('search')":
        assert 0 < browser.evaluate(f"{element}.getBoundingClientRect().y") < 800


@needs_chromium
def test_hostile_names_stay_text_in_chromium(browser, tmp_path):
    rec = Profile()
    rec.stack(HOSTILE)
    show(browser, rec, tmp_path, "?s=alert(1")
    titles = browser.evaluate("[...document.querySelectorAll('title')].map(t => t.textContent)")
    assert [title.rsplit(" (", 1)[0] for title in titles[2:]] == [
        "</title><script>alert(1)</script>", "]]>&amp;\"'", "\\x1b[2J\\xff\ufffd", "a;b"]
    assert text_of(browser, "matched") == "Matched: 100.00%"


@needs_chromium
def test_of_100000_stacks_few_are_drawn_and_all_can_be_reached(browser, tmp_path):
    rec = Profile()
    for index in range(100_000):
        rec.stack([f"a{index // 1000}", f"b{index // 20 % 50}", f"c{index % 20}"])
    show(browser, rec, tmp_path, "?s=^c7$")
    assert browser.evaluate("document.querySelectorAll('#frames g').length") < 10_000
    assert (tmp_path / "flame.svg").stat().st_size < 4e6
    assert (text_of(browser, "matched"), width_of(browser, "c0")) == ("Matched: 5.00%", 0)
    browser.point_at(rect_of("a0"), click=True)
    assert width_of(browser, "c0") == pytest.approx(1.18, abs=0.01)


def varints(data):
    value = shift = 0
    for index, byte in enumerate(data):
        value, shift = value | (byte & 0x7f) << shift, shift + 7
        if byte < 0x80:
            yield value, index + 1
            value = shift = 0


def fields_of(data):
    """A protocol buffer message, as lists of values by the number of their field."""
    fields, data = defaultdict(list), memoryview(data)
    while data:
        numbers = varints(data)
        (tag, _), (value, end) = next(numbers), next(numbers)
        size = value if tag & 7 == 2 else 0
        fields[tag >> 3].append(bytes(data[end:end + size]) if tag & 7 == 2 else value)
        data = data[end + size:]
    return fields


def test_pprof_has_the_stacks_lines_and_mappings_of_script():
    packed = ptdump("export", "--to", "pprof", *INLINES, binary=True).stdout
    profile = fields_of(gzip.decompress(packed))
    strings = [text.decode() for text in profile[6]]
    mappings, locations, functions = (
        {entry[1][0]: entry for entry in map(fields_of, profile[field])} for field in (3, 4, 5))
    found, wanted = Counter(), Counter()
    for sample in map(fields_of, profile[2]):
        stack = [(location[3][0], strings[mappings[location[2][0]][5][0]],
                  *(strings[sum(functions[line[1][0]][field])] for field in (2, 4)), sum(line[2]))
                 for location in (locations[number] for number, _ in varints(sample[1][0]))
                 for line in map(fields_of, location[4])]
        found[*stack] += list(varints(sample[2][0]))[1][0]
    for sample in of_kind("sample", jsonl("script", "--srcline", *INLINES)):
        wanted[*((int(frame["ip"], 16), frame["dso"], part["sym"], part.get("file") or "",
                  part.get("line") or 0) for frame in sample["callchain"]
                 for part in [*frame.get("inlines", []), frame])] += sample["period"]
    assert found == wanted and strings[0] == ""
    notes = run("readelf", "-n", INLINES[2] / strings[mappings[1][5][0]].lstrip("/")).stdout
    assert f"Build ID: {strings[mappings[1][6][0]]}\n" in notes


@pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")
def test_go_tool_pprof_agrees_with_report(tmp_path):
    ptdump("export", "--to", "pprof", *INLINES, "-o", tmp_path / "profile")

    def top(*options):
        text = run("go", "tool", "pprof", "-top", "-unit=ns", "-nodefraction=0", *options,
                   tmp_path / "profile", env={"CGO_ENABLED": "0"}).stdout
        rows = re.findall(r"(?m)^ *(\d+)(?:ns)? +\S+ +\S+ +(\d+)ns +\S+ +(.*?)(?: \(\S*inline\))?$",
                          text)
        return {name: (int(flat), int(cum)) for flat, cum, name in rows}

    def report(*options):
        return {key[1]: (row["self"], row["total"])
                for key, row in entries(*INLINES, "-s", "sym", *options).items()}

    assert top("-noinlines") == report("--no-inline")
    assert ({name: cum for name, (_, cum) in top().items()}
            == {name: total for name, (_, total) in report().items()})


def slices(events, category):
    """Names, starts and ends, without the nanoseconds that keep slices apart."""
    return sorted((event["name"], round(event["ts"], -2), round(event["ts"] + event["dur"], -2))
                  for event in phase("X", events) if event["cat"] == category)


def test_samples_in_a_row_share_the_slices_of_their_callers(tmp_path):
    rec = Profile("cpu-clock", type=1, sample_period=1000)
    faults = rec.event("page-faults", " ".join(rec.events[0].fields), config=2)
    for time, stack in (5000, "mf"), (6000, "mf"), (7000, "mg"), (20000, "mg"):
        rec.stack(stack, time=time)
    rec.stack("mh", event=faults)
    events = timeline(*rec.save(tmp_path))
    assert slices(events, "sample") == [("f", 4500, 6500), ("g", 6500, 7500), ("g", 19500, 20500),
                                        ("m", 4500, 7500), ("m", 19500, 20500)]
    assert [event["args"].get("stack") for event in phase("i", events)] == [None] * 4 + [["h", "m"]]


def test_scheduling_is_drawn_for_cpus_and_threads():
    rec = Schedule(1, 2)
    for time, leaving, coming, state in (1000, 1, 2, 1), (3000, 2, 1, 0), (7000, 1, 2, 2):
        rec.swap(time, leaving, coming, state, cpu=1)
    events = timeline("-", stdin=rec.to_bytes(pipe=True))
    assert slices(events, "sched") == [("runnable", 3000, 7000), ("sleeping", 1000, 3000),
                                       ("t1", 3000, 7000), ("t2", 1000, 3000)]
    assert {event["args"]["name"] for event in phase("M", events)} == {"t1", "t2", "CPUs", "CPU 1"}


@pytest.mark.parametrize("arch", ["x86_64", "s390x"])
def test_a_cpu_runs_one_thread_at_a_time(arch):
    runs = defaultdict(list)
    for event in phase("X", timeline(TESTDATA / f"recorded/{arch}/sched.data")):
        if "args" in event:
            runs[event["tid"]] += event["ts"], event["ts"] + event["dur"]
    assert len(runs) == 2 and all(times == sorted(times) for times in runs.values())


def test_switch_records_alone_give_waits():
    rec = Recording()
    rec.event(context_switch=1)
    rec.comm("app")
    for time, out in (1000, True), (4000, False), (6000, True):
        rec.switch(out=out, preempt=out, time=time)
    assert slices(timeline("-", stdin=rec.to_bytes()), "sched") == [("app", 4000, 6000),
                                                                    ("runnable", 1000, 4000)]


def test_counters_follow_arguments_and_results():
    rec = Probes(entries=["f", "mark"])
    rec.enter(5, time=100)
    rec.enter(6, "mark", 0x2000, time=150)
    rec.leave(2**64 - 2, time=200)
    events = phase("C", timeline("-", "--counter", "n,ret", stdin=rec.to_bytes()))
    assert sorted((event["ts"], event["name"], event["args"]["value"]) for event in events) == [
        (100, "test:f n", 5), (150, "test:mark n", 6), (200, "test:f ret", -2)]
    refused = ptdump("export", "-", "--counter", "x", stdin=rec.to_bytes(), status=2)
    assert "--counter" in refused.stderr


def test_counters_of_calls_follow_elements_and_cpus():
    rec = Recording(cpus=2)
    layout = [("long id", 8), ("unsigned long args[2]", 16)]
    rec.event("raw_syscalls:sys_enter", "identifier ip tid time cpu period raw", type=2, config=1)
    rec.feature("TRACING_DATA", tracing_data(
        {"raw_syscalls": [tracepoint_format("sys_enter", 1, layout, '""')]}))
    rec.sample(time=100, cpu=1, raw=bytes(8) + rec.words(0, 3, 4096))
    events = phase("C", timeline("-", "--counter", "args[1],cpu", stdin=rec.to_bytes()))
    assert [event["args"]["value"] for event in events] == [4096, 1]


def test_calls_that_are_paired_by_key_may_overlap():
    events = timeline(ORDERS / "probes.data", "--pair", "enqueue,ship", "--key", "order")
    starts = {event["id"]: event for event in phase("b", events)}
    times = defaultdict(list)
    for hit in jsonl("script", ORDERS / "probes.data"):
        times[hit["fields"]["order"]].append(pytest.approx(hit["time"], abs=2))
    assert {starts[end["id"]]["args"]["order"]: [starts[end["id"]]["ts"], end["ts"]]
            for end in phase("e", events)} == times


def test_a_reused_id_gets_a_track_of_its_own():
    rec = Recording()
    rec.event()
    for time, name, pid, tid in (10, "a", 5, 5), (20, "b", 5, 6), (30, "c", 5, 6), (40, "d", 5, 5):
        rec.fork(pid, tid, time=time, pid=1 if pid == tid else pid)
        rec.comm(name, pid=pid, tid=tid)
        rec.sample(time=time + 1)
    events = timeline("-", stdin=rec.to_bytes())
    names = {(event["name"], event["tid"]): event["args"]["name"] for event in phase("M", events)}
    assert [(names["process_name", event["pid"]], names["thread_name", event["tid"]])
            for event in phase("i", events)] == [
        ("a", "a"), ("a", "b"), ("a", "c (tid 6)"), ("d (pid 5)", "d (tid 5)")]


@needs_chromium
@pytest.mark.skipif(not shutil.which("speedscope"), reason="speedscope is not installed")
def test_speedscope_finds_the_times_of_sampled_functions(browser, tmp_path):
    rec = Profile("cpu-clock", type=1, sample_period=10**6)
    for step, leaf in enumerate(["boil"] * 3 + ["pour"], 5):
        rec.stack(["brew", leaf], time=step * 10**6)
    text = ptdump("export", *rec.save(tmp_path)).stdout
    (tmp_path / "load.js").write_text(
        f"speedscope.loadFileFromBase64('trace.json', btoa({json.dumps(text)}))")
    page = Path(shutil.which("speedscope")).resolve().parents[1] / "dist/release/index.html"
    browser.open(f"{page.as_uri()}#localProfilePath={tmp_path}/load.js&view=sandwich")
    shown = browser.evaluate("""new Promise(done => setInterval(() =>
        document.body.innerText.includes("pour") && done(document.body.innerText), 50))""")
    rows = re.findall(r"([\d.]+)(.?s) \S+\s+\S+ \S+\s+(brew|boil|pour)", shown)
    assert {name: float(total) * {"ms": 1, "µs": 1e-3}[unit] for total, unit, name in rows} == (
        pytest.approx({"brew": 4, "boil": 3, "pour": 1}, abs=0.01))


@pytest.mark.parametrize("options", ["--to pprof --baseline x", "--to folded --counter n",
                                     "--weight samples", "--off-cpu"])
def test_an_option_of_another_format_is_refused(options):
    assert "does not go with" in ptdump("export", *options.split(), status=2).stderr


@pytest.mark.parametrize("options, words", [([], "has branches"), (["--itrace=cr"], "or calls")])
def test_an_empty_result_is_explained(options, words):
    path = TESTDATA / "synthetic/ptw-basic/perf.data"
    result = ptdump("export", "--to", "folded", path, *options)
    assert not result.stdout and words in result.stderr
