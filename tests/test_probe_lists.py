"""ptdump probe -F, -V and -L: as perf lists them, and with --ptwrite's verdicts."""

import re
import signal

import pytest

from probe_support import compile_c, needs_x86_64, target
from support import RECORDED, TESTDATA, needs_perf, perf, ptdump, run

DEMO = RECORDED / "x86_64/demo"
SOURCES = TESTDATA / "recorded"

each_demo = pytest.mark.parametrize(
    "elf", [RECORDED / arch / name for arch in ("x86_64", "arm64")
            for name in ("demo", "demo-pie")],
    ids=lambda path: f"{path.parent.name}/{path.name}")


def probe(elf, *words, status=0):
    return ptdump("probe", "-x", elf, *words, status=status)


def rows(text):
    return [line.strip().split("\t") for line in text.splitlines()]


@needs_perf
@each_demo
@pytest.mark.parametrize("pattern", [(), ("*",), ("w*",), ("*e* & !*a* | pin",)])
def test_functions_as_in_perf(elf, pattern):
    """With a pattern, perf also lists the stubs through which other files are called."""
    names = perf("probe", "-x", elf, "-F", *pattern).split()
    theirs = [name for name in names if "@plt" not in name]
    assert probe(elf, "-F", *pattern).stdout.split() == theirs


@needs_perf
@each_demo
@pytest.mark.parametrize("place", ["work", "work:3", "main", "cpu_ms", "pin", "demo.c:46"])
def test_variables_as_in_perf(elf, place):
    """Only we say why a variable that has a place cannot be read yet."""
    ours = [row[:2] for row in rows(probe(elf, "-V", place).stdout)]
    assert ours == rows(perf("probe", "-x", elf, "-V", place).replace(" at @", " at "))


@needs_perf
@each_demo
@pytest.mark.parametrize("lines", ["work", "main", "cpu_ms", "main:5-12", "demo.c:43+6"])
def test_lines_as_in_perf(elf, lines):
    """perf numbers a line that only calls inlined code in some runs, and not in others."""
    def numbered(text):
        return set(re.findall(r"^ {0,6}(\d+)  (.*)", text, re.MULTILINE))

    words = ("-x", elf, "-L", lines, "--source", SOURCES)
    ours, theirs = numbered(ptdump("probe", *words).stdout), numbered(perf("probe", *words))
    assert theirs and theirs <= ours and len(ours) <= len(theirs) + 2
    for number, _ in ours - theirs:
        defined = run("perf", "probe", "-x", elf, "-D", f"{lines.partition(':')[0]}:{number}",
                      status=None)
        # perf 6.1 crashes on some such lines.
        assert defined.stdout or defined.returncode == -signal.SIGSEGV


@needs_x86_64
@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "clang -O2"])
def test_what_is_listed_can_be_probed(build):
    elf = target(build)
    lines = re.findall(r"^ {0,6}(\d+)  ", probe(elf, "-L", "sum").stdout, re.MULTILINE)
    assert len(lines) >= 4
    for line in lines:
        names = {row[1] for row in rows(probe(elf, "-V", f"sum:{line}").stdout) if len(row) == 2}
        defined = probe(elf, "-D", " ".join([f"sum:{line}", *names])).stdout
        assert names and all(f" {name}=" in defined for name in names)


@pytest.mark.parametrize("mangle", [lambda text: text.replace("\n", "\r\n"),
                                    lambda text: "\ufeff" + text])
def test_a_source_file_as_windows_saves_it(tmp_path, mangle):
    (tmp_path / "demo.c").write_bytes(mangle((SOURCES / "demo.c").read_text()).encode())
    clean, other = (probe(DEMO, "-L", "demo.c:1-50", "-s", folder).stdout.splitlines()[1:]
                    for folder in (SOURCES, tmp_path))
    assert len(clean) == 50 and other == clean


def test_lines_without_their_source(tmp_path):
    result = probe(DEMO, "-L", "work", "-s", tmp_path)
    assert result.stdout.split()[1:] == ["0", "3"] and "--source" in result.stderr


def test_a_probe_may_be_pasted_with_its_line_ending():
    clean = probe(DEMO, "-D", "work count").stdout
    assert probe(DEMO, "-D", "\ufeffwork count\r\n").stdout == clean


@needs_x86_64
def test_verdicts_on_sites(tmp_path):
    sites = {
        "f_nop": ("nopl 1(%rax,%rax)", "yes, a 5-byte NOP"),
        "f_nops": (".fill 5, 1, 0x90", "yes, best with %multinop"),
        "f_far": ("movl $0x10000000, %eax", "yes"),
        "f_near": ("movl $0, %eax", "no: the probe at"),
        "f_call": ("call main", "no: the call instruction"),
    }
    code = "".join(f".p2align 4; .type {name}, @function; {name}: {code}; ret;"
                   for name, (code, _) in sites.items())
    elf = compile_c(tmp_path, f'__asm__(".text; {code}"); int main(void) {{ return 0; }}', "-pie",
                    "-fPIE")
    verdicts = dict(rows(probe(elf, "-F", "f_*", "--ptwrite").stdout))
    assert {name: re.split(" at 0x|(?<= at) 0x", verdict)[0].removesuffix(" at")
            for name, verdict in verdicts.items()} == {
        name: verdict.removesuffix(" at") for name, (_, verdict) in sites.items()}


@needs_x86_64
@pytest.mark.parametrize("function, variable, verdict", [
    ("draw", "count", "yes$"),
    ("move", "stacked", "yes, but version 2 .* drops the displacement"),
    ("halve", "ratio", "no: .*floating-point"),
    ("main:9", "argc", "no: .*optimized out"),
])
def test_verdicts_on_variables(function, variable, verdict):
    elf = target("gcc -O2")
    found = [row[2] for row in rows(probe(elf, "-V", function, "--ptwrite").stdout)
             if row[1:2] == [variable]]
    assert found and re.match(verdict, found[0])
    probe(elf, "--ptwrite", "-D", f"{function} {variable}", status=2 if "no:" in verdict else 0)


def test_each_site_of_a_line_has_a_verdict():
    text = probe(DEMO, "-L", "main", "-s", SOURCES, "--ptwrite").stdout
    verdicts = re.findall(r"@<(main\+\d+)>\t(yes|no: the \w+ instruction)", text)
    assert {verdict[:2] for _, verdict in verdicts} == {"ye", "no"}
    for site, verdict in verdicts[:40]:
        probe(DEMO, "--ptwrite", "-D", f"{site} %di", status=0 if verdict == "yes" else 2)


@pytest.mark.parametrize("words, cause", [
    (("-F",), "need -x FILE"),
    (("-x", DEMO, "-V", "work count"), "without values"),
    (("-x", DEMO, "-V", "work%return"), "only $retval"),
    (("-x", DEMO, "-L", "work:9-2"), ":FIRST-LAST"),
    (("-x", DEMO, "-L", "other.c"), "no code at other.c"),
    (("-x", RECORDED / "arm64/demo", "-F", "--ptwrite"), "x86-64"),
])
def test_refusals(words, cause):
    assert cause in ptdump("probe", *words, status=2).stderr


@needs_x86_64
def test_mangled_names_are_those_of_the_symbol_table():
    elf = target("g++ -O2", "probe_names.cc")
    names = [line.split()[-1] for line in run("nm", elf).stdout.splitlines() if " _ZN3geo" in line]
    assert probe(elf, "-F", "_ZN3geo*", "--no-demangle").stdout.split() == sorted(names) != []
