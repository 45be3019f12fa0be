"""Synthetic recordings of entries and exits, and the calls that a flow's truth stands for."""

import json
from bisect import bisect
from collections import defaultdict
from decimal import Decimal

from builder import Recording, tracepoint_format, tracing_data
from support import TESTDATA, jsonl, of_kind, ptdump, run
from truth import load_truth

X86 = TESTDATA / "recorded/x86_64"
FLOW = TESTDATA / "synthetic/flow-pebs"
ENTRY = [("unsigned long __probe_ip", 8), ("s64 n", 8)]
EXIT = [("unsigned long __probe_func", 8), ("unsigned long __probe_ret_ip", 8), ("s64 ret", 8)]
SP_BIT = 1 << 7


def calls(*arguments, **options):
    return of_kind("call", jsonl("calls", *arguments, **options))


def timeline(*arguments, **options):
    text = ptdump("export", "--to", "trace-json", *arguments, **options).stdout
    return json.loads(text, parse_float=lambda value: int(Decimal(value) * 1000))["traceEvents"]


def phase(letter, events):
    return [event for event in events if event["ph"] == letter]


class Probes(Recording):
    """Entry probes with a field `n`, and return probes with `ret`. A hit takes 10 ns."""

    def __init__(self, entries=("f",), exits=("f__return",), cpus=2, with_sp=False):
        super().__init__(cpus=cpus)
        self.named, self.with_sp, formats = {}, with_sp, []
        fields = "identifier ip tid time cpu period raw" + " regs_user" * with_sp
        for number, name in enumerate([*entries, *exits], 1):
            layout = ENTRY if name in entries else EXIT
            formats.append(tracepoint_format(name, number, layout, '""'))
            self.named[name] = self.event(f"test:{name}", fields, type=2, config=number,
                                          sample_regs_user=SP_BIT * with_sp)
        self.feature("TRACING_DATA", tracing_data({"test": formats}))

    def hit(self, name, *words, sp=0, time=None, **where):
        registers = {"regs_user": [sp]} if self.with_sp else {}
        self.sample(self.named[name], raw=bytes(8) + self.words(*words),
                    time=time or self.time + 10, **registers, **where)

    def enter(self, n=0, name="f", at=0x1000, **where):
        self.hit(name, at, n, **where)

    def leave(self, ret=0, name="f__return", at=0x1000, **where):
        self.hit(name, at, 0x9000, ret, **where)


def true_calls(folder):
    """By thread, [function, depth, entry time, exit time or None] in the order of entry."""
    rows = (line.split() for line in run("nm", "-n", folder / "symfs/opt/demo/flowprog").stdout
            .splitlines())
    starts, names = zip(*((int(row[0], 16), row[2]) for row in rows if row[1] in "tT"))
    found, stacks = defaultdict(list), defaultdict(list)
    for branch in of_kind("branch", load_truth(folder / "truth.jsonl")):
        stack = stacks[branch["tid"]]
        source, target = (names[bisect(starts, branch[end]) - 1] for end in ("from", "to"))
        if branch["type"] in ("call", "icall") and branch["to"] in starts:
            stack.append([target, len(stack), branch["time"], None])
            found[branch["tid"]].append(stack[-1])
        elif branch["type"] == "ret":
            stack.pop()[3] = branch["time"]
        elif (branch["type"], source, target) == ("ijmp", "abandon", "unwind"):
            while stack[-1][0] == "abandon":
                stack.pop()
    return found
