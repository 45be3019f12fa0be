"""Frames and whole chains that were seen before are not taken for their look-alikes."""

import random
from collections import Counter

import pytest

from builder import Recording, tracepoint_format, tracing_data
from report_support import USER, entries, with_symfs
from support import jsonl, ptdump

CODE = 1 << 32
FUNCTIONS = 12
PIDS = 100, 200


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """Two processes of one name, with other functions at the same addresses.

    Half of the chains are one of a few, and the rest are more than `report` keeps.
    Returns the arguments, and the event, the period and the names of each sample.
    """
    folder, chance, samples = tmp_path_factory.mktemp("twins"), random.Random(1), []
    rec = Recording()
    events = {name: rec.event(f"t:{name}", "identifier ip tid time period callchain raw", type=2,
                              config=number) for number, name in enumerate("ab", 1)}
    rec.feature("TRACING_DATA", tracing_data(
        {"t": [tracepoint_format(name, number, [], '""') for number, name in enumerate("ab", 1)]}))
    (folder / "symfs/tmp").mkdir(parents=True)
    for pid in PIDS:
        rec.comm("app", pid=pid)
        rec.mmap("//anon", CODE, size=1 << 20, pid=pid)
        (folder / f"symfs/tmp/perf-{pid}.map").write_text(
            "".join(f"{CODE + 0x100 * i:x} 100 f{i}_{pid}\n" for i in range(FUNCTIONS)))

    def any_chain():
        return chance.choices(range(FUNCTIONS), k=chance.randint(1, 20))

    usual = [any_chain() for _ in range(10)]
    for number in range(16_000):
        chain = chance.choice(usual) if number % 2 else any_chain()
        name, pid, period = chance.choice("ab"), chance.choice(PIDS), chance.randint(1, 9)
        addresses = [CODE + 0x100 * i + 0x10 for i in chain]
        rec.sample(events[name], pid=pid, time=rec.time + 10, period=period, raw=bytes(12),
                   ip=addresses[0], callchain=[USER, *addresses])
        samples.append((f"t:{name}", period, [f"f{i}_{pid}" for i in chain]))
    rec.write(folder / "perf.data")
    return with_symfs(folder), samples


def test_frames_as_text(twins):
    arguments, samples = twins
    stacks = ptdump("script", "-F", "ip,sym", *arguments).stdout.strip().split("\n\n")
    assert [stack.split()[1::2] for stack in stacks] == [names for *_, names in samples]


def test_frames_as_json(twins):
    arguments, samples = twins
    stacks = [row["callchain"] for row in jsonl("script", *arguments)]
    assert [[frame["sym"] for frame in stack] for stack in stacks] == [
        names for *_, names in samples]


@pytest.mark.parametrize("jobs", [1, 3])
def test_weights_of_a_tracepoints_chains(twins, jobs):
    arguments, samples = twins
    own, totals = Counter(), Counter()
    for event, period, names in samples:
        own[event, names[0]] += period
        totals.update({(event, name): period for name in names})
    found = entries(*arguments, "--sort", "sym", "--jobs", jobs)
    assert {key: (row["self"], row["total"]) for key, row in found.items()} == {
        key: (own[key], total) for key, total in totals.items()}
