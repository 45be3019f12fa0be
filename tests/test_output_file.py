"""Every named output appears whole or not at all, and never in the place of an input."""

import os
import resource
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

from probe_support import compile_c
from support import PTDUMP, TESTDATA, commands, options_of, ptdump, run

OLD = b"an earlier result\n"
PROBES = TESTDATA / "synthetic/ptw-basic"
SAVE = ["probe", "--tracefs", PROBES / "tracefs", "--save"]
SAMPLES = TESTDATA / "recorded/x86_64/uprobe-recursion.data"

# What follows the command, if it is not the recording SAMPLES; one entry for each kind of output.
VARIANTS = {
    "ptwrite": [[PROBES / "perf.data"]],
    "export": [["--to", kind, SAMPLES] for kind in ("trace-json", "folded", "flamegraph", "pprof")],
    "inject": [[SAMPLES], ["-z", SAMPLES], ["--itrace=w", PROBES / "perf.data"]],
    "buildid-list": [[TESTDATA / "recorded/x86_64/uprobe-args.data"]],
    "script": [[SAMPLES], ["--format", "parquet", SAMPLES]],
    "probe": [["--tracefs", PROBES / "tracefs", "--list"]],
}
WRITERS = [[command, *rest, "-o"] for command in commands() if "--output" in options_of(command)
           for rest in VARIANTS.get(command, [[SAMPLES]])] + [SAVE]


def start(words, **options):
    return subprocess.Popen([PTDUMP, *words], stderr=subprocess.DEVNULL, **options)


def refuse(words, result):
    assert start([*words, result, "--time", "soon"]).wait() == 2


def fill_the_disk(words, result):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))
    assert start([*words, result], preexec_fn=limit).wait() == 1


