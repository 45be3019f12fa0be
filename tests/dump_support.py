"""What the tests of dump, info and the reader share."""

import csv
import json
import re
from collections import Counter

from builder import Recording
from support import CORPUS, perf, ptdump

BYTE_ORDERS = ["little", "big"]


def manifest():
    """The rows that describe the public recordings, if the corpus is there."""
    if CORPUS is None:
        return []
    with open(CORPUS / "public/MANIFEST.tsv", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def records(source, *args, **options):
    """The records of a path, or of bytes that are sent through a pipe."""
    if isinstance(source, bytes):
        source, options = "-", {"stdin": source, **options}
    lines = ptdump("dump", "--format", "jsonl", *args, source, **options).stdout.split("\n")[:-1]
    return [json.loads(line) for line in lines if not line.startswith('{"kind":"packet"')]


def fields_of(kind, listed):
    return [record["fields"] for record in listed if record["type"] == kind]


def counts(listed):
    return Counter(record["type"] for record in listed)


def sampled(count, byte_order="little", **options):
    """A recording whose samples have the ips 1 to `count`."""
    rec = Recording(byte_order=byte_order, **options)
    rec.event()
    for ip in range(1, count + 1):
        rec.sample(ip=ip, time=1000 + ip)
    return rec


def ips(listed):
    return [int(fields["ip"], 16) for fields in fields_of("SAMPLE", listed) if fields]


def perf_dump(path):
    if path.read_bytes()[8:16] == (16).to_bytes(8, "little"):
        return perf("report", "-D", "-i", "-", stdin=path.read_bytes(), status=None)
    return perf("report", "-D", "-f", "-i", path, status=None)


def _comparable_lines(text):
    """perf sorts by time, and differs in what goes before PERF_RECORD_."""
    text = text.split("\nAggregated stats:")[0].replace(": unhandled!", "")
    text = re.sub(r"(?m)^.*\]: (?=PERF_RECORD_)| +$", "", text)
    # perf 6.1 has no word for a branch's speculation.
    text = re.sub(r" +(NON_)?SPEC_\w+_PATH", "", text)
    ignored = re.compile(r"$|#|WARNING| \.+ (thread|dso): |.*\]: event: |\.$")
    return Counter(line for line in text.split("\n") if not ignored.match(line))


def assert_shows_all_that_perf_does(path, status=0):
    theirs = _comparable_lines(perf_dump(path))
    ours = _comparable_lines(ptdump("dump", "--hex", path, status=status).stdout)
    assert any(line.startswith("PERF_RECORD_") for line in theirs), "perf shows no record"
    assert not theirs - ours, list(theirs - ours)[:5]
