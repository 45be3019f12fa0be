"""The listing commands when the world fails them: a full disk, a closed pipe, Ctrl-C, and so on."""

import os
import resource
import signal
import subprocess

import pytest

from builder.synth import synth
from support import PTDUMP, ptdump

LONG = ["dump samples/perf.data", "dump probes/perf.data", "script samples/perf.data",
        "script probes/perf.data --format csv", "ptwrite probes/perf.data --format jsonl"]
ALL = [*LONG, "info samples/perf.data", "export probes/perf.data",
       "export samples/perf.data --to folded", "ptwrite probes/perf.data --format parquet"]


@pytest.fixture(scope="module", name="folder")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    for kind in ("samples", "probes"):
        (folder / kind).mkdir()
        synth(folder / kind, kind, "--size", "6M", "--pipe")
    return folder


def start(folder, words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": folder, **options}
    return subprocess.Popen([PTDUMP, *words.split()], **options)


def finish(process):
    errors = process.communicate(timeout=300)[1].decode()
    return process.returncode, errors


def whole(folder, words):
    return ptdump(*words.split(), cwd=folder, binary=True).stdout


@pytest.mark.parametrize("words", ALL)
def test_full_disk(folder, words):
    with open("/dev/full", "wb") as full:
        status, errors = finish(start(folder, words, stdout=full))
    assert status == 1
    assert errors.endswith("ptdump: cannot write to standard output: No space left on device\n")
    status, errors = finish(start(folder, words + " -o /dev/full"))
    assert status == 1
    assert errors.endswith("ptdump: cannot write to /dev/full: No space left on device\n")


@pytest.mark.parametrize("words", LONG)
def test_disk_that_fills_on_the_way(folder, words):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    assert finish(start(folder, words + " -o out", preexec_fn=limit)) == (
        1, "ptdump: cannot write to out: File too large\n")
    assert not (folder / "out").exists()


@pytest.mark.parametrize("words", ["--help", "--version", "script --help"])
def test_full_disk_under_help(folder, words):
    with open("/dev/full", "wb") as full:
        status, errors = finish(start(folder, words, stdout=full))
    assert status == 1 and "cannot write to standard output" in errors


@pytest.mark.parametrize("words", LONG)
@pytest.mark.parametrize("inherit", [
    lambda: None,
    lambda: signal.signal(signal.SIGPIPE, signal.SIG_IGN),
    lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE]),
], ids=["default", "ignored", "blocked"])
def test_head_ends_it_quietly(folder, words, inherit):
    process = start(folder, words, preexec_fn=inherit)
    assert process.stdout.read(100)
    process.stdout.close()
    assert finish(process) == (-signal.SIGPIPE, "")


@pytest.mark.parametrize("words", LONG)
def test_interrupt_leaves_nothing_behind(folder, tmp_path, words):
    command, path, *rest = words.split()
    with subprocess.Popen(["cat", folder / path], stdout=subprocess.PIPE) as source:
        process = start(folder, " ".join([command, "-", *rest]), stdin=source.stdout,
                        env={**os.environ, "TMPDIR": str(tmp_path)},
                        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        assert process.stdout.read(100_000)
        process.send_signal(signal.SIGINT)
        assert finish(process) == (-signal.SIGINT, "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("words", LONG)
def test_output_that_does_not_block(folder, words):
    """A terminal or a pipe is left so by some programs, Node.js among them."""
    process = start(folder, words, preexec_fn=lambda: os.set_blocking(1, False))
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    assert output == whole(folder, words)


def test_closed_standard_streams_do_not_become_the_output(folder):
    (folder / "cut.data").write_bytes((folder / "samples/perf.data").read_bytes()[:100_001])
    expected = ptdump("script", "cut.data", cwd=folder, status=3, binary=True).stdout
    process = start(folder, "script cut.data -o out",
                    preexec_fn=lambda: (os.close(1), os.close(2)))
    assert finish(process) == (3, "")
    assert (folder / "out").read_bytes() == expected

    status, errors = finish(start(folder, "dump cut.data", preexec_fn=lambda: os.close(1)))
    assert status == 1 and "cannot write to standard output" in errors


def test_no_room_for_a_streamed_trace(folder):
    result = ptdump("ptwrite", "-", stdin=(folder / "probes/perf.data").read_bytes(), status=1,
                    env={"TMPDIR": str(folder / "absent")})
    assert "absent" in result.stderr and not result.stdout


@pytest.mark.parametrize("words", LONG)
@pytest.mark.parametrize("change", ["grows", "shrinks"])
def test_file_that_changes_while_it_is_read(folder, tmp_path, words, change):
    path = words.split()[1]
    (tmp_path / path).parent.mkdir()
    data = (folder / path).read_bytes()
    (tmp_path / path).write_bytes(data)
    process = start(tmp_path, words + " -j1", bufsize=0)
    output = process.stdout.read(1000)
    output += process.stdout.read(1000)  # past a CSV header
    os.truncate(tmp_path / path, 2 * len(data) if change == "grows" else len(data) * 3 // 4 + 1)
    more, errors = process.communicate(timeout=300)
    if change == "grows":
        assert (process.returncode, output + more) == (0, whole(folder, words))
    else:
        assert process.returncode in (1, 3) and f"{path}: offset".encode() in errors
