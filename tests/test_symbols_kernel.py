"""Names in the kernel and its modules, and which copy of the kernel's code is used."""

import re

import pytest

import dwarf_support
from builder import PtRecording, Recording, pt
from builder.layout import terminated
from dwarf_support import frame_places, places_by_binutils
from support import jsonl, of_kind, ptdump, run
from symbols_support import (KERNEL, MISC_KERNEL, MODULE, Profile, build_id, compile_to, debug_path,
                             needs_x86, nm)

pytestmark = needs_x86

KERNEL_ID = "ab" * 20
MODULE_SOURCE = """
.text; open: .fill 0x13
.section .init.text, "ax"; setup: .fill 0x100
.section .rodata; table: .fill 0x40
.section .text.unlikely, "ax"; .balign 16; jammed: .fill 7
.section .exit.text, "ax"; close: .fill 9
"""


def map_kernel(rec, start=KERNEL):
    rec.mmap("[kernel.kallsyms]_text", start, 0x10000, start, build_id=bytes.fromhex(KERNEL_ID),
             misc=MISC_KERNEL)
    rec.mmap("/lib/modules/pump.ko", MODULE, 0x1000, misc=MISC_KERNEL)


def link_kernel(path, code, start=KERNEL):
    return compile_to(path, f".globl _text; _text: {code}\n", "-static", "-no-pie",
                      f"-Wl,-e,_text,-Ttext-segment={start - 0x1000:#x},--build-id=0x{KERNEL_ID}",
                      language="assembler")


@pytest.mark.parametrize("packer, recorded", [
    (None, ".ko"), ("xz", ".ko.xz"), ("gzip", ".ko.gz"), ("zstd", ".ko.zst"), ("xz", ".ko")])
def test_a_modules_code_sections_follow_each_other(tmp_path, packer, recorded):
    module = compile_to(tmp_path / "pump.ko", MODULE_SOURCE, "-r", language="assembler")
    rec = Profile()
    rec.mmap(f"/pump{recorded}", MODULE, build_id=bytes.fromhex(build_id(module)), misc=MISC_KERNEL)
    if packer:
        run(packer, "-k", module)
        module.unlink()
    for at, name in ((0, "open"), (0x12, "open"), (0x20, "jammed"), (0x26, "jammed"),
                     (0x27, "close"), (0x2f, "close"), (0x30, None)):
        rec.expect(MODULE + at, name)
    assert rec.check(tmp_path, "--symfs", tmp_path) == ""


@pytest.mark.parametrize("start, tab, end", [("", "\t", "\n"), ("\ufeff", "\t", "\r\n"),
                                             ("\r\n", "     ", "\r\n\r\n"), ("", " ", " \t \n"),
                                             ("", "\t", "\r")])
def test_kallsyms_however_it_was_saved(tmp_path, start, tab, end):
    lines = [f"{KERNEL:x} T _text", f"{KERNEL + 0x100:x} T vfs_read",
             f"{MODULE:x} t prime{tab}[pump]"]
    (tmp_path / "syms").write_bytes((start + end.join(lines) + end).encode())
    rec = Profile()
    map_kernel(rec)
    rec.expect(KERNEL + 0x110, "vfs_read")
    rec.expect(MODULE + 8, "prime")
    assert rec.check(tmp_path, "--kallsyms", tmp_path / "syms") == ""


def test_a_given_vmlinux_is_moved_as_kaslr_moved_the_kernel(tmp_path):
    vmlinux = link_kernel(tmp_path / "vmlinux", "nop; nop; idle: nop; nop; wake: nop; ret")
    rec = Profile()
    map_kernel(rec, KERNEL + 0x2400000)
    rec.expect_all({name: nm(vmlinux)[name] for name in ("idle", "wake")}, base=0x2400000)
    assert rec.check(tmp_path, "--vmlinux", vmlinux) == ""


@pytest.mark.parametrize("with_kallsyms", [False, True])
@pytest.mark.parametrize("kind", ["given", "given debug file", "installed"])
def test_inlined_functions_and_lines_of_a_moved_kernel(tmp_path, kind, with_kallsyms):
    moved = 0x2400000
    built = tmp_path / "built"
    run("cc", "-g", "-w", *dwarf_support.PLAIN, dwarf_support.SMALL, "-fno-pie", "-mcmodel=kernel",
        f"-Wl,-Ttext-segment={KERNEL:#x},--defsym=_text=work,--build-id=0x{KERNEL_ID}",
        dwarf_support.SOURCE, "-o", built)
    vmlinux = debug_path(tmp_path, built) if kind == "installed" else tmp_path / "vmlinux"
    run("objcopy", *["--only-keep-debug"] * (kind != "given"), built, vmlinux)
    options = ["--symfs", tmp_path] if kind == "installed" else ["--vmlinux", vmlinux]
    if with_kallsyms:
        (tmp_path / "syms").write_text("".join(f"{address + moved:x} T {name}\n"
                                               for name, address in nm(built).items()))
        options += ["--kallsyms", tmp_path / "syms"]

    start = nm(built)["work"]
    size = int(re.search(r"(\w+) . work\n", run("nm", "-S", built).stdout)[1], 16)
    addresses = range(start, start + size)
    rec = Recording()
    rec.event(fields="ip tid time callchain")
    map_kernel(rec, start + moved)
    for at in addresses:  # each is also the call before a return address
        rec.sample(ip=at + moved, callchain=[2**64 - 128, at + moved, at + moved + 1],
                   misc=MISC_KERNEL)
    wanted = list(places_by_binutils(built, addresses))
    assert ["innermost", "middle", "outermost"] in [names for names, _ in wanted]
    samples = jsonl("script", "--srcline", rec.write(tmp_path / "perf.data"), *options)
    assert [frame_places(sample["callchain"][0]) for sample in samples] == wanted
    assert [frame_places(sample["callchain"][1]) for sample in samples][:-1] == wanted[:-1]


