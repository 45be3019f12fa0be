"""ptdump probe -D: from functions and variables to definitions."""

import shlex
import shutil

import pytest

from probe_support import BUILDS, compile_c, needs_x86_64, symbol_address, target
from support import RECORDED, needs_perf, perf, ptdump, run

DEMO = RECORDED / "x86_64/demo"


def define(elf, probe, *options, status=0):
    return ptdump("probe", "-x", elf, "-D", probe, *options, status=status)


def arguments(elf, probe):
    return [line.split()[2:] for line in define(elf, probe).stdout.splitlines()]


def answers_from_perf():
    for path in sorted(RECORDED.glob("*/*.definitions.txt")):
        text = path.read_text().replace("/opt/demo", str(path.parent))
        for entry in text.split("$ perf ")[1:]:
            command, answer = entry.split("\n", 1)
            if "Failed" not in answer and "@counter" not in answer:
                yield shlex.split(command), answer


@pytest.mark.parametrize("command, answer", list(answers_from_perf()))
def test_recorded_definitions(command, answer):
    assert ptdump(*command).stdout == answer


@pytest.mark.parametrize("arch, low, high", [
    ("x86_64", "+6(%r9):b3@0/8", "+6(%r9):b5@3/8"),
    ("arm64", "+6(%x5):b3@0/8", "+6(%x5):b5@3/8"),
    ("s390x", "+6(+160(%r15)):b3@5/8", "+6(+160(%r15)):b5@0/8"),
])
def test_bitfields(arch, low, high):
    assert arguments(RECORDED / arch / "demo", "work it->low it->high") == [
        [f"low={low}", f"high={high}"]]


@pytest.mark.parametrize("name, base", [("x86_64/demo", 0x400000), ("x86_64/demo-pie", 0)])
def test_a_global_counts_from_the_mapping_of_the_code(name, base):
    offset = symbol_address(RECORDED / name, "counter") - base
    assert arguments(RECORDED / name, "work counter") == [[f"counter=@+{offset:#x}:s64"]]


@needs_perf
@needs_x86_64
@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("probe", [
    "draw count name:string shape->sides shape->label:string shape->corners[1].y",
    "g:e=draw n=count count:u32 count:x shape->area shape->sides@user %di",
    "scale", "s*", "draw%return $retval",
])
def test_same_as_perf(build, probe):
    elf = target(build)
    assert define(elf, probe).stdout == perf("probe", "-x", elf, "-D", probe)


@needs_x86_64
def test_an_inlined_function_has_a_line_for_each_site():
    assert arguments(target("gcc -O2"), "scale factor") == [["factor=\\3:s32"], ["factor=\\7:s32"]]
    assert "inlined" in define(target("gcc -O2"), "scale%return", status=2).stderr


@needs_x86_64
@pytest.mark.parametrize("probe, cause", [
    ("main:9 argc", "argc is optimized out"),
    ("halve ratio", "floating-point"),
    ("draw cuont", "no variable cuont here; there is"),
    ("draw shape.sides", "write shape->sides"),
    ("draw shape->edges", "no member 'edges'"),
    ("draw count[1]", "neither an array nor a pointer"),
    ("draw count:string", "no string"),
    ("draw%return count", "gone when the function returns"),
    ("draw:20", "no code at its line 20"),
    ("draw+5000", "past the end"),
    ("draw+1%return", "only one of"),
    ("paint", "no function paint"),
    ("draw@other.c", "no function draw from other.c"),
    ("draw %rdi", "write %di"),
])
def test_refusals(probe, cause):
    assert cause in define(target("gcc -O2"), probe, status=2).stderr


@needs_x86_64
def test_without_debug_information():
    bare, full = target("gcc -O2 -g0"), target("gcc -O2")
    assert define(bare, "g:e=draw a=%di").stdout == define(full, "g:e=draw a=%di").stdout.replace(
        str(full), str(bare))
    assert "no debug information" in define(bare, "draw count", status=2).stderr


