"""ptdump script against the text that perf printed on the recording machine."""

import re
import shlex

import pytest

from support import CORPUS, RECORDED, TESTDATA, needs_corpus, ptdump, run

README = (CORPUS / "recorded" if CORPUS else TESTDATA) / "README.md"

# perf misprints these; test_script_fields.py holds them against the kernel's text instead.
MISPRINTED = {"x86_64/uprobe-args.data", "x86_64/uprobe-types.data"}


def text_of(path):
    if path.exists():
        return path.read_text()
    return run("zstd", "-dc", f"{path}.zst").stdout


def documented_recordings():
    """Each recording that has an expected text, with the options that it was made with."""
    for line in README.read_text().splitlines():
        cells = [cell.strip(" `") for cell in re.split(r"(?<!\\)\|", line)]
        if len(cells) < 4 or not cells[1].endswith(".data") or "/stat" in cells[1]:
            continue
        if cells[1] not in MISPRINTED and list(RECORDED.glob(cells[1][:-4] + "script.txt*")):
            yield pytest.param(cells[1], shlex.split(cells[4 if CORPUS else 3]), id=cells[1])


@pytest.fixture(scope="module")
def symbol_options(tmp_path_factory):
    """The options that find the symbols of each architecture's recordings."""
    options = {}
    for folder in (path for path in RECORDED.iterdir() if path.is_dir()):
        root = tmp_path_factory.mktemp(folder.name)
        (root / "opt/demo").mkdir(parents=True)
        for program in folder.glob("demo*"):
            (root / "opt/demo" / program.name).write_bytes(program.read_bytes())
        options[folder.name] = ["--symfs", root]
        if (folder / "kallsyms.txt.zst").exists():
            (root / "kallsyms").write_text(text_of(folder / "kallsyms.txt"))
            options[folder.name] += ["--kallsyms", root / "kallsyms"]
    return options


def comparable(text, name, has_kallsyms):
    """The words of each line, without what perf and ptdump cannot agree on."""
    absent = r"(?!/opt/demo|\[kernel)" if has_kallsyms else r"(?!/opt/demo)"
    text = re.sub(rf"(?<= )(\S+\+0x[0-9a-f]+|\[unknown\]) \({absent}", "SYMBOL (", text)
    text = text.replace("__memcpy+", "memcpy+")
    text = re.sub(r"(?<=delta=|level=)655\d\d", lambda match: str(int(match[0]) - 65536), text)
    text = re.sub(r"vals=\S+", "", text)
    if name.startswith("arm64"):
        # perf finds a leaf function's caller by unwinding, and shows it at an odd address.
        text = re.sub(r"(?m)^\t *[0-9a-f]*[13579bdf] .*\n", "", text)
    if not name.startswith("x86_64"):
        text = re.sub(r"(?m)^\t *[0-9a-f]+ (?!\S+ \(\[kernel)", "\tADDRESS ", text)
    if not has_kallsyms:
        text = re.sub(r"(ftrace:function:).*", r"\1", text)
    return [line.split() for line in text.splitlines()]


def with_names_of_exited_threads(text):
    """perf 6.12 forgets a thread's name at its EXIT record, and shows ":TID" from then on."""
    names, lines = {}, []
    for line in text.splitlines():
        comm, tid = (line.split() + ["", ""])[:2]
        if comm == f":{tid}" and tid in names:
            line = line.replace(comm, names[tid], 1)
        elif not comm.startswith(":"):
            names[tid] = comm
        lines.append(line + "\n")
    return "".join(lines)


def without_unwound_frames(text):
    return re.sub(r"(?m)^\t.*\n", "", text)


@pytest.mark.parametrize("name, options", documented_recordings())
def test_text_is_perfs(name, options, symbol_options):
    symbols = symbol_options[name.split("/")[0]]
    ours = ptdump("script", "--ns", "--no-inline", *options, *symbols, RECORDED / name).stdout
    theirs = with_names_of_exited_threads(text_of(RECORDED / name.replace(".data", ".script.txt")))
    if "--no-inline" in options:
        ours, theirs = without_unwound_frames(ours), without_unwound_frames(theirs)
    has_kallsyms = "--kallsyms" in symbols
    assert comparable(ours, name, has_kallsyms) == comparable(theirs, name, has_kallsyms)


@needs_corpus
def test_every_public_recording_ends_as_dump_does():
    rows = (CORPUS / "public/MANIFEST.tsv").read_text().splitlines()[1:]
    for path in (CORPUS / "public" / row.split("\t")[0] for row in rows):
        status = ptdump("dump", "--type", "EXIT", path, status=None).returncode
        ptdump("script", "-o", "/dev/null", path, status=status)
        ptdump("script", "-o", "/dev/null", "--format", "jsonl", path, status=status)