def test_a_given_vmlinux_of_another_build_is_refused(tmp_path):
    other = compile_to(tmp_path / "vmlinux", "_text: ret\n", "-shared", language="assembler")
    rec = Profile()
    map_kernel(rec)
    rec.expect(KERNEL, None)
    assert "vmlinux is not the recorded build" in rec.check(tmp_path, "--vmlinux", other)


def jumping(to):
    """A jump to the start of the kernel plus `to`, where a system call ends."""
    return f".byte 0xeb, {to - 2}; .org 16, 0x90; .rept 8; sysretq; .balign 8; .endr"


def save_boot(folder, to, text=KERNEL, module=MODULE):
    link_kernel(folder / "kcore", jumping(to))
    (folder / "kallsyms").write_text(f"{text:x} T _text\n")
    (folder / "modules").write_text(f"pump 4096 0 - Live {module:#x}\n")


def kernel_trace():
    rec = PtRecording("branch")
    map_kernel(rec)
    rec.start(time=1000)
    return rec


def pass_through(rec, time, start=KERNEL):
    rec.trace(pt.psb_plus(tsc=time), pt.mode_exec(), pt.pge(start), pt.pgd(), time=time + 100)


def jumps(folder, rec, *options):
    """Where the kernel's first instruction led each time, and what was said."""
    command = "script", rec.write(folder / "perf.data"), "--itrace=b", *options
    env = {"HOME": str(folder)}
    return ([int(branch["to"], 16) - KERNEL for branch in
             of_kind("branch", jsonl(*command, env=env)) if branch["flags"] == ["jmp"]],
            ptdump(*command, env=env).stderr)


def test_of_the_cached_copies_the_recorded_boots_is_used(tmp_path):
    cache = tmp_path / f".debug/[kernel.kcore]/{KERNEL_ID}"
    save_boot(cache / "2024010100000000", 16)
    save_boot(cache / "2024020100000000", 24, module=MODULE + 0x1000)
    save_boot(cache / "2024030100000000", 32, text=KERNEL + 0x200000)
    rec = kernel_trace()
    pass_through(rec, 2000)
    assert jumps(tmp_path, rec) == ([16], "")


@pytest.mark.parametrize("moved, wanted", [({}, [16]), (dict(text=KERNEL + 0x200000), []),
                                           (dict(module=MODULE + 0x1000), [])])
def test_a_kcore_beside_kallsyms_must_be_of_the_recorded_boot(tmp_path, moved, wanted):
    save_boot(tmp_path / "saved", 16, **moved)
    rec = kernel_trace()
    pass_through(rec, 2000)
    found, notes = jumps(tmp_path, rec, "--kallsyms", tmp_path / "saved/kallsyms")
    assert found == wanted and ("from another boot" in notes) == bool(moved)


def test_code_from_a_given_vmlinux(tmp_path):
    rec = kernel_trace()
    pass_through(rec, 2000)
    vmlinux = link_kernel(tmp_path / "vmlinux", jumping(24), KERNEL - 0x400000)
    assert jumps(tmp_path, rec, "--vmlinux", vmlinux) == ([24], "")


def test_missing_code_is_told_once_with_its_remedy(tmp_path):
    rec = kernel_trace()
    for n, start in enumerate((KERNEL, MODULE, KERNEL)):
        pass_through(rec, 2000 + 1000 * n, start)
    assert jumps(tmp_path, rec)[1].count("record with --kcore") == 1


@pytest.mark.parametrize("copied", [16, 32], ids=["kcore copied before", "and after"])
def test_each_pass_runs_the_code_of_its_time(tmp_path, copied):
    save_boot(tmp_path / "saved", copied)
    rec, targets = kernel_trace(), [16, 24, 16, 32]
    for n, (old, new) in enumerate(zip(targets, targets[1:])):
        pass_through(rec, 2000 + 1000 * n)
        rec.record("TEXT_POKE", rec.pack("QHH", KERNEL + 1, 1, 1) + bytes([old - 2, new - 2, 0, 0]),
                   MISC_KERNEL, time=2500 + 1000 * n)
    pass_through(rec, 9000)
    assert jumps(tmp_path, rec, "--kallsyms", tmp_path / "saved/kallsyms") == (targets, "")


def test_a_ksymbol_names_its_addresses_until_it_is_unregistered(tmp_path):
    rec = Profile()
    for name, unregistered in (("first", 0), ("first", 1), ("second", 0)):
        rec.record("KSYMBOL", rec.pack("QIHH", MODULE, 0x40, 2, unregistered) + terminated(name))
        rec.expect(MODULE + 0x3f, None if unregistered else name)
    rec.check(tmp_path)
