"""--help, and what ptdump says about a mistyped command line."""

import os
import re
import subprocess

import pytest

from support import PTDUMP, ROOT, TESTDATA, commands, options_of, ptdump, run

CALLCHAIN = TESTDATA / "recorded/x86_64/callchain.data"


def test_help_lists_the_commands():
    assert {"dump", "info", "ptwrite", "script", "inject", "probe"} <= set(commands())
    assert ptdump("help").stdout == ptdump("-h").stdout == ptdump("--help").stdout


@pytest.mark.parametrize("command", commands())
def test_help_of_a_command(command):
    result = ptdump(command, "--help")
    assert result.stdout.startswith(f"usage: ptdump {command} ") and not result.stderr
    assert ptdump("help", command).stdout == ptdump(command, "-h").stdout == result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 100


@pytest.mark.parametrize("command", commands())
def test_examples_use_options_that_are_listed(command):
    examples = ptdump(command, "--help").stdout.split("Examples:\n")[1]
    uses = re.findall(rf"ptdump {command} ([^|\n]*)", examples)
    assert uses
    for use in uses:
        given = {word.split("=")[0] for word in use.split() if word.startswith("--")}
        assert given <= set(options_of(command))


@pytest.mark.parametrize("words, suggestion", [
    ("scirpt", "script"),
    ("injct perf.data", "inject"),
    ("ptwrites", "ptwrite"),
    ("script --fromat csv", "--format"),
    ("script --fromat=csv", "--format"),
    ("--hexx", "--hex"),
    ("inject --byteorder big", "--byte-order"),
    ("probe --defintion main", "--definition"),
])
def test_suggestion(tmp_path, words, suggestion):
    result = ptdump(*words.split(), status=2, cwd=tmp_path)
    assert result.stderr.endswith(f"did you mean {suggestion}?\n") and not result.stdout


@pytest.mark.parametrize("words", ["script --zzzzzzzz", "info --hex", "script -Q"])
def test_no_suggestion_that_is_far_off_or_of_another_command(words):
    message = ptdump(*words.split(), status=2).stderr
    assert words.split()[1] in message and "did you mean --hex" not in message
    assert "--help" in message


def test_a_file_is_not_taken_for_a_mistyped_command(tmp_path):
    (tmp_path / "scirpt").write_text("words")
    assert "not a perf.data recording" in ptdump("scirpt", status=1, cwd=tmp_path).stderr


@pytest.mark.parametrize("short, whole", [
    ("script --sym /nowhere", "script --symfs /nowhere"),  # which --symbols must not take away
    ("script --he", "script --help"),  # nor --header this
    ("script --form=csv", "script --format=csv"),
    ("script --delta", "script --deltatime"),
    ("script -GfFtid", "script --hide-call-graph --force --fields tid"),
    ("script --ns --no-ns", "script"),
    ("script --max-stack 0 --max-stack 1", "script --max-stack 1"),
])
def test_spellings_that_mean_the_same(short, whole):
    assert ptdump(*short.split(), CALLCHAIN).stdout == ptdump(*whole.split(), CALLCHAIN).stdout


@pytest.mark.parametrize("words, cause", [
    ("script --show", "--show-"),
    ("script --ns=1", "takes no value"),
    ("script --time", "needs a value"),
    ("script --no-time", "cannot be turned off"),
    ("script --max-stack -1", "from 0 up"),
    ("export --max-stack 0", "from 1 up"),
    ("info --format parquet", "text, jsonl or csv"),
    ("script --header --format csv", "text"),
    ("script a b", "one recording"),
])
def test_a_bad_command_line_names_its_fault(words, cause):
    assert cause in ptdump(*words.split(), status=2).stderr


def test_after_two_dashes_a_word_is_a_file(tmp_path):
    (tmp_path / "-G").write_bytes(CALLCHAIN.read_bytes())
    assert ptdump("evlist", "--", "-G", cwd=tmp_path).stdout == "cpu-clock\n"


def evlist_with_stdin(stdin, folder):
    return subprocess.run([PTDUMP, "evlist"], stdin=stdin, cwd=folder, capture_output=True,
                          text=True, timeout=60)


def test_without_perf_data_standard_input_is_read(tmp_path):
    piped = ptdump("evlist", stdin=CALLCHAIN.read_bytes(), cwd=tmp_path)
    assert (piped.stdout, piped.stderr) == ("cpu-clock\n", "")
    with CALLCHAIN.open() as redirected:
        assert evlist_with_stdin(redirected, tmp_path).stdout == "cpu-clock\n"
    assert "perf.data" in evlist_with_stdin(subprocess.DEVNULL, tmp_path).stderr


def test_perf_data_is_read_beside_an_idle_pipe_with_a_word_about_it(tmp_path):
    (tmp_path / "perf.data").symlink_to(CALLCHAIN)
    reader, writer = os.pipe()
    with open(reader) as idle, open(writer, "w"):
        result = evlist_with_stdin(idle, tmp_path)
    assert result.stdout == "cpu-clock\n" and "-i -" in result.stderr
    with open(__file__) as unrelated:
        assert not evlist_with_stdin(unrelated, tmp_path).stderr
    assert not ptdump("evlist", "perf.data", stdin=b"words", cwd=tmp_path).stderr


@pytest.mark.parametrize("words, offered", [
    ("bui", ["buildid-list"]),
    ("script -F comm,+brstacki", ["comm,+brstackinsn", "comm,+brstackinsnlen"]),
    ("export --to f", ["folded", "flamegraph"]),
    ("probe --mar", ["--markers"]),
    ("script --xe", []),  # it is perf's
])
def test_completions_follow_the_table(words, offered, tmp_path):
    script = ('. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_ptdump "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
    assert run("bash", "-c", script, "bash", ROOT / "src/cli/completion.bash", PTDUMP,
               *words.split(), cwd=tmp_path).stdout.split() == offered
