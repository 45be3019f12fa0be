"""Fields that need the binary: offsets in it, and the code between a sample's last branches."""

import platform

import pytest

from builder import Recording
from support import needs_perf, perf, ptdump, run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="assembles x86 code")

BRANCH_ANY, BRANCH_CALL_STACK = 1 << 3, 1 << 11
TEXT, TEXT_OFFSET = 0x401000, 0x1000

# The comments are offsets from TEXT.
SOURCE = """
        .globl _start
        .type _start, @function; .type _Z4stepi, @function
_start: nop                             # 0
        call _Z4stepi                   # 1
        .byte 0x40, 0x90                # 6: in 32-bit code, two instructions
        jmp _start                      # 8
        .size _start, . - _start
_Z4stepi:
        dec %edi                        # 10
        jnz _Z4stepi                    # 12, or 11 in 32-bit code
        ret                             # 14
        .size _Z4stepi, . - _Z4stepi
"""


def assembled(folder, bits):
    (folder / "loop.s").write_text(SOURCE)
    run("cc", f"-m{bits}", "-static", "-nostdlib", f"-Wl,-Ttext={TEXT:#x}", "loop.s", "-o", "loop",
        cwd=folder)
    return folder / "loop"


@pytest.fixture(scope="module", name="program")
def program_64(tmp_path_factory):
    return assembled(tmp_path_factory.mktemp("loop"), 64)


def recorded(program, ip, branches, kinds=BRANCH_ANY, **settings):
    """Addresses are offsets from TEXT, and branches go from the oldest on."""
    rec = Recording(**settings)
    rec.event("cycles", "identifier ip tid time branch_stack", type=0, branch_sample_type=kinds)
    rec.mmap(program, TEXT, offset=TEXT_OFFSET)
    rec.sample(ip=TEXT + ip, time=5, branch_stack=[
        (TEXT + source, TEXT + target, *rest) for source, target, *rest in reversed(branches)])
    return rec.write(program.with_name("perf.data"))


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def script(path, fields, *options):
    return lines(ptdump("script", "-F", fields, *options, path).stdout)


def test_offsets_in_the_binary(program):
    path = recorded(program, 12, [(1, 10), (0x5000, 0)])
    assert script(path, "ip,sym,dsoff") == [f"40100c step(int) ({program}+0x100c)"]
    assert script(path, "brstackoff") == ["0x406000/0x1000/P/-/-/0//- 0x1001/0x100a/P/-/-/0//-"]
    assert script(path, "brstack,dsoff")[0].startswith(
        f"0x406000 ([unknown])/0x401000 ({program}+0x1000)/P")


def test_the_code_between_branches(program):
    path = recorded(program, 6, [(1, 10, False, 3), (12, 10, True, 4), (14, 6, False, 2)])
    assert script(path, "brstackinsnlen") == [
        "_start+1:",
        "0000000000401001 insn: e8 04 00 00 00 ilen: 5 # PRED 3 cycles [3]",
        "step:",
        "000000000040100a insn: ff cf ilen: 2",
        "000000000040100c insn: 75 fc ilen: 2 # MISPRED 4 cycles [7] 0.50 IPC",
        "000000000040100a insn: ff cf ilen: 2",
        "000000000040100c insn: 75 fc ilen: 2",
        "000000000040100e insn: c3 ilen: 1 # PRED 2 cycles [9] 1.50 IPC",
        "_start+6:",
        "0000000000401006 insn: 40 90 ilen: 2",
    ]


def test_a_32_bit_program_is_decoded_as_such(tmp_path):
    path = recorded(assembled(tmp_path, 32), 7, [(13, 6)])
    assert script(path, "brstackinsn")[-2:] == ["0000000000401006 insn: 40",
                                                "0000000000401007 insn: 90"]


def test_a_branch_from_inside_an_instruction_is_a_mismatch(program):
    path = recorded(program, 10, [(8, 0), (3, 10)])
    assert "mismatch of LBR data and executable" in script(path, "brstackinsn")


@pytest.mark.parametrize("settings, cause", [({"kinds": BRANCH_CALL_STACK}, "perf record -b"),
                                             ({"arch": "aarch64"}, "x86")])
def test_code_that_cannot_be_followed_is_refused(program, settings, cause):
    path = recorded(program, 10, [(1, 10)], **settings)
    assert cause in ptdump("script", "-F", "brstackinsn", path, status=2).stderr


@needs_perf
@pytest.mark.parametrize("ip, branches, options", [
    (8, [(8, 0, False, 1), (1, 10, False, 9), (14, 6)], []),
    (8, [(8, 0, False, 1), (1, 10, False, 9), (14, 6)], ["--max-blocks", 1]),
    (14, [(1, 10), (14, 6)], []),  # at the newest branch
    (12, [(14, 6)], []),  # past a jump that is not recorded
    (0, [(14, 6)], []),  # before the newest target
    (10, [(0x5000, 0x5001), (0x5002, 0), (1, 10)], []),  # through what is not mapped
])
def test_the_code_is_listed_as_by_perf(program, ip, branches, options):
    words = ("script", "-F", "ip,brstackinsn", "--no-demangle", *options, "-i",
             recorded(program, ip, branches))
    assert lines(ptdump(*words).stdout) == lines(perf(*words))
