"""The manual's links lead somewhere, and its commands run and print what it shows."""

import re

import pytest

from support import BUILD, ROOT, TESTDATA, ptdump, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# The files that the examples suppose their reader to have.
STAND_INS = {
    "perf.data": "synthetic/ptw-basic/perf.data",
    "s390x.data": "recorded/s390x/callchain.data",
    "killed.data": "recorded/x86_64/killed.data",
    "demo": "recorded/x86_64/demo",
}
NEEDS_MORE = re.compile(r"sudo|perf record|--add|/sys/|\b[A-Z]{2,}\b|\\$|flamegraph")
FAILS_ON_PURPOSE = {"killed.data": 3, "%rdi": 2}


def steps_of(language, block):
    """Each command of a code block, with the lines that it is shown to print."""
    steps = []
    for line in block.splitlines():
        # After a report, a line that starts with "#" is one of its headings, and not root's prompt.
        in_report = steps and steps[-1][0].startswith("ptdump report")
        if language == "sh" or line.startswith("$ " if in_report else ("$ ", "# ")):
            steps.append((line.removeprefix("$ ").replace("scripts/run ", "ptdump "), []))
        elif steps and "..." not in line:
            steps[-1][1].append(line.split())
    return steps


def examples():
    for page in PAGES:
        text = page.read_text()
        blocks = [steps_of(*block) for block in
                  re.findall(r"```(sh|console)\n(.*?)```", text, re.DOTALL)]
        in_tables = re.findall(r"\| `(ptdump inject -?\w[^`]*)` \|", text)
        blocks.append([(command, []) for command in in_tables])
        for steps in blocks:
            folder = next((step.split()[1] for step, _ in steps if step.startswith("cd ")), ".")
            for command, shown in steps:
                if command.startswith("ptdump ") and not NEEDS_MORE.search(command):
                    yield pytest.param(folder, command, shown, id=f"{page.stem}: {command[:50]}")


@pytest.mark.parametrize("folder, command, shown", examples())
def test_a_documented_command(folder, command, shown, tmp_path):
    (tmp_path / "testdata").symlink_to(TESTDATA)
    for name, path in STAND_INS.items():
        (tmp_path / name).write_bytes((TESTDATA / path).read_bytes())
    ptdump("probe", "--tracefs", TESTDATA / "synthetic/ptw-basic/tracefs", "--save",
           tmp_path / "probes.txt")
    status = next((status for word, status in FAILS_ON_PURPOSE.items() if word in command), 0)
    result = run("bash", "-c", f'PATH="{BUILD}:$PATH"; {command}', cwd=tmp_path / folder,
                 status=status)
    printed = (result.stdout + result.stderr).replace(f"{tmp_path.resolve()}/", "/opt/demo/")
    lines = [line.split() for line in printed.splitlines()]
    assert [line for line in shown if line not in lines] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                              for heading in headings]