def has_file_open_in(process, folder):
    try:
        return any(os.readlink(link).startswith(f"{folder}/")
                   for link in Path(f"/proc/{process.pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def interrupt(number):
    def fault(words, result):
        """The run has its output open, and waits for more input or for the reader of a FIFO."""
        fifo = result.parent.parent / "fifo"
        os.mkfifo(fifo)
        if words[0] == "probe":
            words, stream = [*SAVE, result, "-o", fifo], b""
        else:
            stream = ptdump("inject", words[-2], binary=True).stdout[:4096]
            words = [*words[:-2], "-", "-o", result]
        with start(words, stdin=subprocess.PIPE,
                   preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            process.stdin.write(stream)
            process.stdin.flush()
            while process.poll() is None and not has_file_open_in(process, result.parent):
                time.sleep(0.002)
            process.send_signal(number)
            assert process.wait() == -number
    return fault


def close_the_pipe(words, result):
    reader, writer = os.pipe()
    os.close(reader)
    assert start([*words, "/dev/stdout"], stdout=writer).wait() == -signal.SIGPIPE
    os.close(writer)


FAULTS = {"refusal": refuse, "SIGINT": interrupt(signal.SIGINT), "full": fill_the_disk,
          "SIGKILL": interrupt(signal.SIGKILL), "closed pipe": close_the_pipe}


@pytest.fixture
def result(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/result").write_bytes(OLD)
    return tmp_path / "out/result"


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("words", WRITERS, ids=lambda words: " ".join(
    word for word in words if isinstance(word, str)))
def test_a_fault_leaves_the_earlier_file(words, fault, result):
    FAULTS[fault](words, result)
    assert list(result.parent.iterdir()) == [result] and result.read_bytes() == OLD
    result.chmod(0o640)
    ptdump(*words, result)
    assert result.read_bytes() != OLD and stat.S_IMODE(result.stat().st_mode) == 0o640


def test_a_damaged_recording_gives_a_whole_result(tmp_path, result):
    (tmp_path / "cut.data").write_bytes(SAMPLES.read_bytes()[:5000])
    ptdump("dump", tmp_path / "cut.data", "-o", result, status=3)
    assert result.read_text() == ptdump("dump", tmp_path / "cut.data", status=3).stdout


def test_links_stay_links(tmp_path, result):
    (tmp_path / "link").symlink_to("out/result")
    (tmp_path / "dangling").symlink_to("out/new")
    for name, target in ("link", result), ("dangling", tmp_path / "out/new"):
        ptdump("info", SAMPLES, "-o", tmp_path / name)
        assert (tmp_path / name).is_symlink() and target.read_text().startswith("Recording:")


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_a_descriptor_keeps_its_position(name, result):
    with result.open("ab") as log:
        assert start(["info", SAMPLES, "-o", name], stdout=log).wait() == 0
    assert result.read_bytes().startswith(OLD + b"Recording:")


def test_a_fifo_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with start(["info", SAMPLES, "-o", tmp_path / "fifo"]):
        assert (tmp_path / "fifo").read_text().startswith("Recording:")
    assert (tmp_path / "fifo").is_fifo()


def test_permissions_are_those_of_the_file(result):
    as_user = [PTDUMP] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override", PTDUMP]
    result.chmod(0o444)
    assert "Permission denied" in run(*as_user, "info", SAMPLES, "-o", result, status=1).stderr
    result.chmod(0o644)
    result.parent.chmod(0o555)
    run(*as_user, "script", SAMPLES, "--time", "soon", "-o", result, status=2)
    assert result.read_bytes() == OLD
    run(*as_user, "info", SAMPLES, "-o", result)
    result.parent.chmod(0o755)
    assert result.read_text() == ptdump("info", SAMPLES).stdout


@pytest.fixture
def inputs(tmp_path):
    shutil.copy(PROBES / "perf.data", tmp_path)
    shutil.copytree(PROBES / "tracefs", tmp_path / "tracefs")
    shutil.copytree(TESTDATA / "recorded/x86_64/threads-z.data", tmp_path / "rec")
    shutil.copy(PTDUMP, tmp_path / "program")
    (tmp_path / "kallsyms").write_text("ffffffff81000000 T _text\n")
    ptdump(*SAVE, tmp_path / "probes.txt")
    return tmp_path


@pytest.mark.parametrize("line, victim", [
    ("dump perf.data -o", "perf.data"),
    ("script rec -o", "rec/data.0"),
    ("inject rec -o", "rec/data"),
    ("inject rec/data -o", "rec/data"),
    ("ptwrite --probes probes.txt -o", "probes.txt"),
    ("inject --probes probes.txt -o", "probes.txt"),
    ("ptwrite --probes tracefs -o", "tracefs/uprobe_events"),
    ("script --kallsyms kallsyms -o", "kallsyms"),
    ("script --vmlinux program -o", "program"),
    ("report --baseline rec -o", "rec/data.0"),
    ("probe -x program -D main -o", "program"),
    ("probe --tracefs tracefs --save", "tracefs/uprobe_events"),
])
def test_no_output_replaces_an_input(inputs, line, victim):
    before = (inputs / victim).read_bytes()
    (inputs / "soft").symlink_to(victim)
    os.link(inputs / victim, inputs / "hard")
    for name in victim, "soft", "hard":
        assert "would overwrite" in ptdump(*line.split(), name, cwd=inputs, status=2).stderr
        assert (inputs / name).read_bytes() == before


def test_no_output_replaces_split_debug_information(tmp_path):
    program = compile_c(tmp_path, "int main(int n, char **v) { return n; }", "-gsplit-dwarf")
    [split] = tmp_path.glob("*.dwo")
    before = split.read_bytes()
    result = ptdump("probe", "-x", program, "-V", "main", "-o", split, status=2)
    assert "would overwrite" in result.stderr and split.read_bytes() == before


def test_no_output_joins_a_directory_recording(inputs):
    ptdump("inject", "rec", "-o", "rec/data.99", cwd=inputs, status=2)
    assert not (inputs / "rec/data.99").exists()
    ptdump("script", "rec", "-o", "rec/data.txt", cwd=inputs, status=2)  # perf would read it
    ptdump("script", "rec", "-o", "rec/listing.txt", cwd=inputs)


def test_two_outputs_need_two_names(tmp_path):
    ptdump(*SAVE, "x", "--list", "-o", "./x", cwd=tmp_path, status=2)
    assert not (tmp_path / "x").exists()
