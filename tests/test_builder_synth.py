"""perf finds in synth's recordings what their truth files say."""

import re
from collections import Counter, defaultdict

import pytest

from builder.synth import SYNTH, read_truth, synth
from support import SYNTHETIC, needs_corpus, needs_perf, of_kind, perf, run

pytestmark = needs_perf

MTC_PERIOD_NS = 210
MISHAPS = "--preempt .05 --migrate .05 --signal .05"


def script(path, fields, *args):
    """perf's lines as lists of words, less the punctuation around ids and times."""
    text = perf("script", "--ns", "-i", path, "-F", fields, *args)
    return [re.sub(r"(?<=\d)[.:]|[][]|(?<=\d)/", lambda mark: " " * (mark[0] != "."), line).split()
            for line in text.splitlines()]


def by_thread(rows):
    """Rows of (tid, ...) thread by thread, since close times on two CPUs may change places."""
    return sorted(rows, key=lambda row: row[0])


def true_words(folder):
    rows = (line.split() for line in (folder / "words.txt").read_text().splitlines())
    return by_thread((int(tid), int(pid), int(cpu), int(payload, 16), int(ip, 16), int(time))
                     for time, pid, tid, cpu, _, ip, payload in rows)


@pytest.mark.parametrize("options, tolerance", [
    ("", 5), ("--no-cyc", MTC_PERIOD_NS), ("--no-fup", 5), ("--no-mtc", 5),
    ("--no-cyc --no-mtc", 10000), ("--per-thread", 5), ("--no-rounds", 5), (MISHAPS, 5),
    (MISHAPS + " --overflow .03 --truncate .01", 5), ("--cpus 256 --threads 300 --mappings 99", 5),
])
def test_probe_words(tmp_path, options, tolerance):
    path = synth(tmp_path, "probes", "--size", "200K", *options.split())
    per_cpu, has_ip = "--per-thread" not in options, "--no-fup" not in options
    lines = script(path, "pid,tid,time,synth,ip" + ",cpu" * per_cpu, "--itrace=qwe")
    found = by_thread((int(w[1]), int(w[0]), int(w[2]) if per_cpu else -1,
                       int(w[w.index("payload:") + 1], 16), int(w[-1], 16), int(w[2 + per_cpu]))
                      for w in lines if "payload:" in w)
    expected = true_words(tmp_path)
    assert len(expected) > 5000
    assert [row[:4 + has_ip] for row in found] == [row[:4 + has_ip] for row in expected]
    assert max(abs(a[5] - b[5]) for a, b in zip(found, expected)) <= tolerance
    errors = [line for line in lines if "payload:" not in line]
    assert len(errors) == len(of_kind("gap", read_truth(tmp_path)))


def test_truth_of_hits_accounts_for_every_word(tmp_path):
    synth(tmp_path, "probes", "--size", "200K", *MISHAPS.split(), "--overflow", ".03")
    truth, words = read_truth(tmp_path), true_words(tmp_path)
    hits = of_kind("probe", truth)
    assert any("end_cpu" in hit for hit in hits)
    assert len(words) == len(of_kind("ptwrite", truth)) + sum(
        1 + len(hit["args"]) for hit in hits) + sum(
        len(lost.get("survivors", [])) for lost in of_kind("lost", truth))

    places = {(tid, time): n for n, (tid, *_, time) in enumerate(words)}
    unbroken = 0
    for hit in hits:
        header, *rest = (word[3] for word in words[places[hit["tid"], hit["time"]]:][:9])
        assert header >> 40 == hit["id"] << 8 | len(hit["args"])
        unbroken += all((a - b) % 256 == 0 for a, b in zip(rest, hit["args"].values()))
    assert 0.9 < unbroken / len(hits) < 0.99  # a signal handler's words break the others


@pytest.mark.parametrize("kind, model", [("probes", "ptw-basic"),
                                         pytest.param("pebs", "pebs-narrow", marks=needs_corpus)])
def test_mix_follows_the_corpus(tmp_path, kind, model):
    def per_kilobyte(path):
        dump = perf("report", "-D", "-i", path)
        names = re.findall(r"^\.  [0-9a-f]{8}: .{48} (\S+)", dump, re.MULTILINE)
        counts = Counter(names + re.findall(r"PERF_RECORD_(\w+)", dump))
        return defaultdict(int, {k: 1000 * n / path.stat().st_size for k, n in counts.items()})

    ours = per_kilobyte(synth(tmp_path, kind, "--size", "300K"))
    theirs = per_kilobyte(SYNTHETIC / model / "perf.data")
    for name in "PTWRITE FUP CYC MTC BIP TSC PSB SWITCH_CPU_WIDE AUX AUXTRACE".split():
        assert ours[name] == pytest.approx(theirs[name], rel=0.35), name


def test_formats_equal_the_corpus(tmp_path):
    synth(tmp_path, "probes", "--size", "1K")
    formats = list((SYNTHETIC / "ptw-basic").glob("tracefs/events/*/*/*"))
    assert len(formats) == 12
    for path in formats:
        assert tmp_path.joinpath(*path.parts[-5:]).read_text() == path.read_text()


def test_pipe(tmp_path):
    data = run(SYNTH, "probes", "--size", "50K", "-o", "-", "--notes", tmp_path, "--truth",
               binary=True).stdout
    text = perf("script", "--itrace=qwe", "-i", "-", stdin=data)
    found = [int(word, 16) for word in re.findall(r"payload: (\w+)", text)]
    assert sorted(found) == sorted(row[3] for row in true_words(tmp_path))


def test_the_seed_decides_the_bytes():
    first, again, other = (run(SYNTH, "pebs", "--size", "20K", "--seed", seed, "-o", "-",
                               binary=True).stdout for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("options", ["", "--per-thread", "--cpus 40 --threads 90 --mappings 50"])
def test_pebs(tmp_path, options):
    path = synth(tmp_path, "pebs", "--size", "200K", *options.split())
    found = [(int(tid), int(time), event, int(ip, 16))
             for tid, time, event, ip in script(path, "tid,time,event,ip", "--itrace=oe")]
    expected = [(row["tid"], row["time"], row["event"] + ":", row["ip"])
                for row in read_truth(tmp_path)]
    assert len(expected) > 3000
    assert by_thread(found) == by_thread(expected)


@pytest.mark.parametrize("options", ["", "--no-rounds", "--per-thread", "--mappings 1000"])
def test_samples(tmp_path, options):
    path = synth(tmp_path, "samples", *options.split())
    lines = script(path, "tid,time,ip,dso", "-G")
    assert [(int(tid), int(time), int(ip, 16)) for tid, time, ip, _ in lines] == [
        (row["tid"], row["time"], row["ip"]) for row in read_truth(tmp_path)]
    assert lines and all(line[3].startswith("(/opt/demo/") for line in lines)
    assert ("FINISHED_ROUND" in perf("report", "--stats", "-i", path)) != ("--no-rounds" in options)
