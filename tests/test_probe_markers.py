"""SDT markers: ptdump probe --markers, and probes on %sdt_PROVIDER:NAME."""

import re

import pytest

from probe_support import compile_c, marked_program, needs_x86_64, symbol_address
from support import RECORDED, ptdump, run

pytestmark = needs_x86_64


def probe(elf, *words, status=0):
    return ptdump("probe", "-x", elf, *words, status=status)


def with_marker(folder, arguments, semaphore="0", size="4f - 3f"):
    """A program with the marker app:tick, at the symbol `site`. File offsets are addresses."""
    return compile_c(folder, rf"""
        short guard = 1; long table[2] = {{ 1 }};
        __asm__(".text; .p2align 4; site: nop; ret; .fill 8, 1, 0x10;"
                ".section .note.stapsdt, \"\", @note; .balign 4; .long 8, {size}, 3;"
                ".asciz \"stapsdt\"; 3: .quad site, 0, {semaphore};"
                ".asciz \"app\", \"tick\", \"{arguments}\"; 4: .balign 4; .text");
        int main(void) {{ return 0; }}""", "-pie", "-fPIE")


def file_offset(elf, address):
    loads = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", elf).stdout)
    return next(offset + address - start
                for offset, start, size in ([int(n, 16) for n in load] for load in loads)
                if start <= address < start + size)


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2 -no-pie -s"])
def test_markers_are_where_readelf_finds_them(build):
    elf = marked_program(build)
    notes = re.findall(r"Name: (\w+)\n +Location: (\w+)", run("readelf", "-n", elf).stdout)
    expected = sorted([f"%sdt_shop:{name}", hex(file_offset(elf, int(address, 16)))]
                      for name, address in notes)
    assert [line.split()[:2] for line in probe(elf, "--markers").stdout.splitlines()] == expected
    assert len(expected) == 2
    for marker, offset in expected:
        assert f"p:{marker[1:].replace(':', '/')} {elf}:{offset}" in probe(elf, "-D", marker).stdout
    assert probe(elf, "--markers", "shop:d*").stdout.split() == expected[0]


@pytest.mark.parametrize("operand, fetch", [
    ("-4@%edi", "%di:s32"), ("1@%r8b", "%r8:u8"), ("1@%ah", "%ax:b8@8/16"), ("%rax", "%ax:u64"),
    ("8@-24(%rbp)", "-24(%bp):u64"), ("-2@(%rsi)", "+0(%si):s16"), ("-4@$-3", "\\-3:s32"),
    ("8f@16(%rsp)", "+16(%sp):x64"),
])
def test_operands(tmp_path, operand, fetch):
    line = probe(with_marker(tmp_path, operand), "-D", "%sdt_app:tick").stdout
    assert line.split()[2:] == [f"arg1={fetch}"]


def test_a_global_operand(tmp_path):
    elf = with_marker(tmp_path, "-8@8+table(%rip)")
    assert probe(elf, "-D", "%sdt_app:tick").stdout.split()[2:] == [
        f"arg1=@+{symbol_address(elf, 'table') + 8:#x}:s64"]


@pytest.mark.parametrize("operand, cause", [
    ("8@(%rax,%rbx,8)", "two registers"), ("8f@%xmm0", "register that probes cannot read"),
    ("4@%fs:8", "thread-local"), ("16@%rax", "1, 2, 4 or 8 bytes"),
])
def test_an_argument_that_cannot_be_read_is_left_out(tmp_path, operand, cause):
    elf = with_marker(tmp_path, f"{operand} 8@%rsi")
    result = probe(elf, "-D", "%sdt_app:tick")
    assert result.stdout.split()[2:] == ["arg2=%si:u64"] and cause in result.stderr
    assert cause in probe(elf, "--markers").stdout
    assert cause in probe(elf, "-D", "%sdt_app:tick arg1", status=2).stderr


def test_a_semaphore(tmp_path):
    elf = with_marker(tmp_path, "8@%rdi", semaphore="guard")
    site, guard = (file_offset(elf, symbol_address(elf, name)) for name in ("site", "guard"))
    assert probe(elf, "-D", "%sdt_app:tick name=arg1:string").stdout == (
        f"p:sdt_app/tick {elf}:{site:#x}({guard:#x}) name=+0(%di):string\n")
    assert "semaphore" in probe(elf, "--ptwrite", "-D", "%sdt_app:tick", status=2).stderr
    assert "no: ptwrite probes cannot raise" in probe(elf, "--markers", "--ptwrite").stdout


@pytest.mark.parametrize("arguments, values", [("-4@%edi", "arg1=%di:s32"), ("", "\\0")])
def test_a_ptwrite_probe_on_a_marker(tmp_path, arguments, values):
    elf = with_marker(tmp_path, arguments)
    assert probe(elf, "--ptwrite", "-D", "%sdt_app:tick").stdout == (
        f"ptw:sdt_app/tick {elf}:{symbol_address(elf, 'site'):#x} {values}\n")


def test_a_damaged_note(tmp_path):
    result = probe(with_marker(tmp_path, "", size="26"), "--markers")
    assert re.search("note at offset 0x.* is cut short", result.stderr) and not result.stdout


def test_absent_markers():
    demo = RECORDED / "x86_64/demo"
    assert "has no SDT markers" in probe(demo, "--markers").stderr
    assert "--markers lists them" in probe(demo, "-D", "%sdt_a:b", status=2).stderr
