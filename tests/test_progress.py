"""The progress bar. A clock that leaps ahead whenever it is read makes every run a long one."""

import fcntl
import os
import re
import struct
import subprocess
import termios

import pytest

from builder.synth import synth
from support import PTDUMP, ptdump, run

FAST_CLOCK = b"""
#include <time.h>
int clock_gettime(clockid_t clock, struct timespec *time)
{
    static long quarters;
    quarters++;
    *time = (struct timespec){ quarters / 4, quarters % 4 * 250000000 };
    return 0;
}
"""
BAR = re.compile(r"\r(\w+) +(\d+)% \[[# ]{20}\] [\d.]+ MB/s, \d+:\d\d left\x1b\[K")


@pytest.fixture(scope="module", name="folder")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("progress")
    run("cc", "-shared", "-fPIC", "-x", "c", "-", "-o", folder / "clock.so", stdin=FAST_CLOCK)
    for kind in ("samples", "probes"):
        (folder / kind).mkdir()
        synth(folder / kind, kind, "--size", "4M")
    (folder / "cut.data").write_bytes((folder / "samples/perf.data").read_bytes()[:3 << 20])
    return folder


def leaping(folder):
    return {"LD_PRELOAD": str(folder / "clock.so"), "TERM": "xterm",
            "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}


def on_terminal(folder, words, env=None, columns=80, canonical=True, status=0):
    """All that ptdump sends to a terminal that is its standard output and error."""
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    modes = termios.tcgetattr(theirs)
    modes[1] &= ~termios.OPOST
    modes[3] &= ~0 if canonical else ~termios.ICANON
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    sent = bytearray()
    with subprocess.Popen([PTDUMP, *words.split()], stdout=theirs, stderr=theirs, cwd=folder,
                          env={**os.environ, **leaping(folder), **(env or {})}) as process:
        os.close(theirs)
        with pytest.raises(OSError):  # how a terminal says that its last user has gone
            while piece := os.read(ours, 1 << 16):
                sent += piece
    os.close(ours)
    assert process.returncode == status
    return sent.decode()


def left_on_screen(sent):
    """A run of bars vanishes if it starts a line and is erased."""
    return re.sub(rf"^({BAR.pattern})+\r\x1b\[K", "", sent, flags=re.MULTILINE)


@pytest.mark.parametrize("words, stage", [
    ("dump samples/perf.data", "reading"),
    ("info samples/perf.data", "reading"),
    ("script samples/perf.data", "reading"),
    ("export samples/perf.data", "reading"),
    ("inject samples/perf.data", "reading"),
    ("ptwrite probes/perf.data --probes probes/tracefs", "decoding"),
])
def test_bar_advances_and_is_erased(folder, words, stage):
    sent = on_terminal(folder, words + " -o drawn")
    shares = [int(share) for name, share in BAR.findall(sent) if name == stage]
    assert len(set(shares)) > 3 and shares == sorted(shares) and 50 < shares[-1] <= 100
    plain = ptdump(*words.split(), "-o", "plain", cwd=folder, env=leaping(folder))
    assert left_on_screen(sent) == plain.stderr
    assert (folder / "drawn").read_bytes() == (folder / "plain").read_bytes()


def test_bar_makes_way_for_messages_and_results(folder):
    sent = on_terminal(folder, "info cut.data", status=3)
    plain = ptdump("info", "cut.data", cwd=folder, status=3)
    assert BAR.search(sent) and plain.stderr
    assert sorted(left_on_screen(sent).splitlines()) == sorted(
        (plain.stderr + plain.stdout).splitlines())


def test_bar_fits_a_narrow_terminal(folder):
    sent = on_terminal(folder, "info samples/perf.data -o drawn", columns=30)
    assert max(map(len, sent.replace("\x1b[K", "").split("\r"))) == 29


@pytest.mark.parametrize("setting", [{"env": {"TERM": "dumb"}}, {"canonical": False}])
def test_no_bar_on_a_dumb_terminal_or_over_a_pager(folder, setting):
    assert on_terminal(folder, "info samples/perf.data -o drawn", **setting) == ""
