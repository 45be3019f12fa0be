"""Tools that run perf get the same from ptdump, linked or copied under that name."""

import os
import platform
import shutil
from pathlib import Path

import pytest

from support import BUILD, PTDUMP, TESTDATA, needs_perf, ptdump, run

SOURCE = """
volatile unsigned long total;
__attribute__((noinline)) void odd(unsigned long n) { total += 3 * n + 1; }
__attribute__((noinline)) void even(unsigned long n) { total += n / 2; }
void _start(void)
{
    for (unsigned long n = 0;; n++)
        if (n % 3)
            odd(n);
        else
            even(n);
}
"""


def llvm_tool(name):
    """Under its own name, by which perf2bolt knows that it is not llvm-bolt."""
    found = shutil.which(name) or max(Path("/usr/lib").glob(f"llvm-*/bin/{name}"), default=None)
    return found or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module", name="folder")
def recording_with_branch_stacks(tmp_path_factory):
    """A program's real branches, from stepping it, as samples with the last 16 each."""
    if platform.machine() != "x86_64":
        pytest.skip("the program is stepped on x86-64")
    folder = tmp_path_factory.mktemp("clients")
    (folder / "app.c").write_text(SOURCE)
    run("cc", "-g", "-O1", "-static", "-nostdlib", "-Wl,--emit-relocs,--build-id", "app.c", "-o",
        "app", cwd=folder)
    run(BUILD / "tests/builder/synth", "flow", "--steps", 5000, "-o", "trace.data", "--", "./app",
        cwd=folder)
    ptdump("inject", "-i", "trace.data", "-o", "branches.data", "--itrace=i97il16", "--strip",
           cwd=folder)
    (folder / "bin").mkdir()
    (folder / "bin/perf").symlink_to(PTDUMP)
    return folder


@needs_perf
@pytest.mark.parametrize("tool, arguments", [
    ("perf2bolt", "app -p branches.data -o"),
    ("perf2bolt", "app -nl -p branches.data -o"),
    ("llvm-profgen", "--binary app --perfdata branches.data --format text --output"),
])
def test_the_profile_is_the_same_as_with_perf(folder, tool, arguments):
    def profile(search_path):
        (folder / "profile").unlink(missing_ok=True)
        run(llvm_tool(tool), *arguments.split(), "profile", cwd=folder, env={"PATH": search_path})
        return sorted((folder / "profile").read_text().splitlines())

    theirs = profile(os.environ["PATH"])
    assert any("odd" in line for line in theirs) and any("even" in line for line in theirs)
    assert profile(f"{folder / 'bin'}:{os.environ['PATH']}") == theirs


@pytest.mark.parametrize("words", ["script -F comm,tid", "--no-pager evlist", "buildid-list",
                                   "info", "annotate", "script --xed"])
def test_a_copy_named_perf_behaves_the_same(words, tmp_path):
    words = [*words.split(), "-i", TESTDATA / "recorded/x86_64/callchain.data"]
    ours = ptdump(*words, status=None)
    copied = run(shutil.copy(PTDUMP, tmp_path / "perf"), *words, status=ours.returncode)
    assert (copied.stdout, copied.stderr) == (ours.stdout, ours.stderr)
    assert ours.stdout or ours.returncode == 2
