"""What the tests share: where things are, and how to run ptdump and perf."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PTDUMP_BUILD", ROOT / "build"))
PTDUMP = BUILD / "ptdump"
TESTDATA = ROOT / "testdata"
CORPUS = Path(os.environ["PTDUMP_CORPUS"]).resolve() if os.environ.get("PTDUMP_CORPUS") else None

# The whole corpus where there is one; testdata holds a part of it in the same layout.
RECORDED = (CORPUS or TESTDATA) / "recorded"
SYNTHETIC = (CORPUS or TESTDATA) / "synthetic"

needs_corpus = pytest.mark.skipif(CORPUS is None, reason="PTDUMP_CORPUS is not set")
needs_perf = pytest.mark.skipif(shutil.which("perf") is None, reason="perf is not installed")


def sanitizers():
    """The compiler's flags for those that the build has."""
    settings = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    (names,) = (each["value"] for each in settings if each["name"] == "b_sanitize")
    return [] if names in ("none", []) else [f"-fsanitize={names}"]


# A sanitizer's default status, 1, would pass for one of ptdump's own.
os.environ.setdefault("ASAN_OPTIONS", "exitcode=99")
os.environ.setdefault("TSAN_OPTIONS", "halt_on_error=1:exitcode=99")
os.environ.setdefault("UBSAN_OPTIONS", "halt_on_error=1:exitcode=99:print_stacktrace=1")


def run(*command, status=0, stdin=None, env=None, binary=False, cwd=None):
    """Runs a command and checks its status (None accepts any). `stdin` is bytes, sent by pipe."""
    result = subprocess.run([str(word) for word in command], input=stdin or b"", cwd=cwd,
                            capture_output=True, timeout=300, env={**os.environ, **(env or {})})
    result.stderr = result.stderr.decode(errors="replace")
    assert status is None or result.returncode == status, result.stderr
    if not binary:
        result.stdout = result.stdout.decode()
    return result


def ptdump(*args, **options):
    return run(PTDUMP, *args, **options)


def jsonl(*args, **options):
    """The objects that ptdump prints with --format jsonl."""
    output = ptdump(*args, "--format", "jsonl", **options).stdout
    return [json.loads(line) for line in output.split("\n")[:-1]]


def of_kind(kind, objects):
    return [item for item in objects if item["kind"] == kind]


def perf(*args, **options):
    """perf's output as text, which need not be valid UTF-8."""
    return run("perf", *args, binary=True, **options).stdout.decode(errors="replace")


def commands():
    """Those that --help lists."""
    return re.findall(r"^  ([a-z-]+)  ", ptdump("--help").stdout, re.MULTILINE)


def options_of(command):
    """The long options that the command's --help lists."""
    text = ptdump(command, "--help").stdout
    return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", text, re.MULTILINE)
