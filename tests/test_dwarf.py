"""Inlined functions and lines: each kind of debug information, and damaged or wasteful DWARF."""

import os
import random
import re
import shutil

import pytest

import dwarf_support
from builder import Recording
from dwarf_support import frame_places, places_by_binutils
from support import jsonl, ptdump, run

LOADED_AT = 0x5000_0000


def section(program, name):
    """The address, file offset and size."""
    found = re.search(rf" {name} +\w+ +(\w+) (\w+) (\w+)", run("readelf", "-SW", program).stdout)
    return [int(number, 16) for number in found.groups()]


def sampled_everywhere(program, recorded_as=None, step=1):
    """A recording with a sample at each byte of .text, and the addresses of those in the file."""
    address, offset, size = section(program, r"\.text")
    rec = Recording()
    rec.event(fields="ip tid time callchain")
    rec.mmap(recorded_as or program, LOADED_AT, 1 << 24)
    for at in range(LOADED_AT + offset, LOADED_AT + offset + size, step):
        rec.sample(ip=at, callchain=[2**64 - 512, at], time=at)
    return rec.write(program.with_name("perf.data")), range(address, address + size, step)


def places(sample):
    frame, = sample["callchain"]
    return frame_places(frame)


def build(kind, folder):
    if tool := dwarf_support.missing_tool(kind):
        pytest.skip(f"{tool} is not installed")
    return dwarf_support.build(kind, folder)


def same_where_binutils_knows(found, wanted):
    return [(names, [line if true else None for line, true in zip(lines, true_lines)])
            for (names, lines), (_, true_lines) in zip(found, wanted)] == wanted


@pytest.mark.parametrize("kind", [kind for kind in dwarf_support.KINDS if kind != "gcc-discarded"])
def test_every_instruction_is_as_binutils_reads_plain_dwarf(kind, tmp_path):
    recording, addresses = sampled_everywhere(build(kind, tmp_path))
    wanted = list(places_by_binutils(tmp_path / "reference", addresses))
    assert ["innermost", "middle", "outermost"] in [names for names, _ in wanted]
    result = ptdump("script", "--srcline", recording)
    assert result.stderr == ""
    found = [places(sample) for sample in jsonl("script", "--srcline", recording)]
    assert len(found) == len(wanted) and same_where_binutils_knows(found, wanted)


FORTRAN = """
module tide
contains
  real function rise(x)
    rise = sin(x) * x
  end function
end module
real function fall(x)
  fall = cos(x) * x
end function
use tide
read *, x
print *, rise(x) + fall(x)
end
"""


@pytest.mark.skipif(not shutil.which("gfortran"), reason="gfortran is not installed")
def test_an_inlined_fortran_function_has_the_name_of_its_symbol(tmp_path):
    (tmp_path / "tide.f90").write_text(FORTRAN)
    run("gfortran", "-O3", "-g", "tide.f90", "-o", "program", cwd=tmp_path)
    recording, addresses = sampled_everywhere(tmp_path / "program")
    wanted = [names for names, _ in places_by_binutils(tmp_path / "program", addresses)]
    assert ["__tide_MOD_rise"] in wanted and ["fall_"] in wanted
    assert [places(sample)[0] for sample in jsonl("script", recording)] == wanted


JITTED = """
    .text; fib: nop; nop
    .section .debug_line; .long 2f - 1f; 1: .short 2; .long 19
    .byte 1, 1, -5, 242, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0  # no directories or files
    .byte 0, 9, 2; .quad fib
    .byte 0, 14, 3; .asciz "Work.java"; .byte 0, 0, 0  # DW_LNE_define_file
    .byte 3, 3, 1, 2, 1, 3, 5, 1, 2, 1, 0, 1, 1; 2:  # a byte of line 4, and one of line 9
    .section .debug_abbrev; .byte 1, 0x11, 1, 0x10, 6, 0, 0, 0
    .section .debug_info; .long 12; .short 2; .long 0; .byte 8, 1; .long 0
"""


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the assembly is for x86-64")
def test_lines_of_a_unit_without_addresses_as_perf_inject_writes_it(tmp_path):
    run("cc", "-shared", "-nostdlib", "-x", "assembler", "-", "-o", tmp_path / "jitted.so",
        stdin=JITTED.encode())
    recording, _ = sampled_everywhere(tmp_path / "jitted.so")
    assert [places(sample)[1] for sample in jsonl("script", "--srcline", recording)] == [
        [("Work.java", 4)], [("Work.java", 9)]]
    assert ptdump("script", "--srcline", recording).stderr == ""


def test_discarded_code_does_not_cover_real_code(tmp_path):
    recording, _ = sampled_everywhere(build("gcc-discarded", tmp_path))
    source = dwarf_support.SOURCE.read_text().splitlines()
    discarded = 1 + next(n for n, line in enumerate(source) if "FOUR(FOUR" in line)
    frames = [sample["callchain"][0] for sample in jsonl("script", "--srcline", recording)]
    lines = {frame["line"] for frame in frames if frame.get("sym") == "work"}
    assert {102, 103, 104} <= lines <= set(range(100, 106))
    assert discarded not in [frame.get("line") for frame in frames]


