"""--help, and what ptdump says about a mistyped command line."""

import re

import pytest

from support import commands, options_of, ptdump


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