@needs_x86_64
def test_a_separate_debug_file(tmp_path):
    elf = shutil.copy(target("gcc -O2"), tmp_path / "app")
    expected = define(elf, "draw count").stdout
    run("objcopy", "--only-keep-debug", elf, tmp_path / "app.debug")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/app.debug", elf)
    assert define(elf, "draw count").stdout == expected


@needs_x86_64
def test_kernel_probes_count_from_text(tmp_path):
    vmlinux = compile_c(tmp_path, """
        __asm__(".text; .globl _text; _text: .skip 100");
        long jiffies;
        long sys_write(int fd, char *buf, long count) { return count + jiffies; }
        """, "-nostdlib", "-static", "-Wl,-e,_text")
    offset = symbol_address(vmlinux, "sys_write") - symbol_address(vmlinux, "_text")
    assert ptdump("probe", "-k", vmlinux, "-D", "sys_write count jiffies").stdout == (
        f"p:probe/sys_write _text+{offset} count=%dx:s64 jiffies=@jiffies+0:s64\n")


@pytest.mark.parametrize("words", [
    ("--ptwrite", "-x", DEMO, "-D", "work count"), ("-D", "work count", "-x", DEMO, "--ptwrite")])
def test_ptwrite_stands_anywhere(words):
    assert ptdump("probe", *words).stdout == f"ptw:probe_demo/work {DEMO}:0x1960 count=%dx:s64\n"


@pytest.mark.parametrize("words, cause", [
    (("-D", "work %di"), "--ptwrite requires -x"),
    (("-k", DEMO, "-D", "work %di"), "--ptwrite requires -x"),
    (("-x", DEMO, "-D", "work%return $retval"), "entry-only"),
    (("-x", DEMO, "-D", "work name:string"), "no strings"),
    (("-x", DEMO, "-D", "work+1 %di"), "inside an instruction"),
    (("-x", RECORDED / "arm64/demo", "-D", "work count"), "x86-64"),
])
def test_ptwrite_refusals(words, cause):
    assert cause in ptdump("probe", "--ptwrite", *words, status=2).stderr


@needs_x86_64
def test_ptwrite_decodes_the_site(tmp_path):
    refused = ["call main", "call *%rax", "jmp main", "jne main", "loop .", "jrcxz .", "int3",
               "int1", "int $0x80", "syscall", "sysenter", "sysexitl", "iretq", "xbegin .",
               "ljmp *(%rax)"]
    accepted = ["nopl 1(%rax,%rax)", "push %rbp", "ret", "jmp *%rax", "lea main(%rip), %rax",
                "endbr64", "lretq", "ud2", "hlt", "jmp *(%rax)"]
    sites = "".join(rf'".p2align 4; .type f{i}, @function; f{i}: {code}; .skip 8\n"'
                    for i, code in enumerate(refused + accepted))
    elf = compile_c(tmp_path, f'__asm__(".text;" {sites}); int main(void) {{ return 0; }}')
    for i, code in enumerate(refused + accepted):
        result = define(elf, f"f{i} %di", "--ptwrite", status=2 if code in refused else 0)
        assert ("cannot be probed" in result.stderr) == (code in refused), code
    line = define(elf, "f0 %di").stdout.replace("p:", "ptw:", 1)
    assert "call instruction" in ptdump("probe", "--check", line, status=2).stderr


@needs_x86_64
@pytest.mark.parametrize("padding, code, is_taken", [
    (0, ".fill 5, 1, 0x90", True), (4, ".fill 5, 1, 0x90", False), (4, ".fill 4, 1, 0x90", True),
    (4, "nopl 1(%rax,%rax)", True), (4, "push %rbp", True),
])
def test_multinop_needs_alignment_only_on_five_nops(tmp_path, padding, code, is_taken):
    elf = compile_c(tmp_path, f"""
        __asm__(".text; .p2align 4; .fill {padding}; .type f, @function; f: {code}; ret; .skip 8");
        int main(void) {{ return 0; }}""")
    result = define(elf, "f %multinop %di", "--ptwrite", status=0 if is_taken else 2)
    assert ("aligned to 8 bytes" in result.stderr) != is_taken
    define(elf, "f %di", "--ptwrite")


