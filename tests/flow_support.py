"""Small programs with labelled addresses, recordings of them, and their branches."""

import subprocess

from builder import PtRecording, pt
from support import jsonl, of_kind, perf, ptdump

BASE = 0x400000
ENGINES = ["fast", "libipt"]
NO_CODE, MISMATCH = "Failed to get instruction", "Trace doesn't match instruction"


class Program:
    """Assembles `source`, with semicolons between instructions. Labels become attributes."""

    def __init__(self, path, source, bits=64, base=BASE):
        self.path, self.base = path, base
        code = path.with_suffix(".o")
        subprocess.run(["as", f"--{bits}", "-o", code], input=source.encode() + b"\n", check=True)
        subprocess.run(["ld", "-m", "elf_x86_64" if bits == 64 else "elf_i386", "-e", "0",
                        f"-Ttext={base:#x}", "-o", path, code], check=True)
        for line in subprocess.check_output(["nm", path], text=True).splitlines():
            address, _, name = line.split()
            setattr(self, name, int(address, 16))

    def map_into(self, rec, **where):
        rec.mmap(self.path, self.base, offset=0x1000, **where)


def recording_of(program, config="branch", **options):
    rec = PtRecording(config, **options)
    rec.start("demo", pid=100, time=1000)
    program.map_into(rec)
    return rec


def begin(ip, tsc=1100, bits=64):
    return pt.psb_plus(tsc=tsc) + pt.mode_exec(bits) + pt.pge(ip)


def flow_of(path, *options):
    """(from, to, flags) of each branch, and (message, ip) of each error."""
    def row(event):
        if event["kind"] == "error":
            return event["message"], int(event["ip"], 16)
        return int(event["from"], 16), int(event["to"], 16), " ".join(event["flags"])
    events = jsonl("script", "--itrace=be", *options, path)
    return [row(event) for event in events if event["kind"] in ("branch", "error")]


def rows_by_thread(text):
    """The words of each line, which starts with a thread id."""
    return sorted((line.split() for line in text.splitlines()), key=lambda row: row[0])


def assert_as_perf(path, *options, itrace="be", fields="tid,ip,addr,flags"):
    arguments = ["script", f"--itrace={itrace}", "-F", fields, *options, "-i", path]
    expected = rows_by_thread(perf(*arguments))
    assert expected
    for engine in ENGINES:
        assert rows_by_thread(ptdump(*arguments, "--engine", engine).stdout) == expected


def branches(*arguments):
    return of_kind("branch", jsonl("script", *arguments))
