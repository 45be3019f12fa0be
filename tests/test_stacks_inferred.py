"""Callers in code without call frame information. The depths are counted from the assembly."""

import os
import struct

import pytest

from builder import Recording
from support import jsonl, of_kind, run

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs x86's binutils")

SP, WORDS, FP_WORD = 0x7000, 16, 12
BY_FP, LINK = FP_WORD + 1, WORDS  # which word holds the caller; LINK stands for arm64's x30

# Each function is sampled at HERE. Its `f` has no size unless it sets one.
X86_64 = {
    "after an early return": ("push %rbx; jz 1f; pop %rbx; ret; 1: HERE pop %rbx; ret", 1),
    "around a push": ("jz 1f; push %rbx; call g; pop %rbx; ret; 1: HERE nop; ret", 0),
    "around a frame": ("jz 1f; push %rbp; mov %rsp, %rbp; leave; ret; 1: HERE nop; ret", 0),
    "in a late frame": ("jz 1f; .fill 300, 1, 0x90; ret; 1: push %rbp; mov %rsp, %rbp;"
                        "HERE leave; ret", BY_FP),
    "before a tail call": ("push %rbp; mov %rsp, %rbp; pop %rbp; HERE jmp g", 0),
    "in a case of a switch": ("push %rbp; mov %rsp, %rbp; jmp *%rax; HERE leave; ret", BY_FP),
    "after a loop of pushes": ("1: push %rax; loop 1b; HERE nop; ud2", None),
    "after a call that may not return": ("jz 1f; push %rax; call g; 1: HERE nop; ret", None),
    "with its return address moved": ("pop %rcx; push %rax; push %rcx; HERE jmp *%rdx", None),
    "at a label": ("push %rbx; one: push %rcx; two: HERE pop %rcx; pop %rbx; ret; .size f, .-f", 2),
    "at a label of no function": ("push %rbx; again: HERE nop; pop %rbx; ret", None),
    "in a cold part": ("ret; f.cold: HERE call g", None),
}
I386 = {
    "after finding its address": ("push %ebx; call 1f; 1: pop %ebx; HERE nop; pop %ebx; ret", 1),
}
# The host's assembler takes arm64's instructions as numbers.
STP, MOV_FP, LDP, RET, NOP = (f".long {word:#x};" for word in (
    0xa9bf7bfd, 0x910003fd, 0xa8c17bfd, 0xd65f03c0, 0xd503201f))
CBZ_20 = ".long 0xb40000a0;"
ARM64 = {
    "in a frame": (f"{STP} {MOV_FP} HERE {LDP} {RET}", BY_FP),
    "after a frame": (f"{STP} {MOV_FP} {LDP} HERE {NOP} {RET}", LINK),
    "around a frame": (f"{CBZ_20} {STP} {MOV_FP} {LDP} {RET} HERE {NOP} {RET}", LINK),
}
CASES = {"x86_64": X86_64, "i386": I386, "aarch64": ARM64}


@pytest.mark.parametrize("arch, name", [(arch, name) for arch in CASES for name in CASES[arch]])
def test_the_caller_is_the_true_one_or_none(tmp_path, arch, name):
    code, wanted = CASES[arch][name]
    call, size = (".long 0x94000000", 4) if arch == "aarch64" else ("call g", 5)
    (tmp_path / "a.s").write_text(f"""
        .globl _start; _start: .rept {WORDS + 1}; {call}; .endr; .long 0
        g: ret; .balign 4
        f: {code.replace("HERE", ".Lhere:")}
        .data; .long .Lhere, _start
    """)
    run("gcc", "-m32" if arch == "i386" else "-m64", "-nostdlib", "-static", "a.s", "-o", "program",
        cwd=tmp_path)
    run("objcopy", "-O", "binary", "-j", ".data", "program", "data", cwd=tmp_path)
    here, start = struct.unpack("<II", (tmp_path / "data").read_bytes())
    # Every word of the stack would pass for a return address.
    callers = [start + size * (i + 1) for i in range(WORDS + 1)]
    stack = struct.pack(f"<{WORDS}{'I' if arch == 'i386' else 'Q'}", *callers[:WORDS])
    fp = SP + FP_WORD * len(stack) // WORDS
    if arch == "aarch64":
        mask, registers = 15 << 29, [fp, callers[LINK], SP, here]
    else:
        mask, registers = 7 << 6, struct.pack("<4Q", 1 if arch == "i386" else 2, fp, SP, here)
    rec = Recording(arch=arch.replace("i386", "x86_64"))
    rec.event(fields="ip tid time callchain regs_user stack_user", sample_regs_user=mask)
    rec.mmap(tmp_path / "program", start & ~0xfff, 0x1000, 0x1000)
    rec.sample(ip=here, regs_user=registers, stack_user=stack)
    sample, = of_kind("sample", jsonl("script", rec.write(tmp_path / "perf.data")))
    assert [int(frame["ip"], 16) for frame in sample["callchain"]] == (
        [here] if wanted is None else [here, callers[wanted]])
