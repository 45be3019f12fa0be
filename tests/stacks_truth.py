"""Compares `script --srcline --format jsonl` with the true stacks in a folder's expected.jsonl."""

import json
import lzma
import re

SOURCES = "/opt/demo/"


def bare(name):
    """A function's name as the truth has it: without scope, template arguments or clone suffix."""
    name = name.replace("operator()", "operator@call").replace("(anonymous namespace)", "")
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)", "", name)) != name:
        name = shorter
    name = name.rstrip(":").split("::")[-1].split(".")[0].replace("operator@call", "operator()")
    return "{closure#0}" if name == "{{closure}}" else name.strip()


def flattened(callchain):
    """A row for each frame, real or inlined."""
    for frame in callchain:
        for part in [*frame.get("inlines", []), frame]:
            file = part.get("file") and part["file"].removeprefix(SOURCES)
            yield {"ip": frame["ip"], "inlined": part is not frame, "file": file,
                   "line": part.get("line"), "function": part.get("sym") and bare(part["sym"])}


def true_rows(truth):
    for frame in truth["frames"]:
        yield {**{key: frame[key] for key in ("ip", "inlined", "file", "line")},
               "function": frame["function"] and bare(frame["function"])}


def addresses(rows):
    return [row["ip"] for row in rows]


def faults_of(sample, truth):
    """What is wrong with one sample's stack."""
    found, wanted = list(flattened(sample["callchain"])), list(true_rows(truth))
    reachable, end = truth["in_symfs"], sample.get("callchain_end")
    # Past the files of the folder, the machine may have the recorded vDSO, and with it names.
    for row, true in zip(found, wanted[:reachable]):
        if true["function"] is None:
            row["function"] = None
    if found[:reachable] != wanted[:reachable]:
        yield "frames", found, wanted[:reachable]
    elif addresses(found) != addresses(wanted[:min(truth["in_dump"], len(found))]):
        yield "invented", found[reachable:]
    elif len(found) == len(wanted):
        if end not in (None, "no-binary" if wanted[-1]["function"] is None else None):
            yield "end of a whole stack", end
    elif end not in (["dump", "no-binary"] if len(found) == truth["in_dump"] else ["no-binary"]):
        yield "end", end


def truths(folder):
    path, = folder.glob("expected.jsonl*")
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def faults(samples, folder):
    wanted = truths(folder)
    assert [(s["time"], s["tid"]) for s in samples] == [(t["time"], t["tid"]) for t in wanted]
    return [(truth["time"], truth["at"], *fault) for sample, truth in zip(samples, wanted)
            for fault in faults_of(sample, truth)]