def test_a_ptwrite_probe_that_reads_memory_draws_a_warning():
    assert "reads +0(%r9)" in define(DEMO, "work it->big", "--ptwrite").stderr
    assert "version 2" not in define(DEMO, "work count", "--ptwrite").stderr


@needs_x86_64
def test_entries_that_are_both_children_and_siblings(tmp_path):
    """Each block claims children but has no end, so a walk by both links takes 2^200 steps."""
    blocks = "".join(f".byte 2; .long {i + 1}f - unit; {i + 1}:" for i in range(200))
    elf = compile_c(tmp_path, f"""
        __asm__(".section .debug_abbrev; .byte 1, 0x11, 1, 0, 0, 2, 0x0b, 1, 0x01, 0x13, 0, 0, 0;"
                ".section .debug_info; unit: .long end - unit - 4; .short 4; .long 0; .byte 8, 1;"
                "{blocks} .byte 0; end: .text");
        int main(void) {{ return 0; }}""", "-g0")
    assert "p:probe_program/main " in define(elf, "main").stdout
    assert "no function main" in ptdump("probe", "-x", elf, "-L", "main", status=2).stderr


@needs_x86_64
def test_a_part_that_gcc_split_off_and_inlined_again_is_no_entry(tmp_path):
    elf = compile_c(tmp_path, """
        void fail(const char *, int) __attribute__((cold));
        int check(int *value)
        {
            if (*value)
                return 0;
            fail(__FILE__, __LINE__); fail("b", value[1]); fail("c", value[2]);
            return -1;
        }
        int other(int *value) __attribute__((alias("check")));
        void *keep(int *value) { return 0 ? (void *)(long)check(value) : check; }
        """, "-shared", "-fPIC", "-fno-semantic-interposition")
    assert len(define(elf, "check").stdout.splitlines()) == 1


@needs_x86_64
def test_too_many_variables(tmp_path):
    variables = "".join(f"int v{i};" for i in range(4097))
    elf = compile_c(tmp_path, f"int main(void) {{ {variables} return 0; }}", "-O0")
    assert "more than 4096 variables" in define(elf, "main $vars", status=1).stderr


def test_a_file_that_is_no_program():
    assert "not an ELF file" in define(__file__, "main", status=1).stderr
    assert "No such file" in define("/no/such", "main", status=1).stderr


@needs_x86_64
def test_a_structure_in_a_register():
    assert arguments(target("gcc -O2"), "move to.x to.y") == [["x=%di:s32", "y=%di:b32@32/64"]]


@needs_x86_64
@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
def test_cxx_names_bases_references_and_overloads(tmp_path):
    run("g++", "-g", "-O2", "-xc++", "-", "-o", tmp_path / "app", stdin=b"""
        namespace ns {
        struct A { long a; }; struct B { int b; }; struct D : A, B {};
        __attribute__((noipa)) int f(const D &d, int n) { return d.b + n; }
        __attribute__((noipa)) long f(const D &d, long n) { return d.b + n; }
        }
        int main() { return ns::f(ns::D(), 1) + ns::f(ns::D(), 1L); }""")
    lines = [line.split() for line in define(tmp_path / "app", "ns::f d.b n").stdout.splitlines()]
    assert [line[0] for line in lines] == ["p:probe_app/ns__f", "p:probe_app/ns__f_1"]
    assert sorted(line[2:] for line in lines) == [["b=+8(%di):s32", "n=%si:s32"],
                                                  ["b=+8(%di):s32", "n=%si:s64"]]