@pytest.mark.parametrize("kind", ["gcc-split-5", "dwz"])
def test_linked_files_are_found_in_symfs_alone(kind, tmp_path):
    built, symfs = tmp_path / "built", tmp_path / "symfs"
    built.mkdir()
    recording, _ = sampled_everywhere(build(kind, built))
    wanted = jsonl("script", recording)
    copy = shutil.copytree(built, symfs / built.relative_to("/"))
    assert jsonl("script", "--symfs", symfs, recording) == wanted

    for path in [*copy.glob("*.dwo"), *copy.glob("*.debug")]:
        path.unlink()
    result = ptdump("script", "--symfs", symfs, recording)
    assert "innermost" not in result.stdout and "work+0x" in result.stdout
    assert re.search(r"program.*(\.dwo|dwz).*missing", result.stderr)


def test_a_split_file_of_another_build_is_not_used(tmp_path):
    recording, _ = sampled_everywhere(build("gcc-split-5", tmp_path))
    run("gcc", "-O1", "-g", "-gsplit-dwarf", "-c", "inlined.c", cwd=tmp_path)
    assert "inlined)" not in ptdump("script", recording).stdout


def real_frames(samples):
    return [[frame.get("sym") for frame in sample["callchain"]] for sample in samples]


@pytest.mark.parametrize("name", ["info", "abbrev", "line", "rnglists", "str"])
def test_damaged_dwarf_leaves_the_symbols(name, tmp_path):
    program = build("gcc-5", tmp_path)
    recording, _ = sampled_everywhere(program, step=5)
    wanted, whole = real_frames(jsonl("script", recording)), program.read_bytes()
    _, offset, size = section(program, rf"\.debug_{name}")
    chance = random.Random(name)
    for _ in range(20):
        damaged = bytearray(whole)
        for at in chance.sample(range(offset, offset + size), 4):
            damaged[at] = chance.choice([0, 0x7f, 0x80, 0xff, chance.randrange(256)])
        program.write_bytes(damaged)
        assert real_frames(jsonl("script", "--srcline", recording)) == wanted


def test_damage_is_named_with_its_offset(tmp_path):
    program = build("gcc-5", tmp_path)
    recording, _ = sampled_everywhere(program)
    damaged = bytearray(program.read_bytes())
    damaged[section(program, r"\.debug_info")[1] + 12] = 0x7f  # the first entry's abbreviation
    program.write_bytes(damaged)
    assert re.search(r"program.*\.debug_info is damaged at offset 0xc\b",
                     ptdump("script", recording).stderr)


# Each would take billions of steps if something were read again for every use of it.
MANY = 60_000
ABBREVIATIONS = """
    .uleb128 1, 0x11; .byte 1; .uleb128 0x11, 1, 0x12, 6, 0x10, 0x17, 0, 0  # a unit
    .uleb128 2, 0x2e; .byte 1; .uleb128 0x11, 1, 0x12, 6, 0, 0              # a function
    .uleb128 3, 0x1d; .byte 1; .uleb128 0x11, 1, 0x12, 6, 0x31, 0x13, 0, 0  # an inlined call
    .uleb128 4, 0x1d; .byte 0; .uleb128 0x55, 0x17, 0, 0                    # one with ranges
"""


def unit(body, start="_start", size=MANY, abbreviations="0", lines="0"):
    return f"""1: .long 2f - 1b - 4; .short 4; .long {abbreviations}; .byte 8
        .byte 1; .quad {start}; .long {size}, {lines}
        .byte 2; .quad {start}; .long {size}
        {body}
        2:"""


def one_unit_a_byte(**settings):
    return f"n = 0\n.rept {MANY}\n{unit('', '_start + n', 1, **settings)}\nn = n + 1\n.endr"


WASTEFUL = {
    "nested calls that are their own origins": dict(info=unit(
        f".rept {MANY}\n3: .byte 3; .quad _start; .long {MANY}, 3b - 1b\n.endr")),
    "one long range list for every call": dict(
        info=unit(f".rept {MANY}\n.byte 4; .long 0\n.endr"),
        ranges=f".rept {MANY}\n.quad 1, 2\n.endr\n.quad 0, 0"),
    "one long abbreviation table for every unit": dict(
        info=one_unit_a_byte(), abbrev=f".rept {MANY}\n.byte 9, 1, 0, 0, 0\n.endr"),
    "overlapping abbreviation tables": dict(
        info=one_unit_a_byte(abbreviations="5 * n"),
        abbrev=f".rept {MANY}\n.byte 9, 1, 0, 0, 0\n.endr"),
    "overlapping line tables": dict(
        info=one_unit_a_byte(lines="18 * n"),
        line=f".rept {MANY}\n.long 9f - . - 4; .short 4; .long 8; .byte 1, 1, 1, 0, 1, 1, 0, 0\n"
        ".endr\n9:"),
}


def assemble(folder, info="", abbrev="", ranges="", line=""):
    (folder / "program.s").write_text(f"""
        .globl _start; .type _start, @function
        _start: .fill {MANY}, 1, 0x90; .size _start, {MANY}
        .section .debug_info; {info}
        .section .debug_abbrev; {abbrev}\n{ABBREVIATIONS}\n.byte 0
        .section .debug_ranges; {ranges}
        .section .debug_line; {line}
    """)
    run("gcc", "-nostdlib", "-static", "program.s", "-o", "program", cwd=folder)
    return folder / "program"


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the assembly is for x86-64")
@pytest.mark.parametrize("name", WASTEFUL)
def test_wasteful_dwarf_is_read_once(name, tmp_path):
    step = 1000 if "nested" in name else 3
    recording, addresses = sampled_everywhere(assemble(tmp_path, **WASTEFUL[name]), step=step)
    text = ptdump("script", "--srcline", recording).stdout
    assert text.count("program)") == len(addresses)
