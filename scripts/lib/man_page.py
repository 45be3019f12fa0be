"""man_page.py TEMPLATE PTDUMP: prints the manual page, with each command's --help in it."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

OPTION = re.compile(r"  (?:(-\w), |    )(--[\w-]*\w\b)(?:( ?)([^ ]+))?  +(.*)")


def ask(*arguments: str) -> str:
    return subprocess.check_output([sys.argv[2], *arguments], text=True)


def escaped(text: str) -> str:
    for character, name in [("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga")]:
        text = text.replace(character, name)
    return r"\&" + text


def paragraph(lines: list[str]) -> Iterator[str]:
    """Options become a tagged list; other indented text keeps its layout."""
    options = [match for line in lines if (match := OPTION.fullmatch(line))]
    for option in options:
        letter, name, separator, value, meaning = option.groups("")
        spellings = ", ".join(rf"\fB{escaped(each)}\fR" for each in (letter, name) if each)
        yield from (".TP", spellings + rf"{separator}\fI{escaped(value)}\fR", escaped(meaning))
    if options:
        return
    yield ".PP"
    is_table = any(line.startswith(" ") for line in lines)
    yield from [".EX"] * is_table + [escaped(line) for line in lines] + [".EE"] * is_table


def commands() -> Iterator[str]:
    for name in re.findall(r"^  ([a-z-]+)  ", ask("--help"), re.MULTILINE):
        usage, text = ask(name, "--help").split("\n", 1)
        yield ".SS " + escaped(usage.removeprefix("usage: "))
        for block in text.strip("\n").split("\n\n"):
            yield from paragraph(block.split("\n"))


page = Path(sys.argv[1]).read_text().replace("@VERSION@", ask("--version").split()[1])
print(page.replace("@COMMANDS@", "\n".join(commands())), end="")
