"""docs/from-perf.md has all that perf 6.12 takes, and the program does with each what it says."""

import re

import pytest

from builder import Recording
from support import ROOT, TESTDATA, commands, needs_perf, options_of, ptdump, run

PAGE = (ROOT / "docs/from-perf.md").read_text()
PERFS = {title: names.split() for title, names in re.findall(
    r"(.*):\n((?:.+\n)+)", (TESTDATA / "perf-6.12-names.txt").read_text())}

VALUES = {"--fields": "tid", "--cpu": 0, "--comms": "demo", "--pid": 100, "--tid": 100,
          "--time": "0,", "--symbols": "main", "--dsos": "demo", "--symfs": "/", "--max-stack": 1,
          "--vmlinux": TESTDATA / "recorded/x86_64/demo", "--kallsyms": "/dev/null",
          "--max-blocks": 1, "--graph-function": "main", "--sort": "comm", "--percent-limit": 1,
          "--stats": "period", "--call-graph": "none", "--percentage": "relative",
          "--stdio-color": "never"}


def rows(title):
    """The names in the first cell of each row of a section's tables, with the second cell."""
    section = PAGE.split(f"## {title}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*`) \| (.*) \|$", section, re.MULTILINE)
    return [(name, verdict) for names, verdict in cells for name in re.findall("`([^`]*)`", names)]


def verdicts(title):
    return [(name, re.match("works|accepted|refused", text)[0]) for name, text in rows(title)]


@pytest.fixture(scope="module", name="path")
def recording_with_every_value(tmp_path_factory):
    rec = Recording()
    rec.event("cycles", "identifier ip tid time addr cpu period branch_stack weight_struct "
              "data_src transaction phys_addr cgroup data_page_size code_page_size", type=0)
    rec.feature(29, rec.pack("IIQQ", 1, 1, 0, 0))
    rec.sample(branch_stack=[(1, 2)])
    return rec.write(tmp_path_factory.mktemp("from-perf") / "perf.data")


def check(verdict, name, *words):
    result = ptdump(*words, status=2 if verdict == "refused" else 0)
    if verdict == "refused":
        assert name in result.stderr and " of perf " in result.stderr and not result.stdout
    return result.stdout


@pytest.mark.parametrize("title", PERFS)
def test_the_page_lists_each_name_once(title):
    assert sorted(name for name, _ in rows(title) if " " not in name) == sorted(PERFS[title])


@pytest.mark.parametrize("command", ["script", "report"])
def test_options(command, path):
    listed, plain = options_of(command), ptdump(command, path).stdout
    for spellings, verdict in verdicts(f"Options of {command}"):
        *_, name = spellings.split("/")
        assert (name in listed or name == "--comms") == (verdict != "refused"), name
        value = [VALUES[name]] if name in VALUES and verdict != "refused" else []
        for spelling in spellings.split("/"):
            words = [path] if name == "--input" else [*value, "-i", path]
            output = check(verdict, name, command, spelling, *words)
            assert verdict != "accepted" or output == plain, name


@pytest.mark.parametrize("words", ["report -g", "report -g graph", "report --stats",
                                   "report --percentage absolute", "report --stdio-color",
                                   "report --no-skip-empty", "script --insn-trace=disasm",
                                   "--buildid-dir /tmp script", "--debug verbose=1 report",
                                   "inject -j"])
def test_the_forms_that_are_refused(words, path):
    assert "perf" in ptdump(*words.split(), "-i", path, status=2).stderr


def test_no_call_graph_is_what_report_does_anyway(path):
    assert ptdump("report", "--no-call-graph", path).stdout == ptdump("report", path).stdout


@needs_perf
@pytest.mark.parametrize("command", ["probe", "inject", "evlist", "buildid-list"])
def test_the_options_of_other_commands_work_or_are_refused_as_perfs(command):
    usage = run("perf", command, "-h", status=None)
    names = set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage.stdout + usage.stderr, re.MULTILINE))
    assert "--force" in names
    for name in names - set(options_of(command)):
        assert f"an option of perf {command}" in ptdump(command, name, status=2).stderr


def test_fields(path):
    listed = ptdump("script", "--help").stdout.split("Fields for -F:")[1].split("\n\n")[0].split()
    for name, verdict in verdicts("Fields of script"):
        assert (name in listed) == (verdict == "works"), name
        check(verdict, name, "script", "-F", f"+{name}", path)
        ptdump("script", "-F", f"-{name}", path)


def test_sort_keys(path):
    for name, verdict in verdicts("Sort keys of report"):
        check(verdict, name, "report", "--sort", f"{name},tid", path)


def test_commands(tmp_path):
    (tmp_path / "test").mkdir()
    ours = [*commands(), "version", "help"]
    for name, text in rows("Commands"):
        if text == "the same name":
            assert name in ours
        elif " " not in name:
            message = ptdump(name, "-i", "perf.data", status=2, cwd=tmp_path).stderr
            assert f"{name} is a command of perf" in message
            assert all(f"ptdump {word}" in message for word in re.findall(r"^`([\w-]+)", text))
