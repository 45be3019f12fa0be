"""Unwinding: real recordings against their true stacks, and synthetic ones for what they lack."""

import os
import re
import shutil
import struct

import pytest

import stacks_truth
from builder import Recording
from support import CORPUS, TESTDATA, jsonl, needs_perf, of_kind, perf, ptdump, run

STACKS = (CORPUS or TESTDATA) / "stacks"
FOLDERS = sorted(path.parent.name for path in STACKS.glob("*/perf.data"))
USER, KERNEL = 2**64 - 512, 2**64 - 128

needs_x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the assembly is for x86-64")


def inputs(name, data=None):
    folder = STACKS / name
    kallsyms = ["--kallsyms", folder / "kallsyms.txt"] * (name == "kernel")
    return ["--symfs", folder / "symfs", *kallsyms, "-i", data or folder / "perf.data"]


def samples(*arguments):
    return of_kind("sample", jsonl("script", *arguments))


def names(sample):
    return [frame.get("sym") for frame in sample["callchain"]]


@pytest.mark.parametrize("name", FOLDERS)
def test_every_sample_has_its_true_stack(name):
    assert stacks_truth.faults(samples("--srcline", *inputs(name)), STACKS / name)[:3] == []


def test_text_has_each_function_and_line_as_perf_lays_them_out():
    text = ptdump("script", "-F", "ip,sym,symoff,dso,srcline", *inputs("cxx-gcc")).stdout
    row = r"\t +(\w+) (.+)\+0x\w+( \(/opt/demo/templates\))?\n  (.+?)( \(inlined\))?\n"
    wanted, found = [], re.findall(row, text)
    for truth in stacks_truth.truths(STACKS / "cxx-gcc"):
        leaf = truth["frames"][0]["ip"]
        wanted += [(int(frame["ip"], 16) - (frame["ip"] != leaf), frame["inlined"],
                    frame["file"] and f"{frame['file']}:{frame['line']}")
                   for frame in truth["frames"][:truth["in_symfs"]]]
    assert all(bool(dso) != bool(inlined) for _, _, dso, _, inlined in found)
    assert [(int(ip, 16), bool(inlined), None if re.match(r"\?\?|\w+\[", line) else line)
            for ip, _, _, line, inlined in found] == wanted


def test_no_inline_leaves_the_real_frames_and_their_lines():
    wanted = samples("--srcline", *inputs("rust"))
    assert sum(len(frame.pop("inlines", [])) for s in wanted for frame in s["callchain"]) > 100
    assert samples("--srcline", "--no-inline", *inputs("rust")) == wanted
    assert "(inlined)" not in ptdump("script", "--no-inline", *inputs("rust")).stdout


def test_lines_are_left_out_unless_asked_for():
    text = ptdump("script", "--format", "jsonl", *inputs("rust")).stdout
    assert '"inlines"' in text and '"line"' not in text and '"file"' not in text


def test_max_stack_counts_real_frames():
    whole, cut = samples(*inputs("cxx-gcc")), samples("--max-stack", 2, *inputs("cxx-gcc"))
    assert [s["callchain"] for s in cut] == [s["callchain"][:2] for s in whole]
    assert not any("callchain_end" in s for s in cut if len(s["callchain"]) == 2)


def test_the_summary_counts_short_dumps_and_advises_a_larger_one():
    truths = stacks_truth.truths(STACKS / "deep")
    short = sum(truth["in_dump"] < len(truth["frames"]) for truth in truths)
    message = ptdump("script", *inputs("deep")).stderr
    assert f"{short} of {len(truths)} unwound stacks end early" in message
    assert re.search(r"ran past the stack dump of 8192 bytes.*dwarf,32768", message)


def test_the_summary_names_the_missing_binary(tmp_path):
    symfs = shutil.copytree(STACKS / "shared-lld/symfs", tmp_path / "symfs")
    (symfs / "opt/demo/libdemo.so").unlink()
    arguments = ["--symfs", symfs, STACKS / "shared-lld/perf.data"]
    cut = [s for s in samples(*arguments) if s["callchain"][-1]["dso"].endswith("libdemo.so")]
    assert cut and {s["callchain_end"] for s in cut} == {"no-binary"}
    assert re.search(rf"missing binary: .*libdemo.so \({len(cut)}\).*--symfs",
                     ptdump("script", *arguments).stderr)


def test_another_architecture_keeps_the_sampled_frame_and_says_so():
    path = TESTDATA / "recorded/s390x/regs-stack.data"
    found = samples(path)
    assert found and all([frame["ip"] for frame in s["callchain"]] == [s["ip"]] and
                         s["callchain_end"] == "no-cfi" for s in found)
    assert f"{len(found)} without the registers of x86-64" in ptdump("script", path).stderr


def test_a_whole_stack_has_no_summary():
    assert "early" not in ptdump("script", *inputs("cxx-gcc")).stderr


@pytest.mark.parametrize("name", ["breakpoint", "uprobe-regs"])
def test_arm64_frames_are_perfs_as_far_as_libc(name, tmp_path):
    folder = TESTDATA / "recorded/arm64"
    (tmp_path / "opt/demo").mkdir(parents=True)
    shutil.copy(folder / "demo", tmp_path / "opt/demo")
    text = ptdump("script", "--no-inline", "-F", "+ip,+sym,+symoff,+dso", "--symfs", tmp_path,
                  folder / f"{name}.data").stdout
    in_demo = re.compile(r"(?<= )(?!_start)\S+\+0x\w+ \(/opt/demo/demo\)")
    wanted = in_demo.findall((folder / f"{name}.script.txt").read_text())
    assert len(wanted) >= 20 and in_demo.findall(text) == wanted


# In the arm64 demo: the entry of work(), and an address in main() that it returns to.
WORK, IN_MAIN, SIGNATURE = 0x401400, 0x400ca8, 0x5a << 48


def arm64_chain(tmp_path, chain, link):
    rec = Recording(arch="aarch64")
    rec.event(fields="ip tid time callchain regs_user", sample_regs_user=1 << 30)
    rec.mmap(TESTDATA / "recorded/arm64/demo", 0x400000, 0x2000)
    rec.sample(ip=chain[0], callchain=[USER, *chain], regs_user=[link])
    sample, = samples(rec.write(tmp_path / "perf.data"))
    return [int(frame["ip"], 16) for frame in sample["callchain"]]


@pytest.mark.parametrize("chain, link, wanted", [
    ([WORK, 0x4011f0], IN_MAIN, [WORK, IN_MAIN, 0x4011f0]),
    ([WORK], IN_MAIN | SIGNATURE, [WORK, IN_MAIN]),
    ([WORK, IN_MAIN], IN_MAIN, [WORK, IN_MAIN]),
    ([IN_MAIN + 4, 0x4011f0], IN_MAIN, [IN_MAIN + 4, 0x4011f0]),
], ids=["added", "signed", "there already", "saved, so the register is stale"])
def test_the_caller_of_an_arm64_leaf(tmp_path, chain, link, wanted):
    assert arm64_chain(tmp_path, chain, link) == wanted


SP = 0x7000


def test_an_arm64_return_address_loses_its_signature(tmp_path):
    rec = Recording(arch="aarch64")
    rec.event(fields="ip tid time callchain regs_user stack_user", sample_regs_user=7 << 30)
    rec.mmap(TESTDATA / "recorded/arm64/demo", 0x400000, 0x2000)
    rec.sample(ip=WORK, regs_user=[IN_MAIN | SIGNATURE, SP, WORK])
    sample, = samples(rec.write(tmp_path / "perf.data"))
    assert [frame["ip"] for frame in sample["callchain"]] == [hex(WORK), hex(IN_MAIN)]


ASSEMBLY = r"""
    .macro function name
        .globl \name; .type \name, @function; \name:
    .endm
    .macro end name
        .size \name, . - \name
    .endm

    function _start; call with_fp; after_start: hlt; end _start
    function with_fp; push %rbp; mov %rsp, %rbp; and $-64, %rsp; call leaf
        after_fp: leave; ret; end with_fp
    function leaf; .cfi_startproc; nop; ret; .cfi_endproc; end leaf
    function wild; and $-64, %rsp; in_wild: nop; end wild
    function dies; call leaf; end dies
    function innocent; nop; ret; end innocent
    function label; mov -8(%rbp), %rax; call leaf; after_label: leave; ret; end label
    function __clone; pop %rdi; call leaf; in_thread: hlt; end __clone
    .fill 8, 1, 0x90
    function context; .cfi_startproc; call leaf; .cfi_endproc; end context
    nop
    function restorer; mov $15, %rax; syscall; end restorer
    function in_syscall; .cfi_startproc; syscall; after_syscall: ret; .cfi_endproc; end in_syscall

    # A register number of 26 bits, and a function with 40,000 rows.
    function odd; .cfi_startproc; .cfi_escape 5, 0xff, 0xff, 0xff, 0x1f, 1; nop; .cfi_endproc
    end odd
    function long; .cfi_startproc; .rept 40000; nop; .cfi_def_cfa_offset 8; .endr; .cfi_endproc
    end long
"""


class Program:
    """Synthetic samples in ASSEMBLY, most of which has no call frame information."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "a.s").write_text(ASSEMBLY)
        run("gcc", "-nostdlib", "-static", "a.s", "-o", "program", cwd=folder)
        self.at = {name: int(address, 16) for address, _, name in
                   map(str.split, run("nm", folder / "program").stdout.splitlines())}
        run("strip", "--discard-all", folder / "program")  # labels would hide their functions

    def recording(self):
        rec = Recording()
        rec.event(fields="ip tid time callchain regs_user stack_user", sample_stack_user=64,
                  sample_regs_user=0b1_1100_0001)  # ax, bp, sp and ip
        rec.mmap(self.folder / "program", 0x400000, 0x20000)
        return rec

    def add(self, rec, ip, stack, bp=0, ax=0, chain=(), **more):
        ip, *words = (self.at.get(word, word) for word in [ip, *stack])
        rec.sample(ip=ip, regs_user=[ax, bp, SP, ip], callchain=list(chain),
                   stack_user=struct.pack(f"<{len(words)}Q", *words), **more)

    def unwind(self, *arguments, **options):
        rec = self.recording()
        self.add(rec, *arguments, **options)
        sample, = samples(rec.write(self.folder / "perf.data"))
        return names(sample), sample.get("callchain_end")


@pytest.fixture(scope="module", name="program")
def assembled(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("program"))


@needs_x86
def test_the_frame_pointer_serves_where_there_is_no_rule(program):
    assert program.unwind("leaf", ["after_fp", 7, 0, "after_start"], bp=SP + 16) == (
        ["leaf", "with_fp", "_start"], None)


@needs_x86
def test_a_symbol_inside_a_function_is_not_taken_for_its_start(program):
    assert program.unwind("leaf", ["after_label", "after_fp", 0, "after_start"], bp=SP + 16) == (
        ["leaf", "label", "_start"], None)


@needs_x86
def test_a_signal_trampoline_without_a_rule_is_known_by_its_code(program):
    context = [0] * 20 + [SP + 8 * 23, "leaf"]  # a ucontext_t, up to its sp and ip
    assert program.unwind("leaf", ["restorer", *context, "after_start"]) == (
        ["leaf", "restorer", "leaf", "_start"], None)


@needs_x86
def test_a_stack_of_makecontext_ends_at_its_trampoline(program):
    assert program.unwind("leaf", ["context", "after_start"]) == (["leaf", "context"], None)


@needs_x86
def test_a_thread_of_musl_ends_at_clone(program):
    assert program.unwind("leaf", ["in_thread", "after_start"]) == (["leaf", "__clone"], None)


@needs_x86
def test_anonymous_code_is_left_by_its_frame_pointer(program):
    rec = program.recording()
    rec.mmap("//anon", 0x900000)
    program.add(rec, 0x900010, [7, 0, "after_start"], bp=SP + 8)
    result = ptdump("script", "-F", "ip,sym", rec.write(program.folder / "perf.data"))
    assert result.stdout.split()[1::2] == ["[unknown]", "_start"]
    assert "early" not in result.stderr and "no file" not in result.stderr


@needs_x86
def test_the_remedy_for_jit_code_is_no_compiler_flag(program):
    rec = program.recording()
    rec.mmap("//anon", 0x900000)
    program.add(rec, 0x900010, [7, 0, "after_start"], bp=5)
    path = rec.write(program.folder / "perf.data")
    assert samples(path)[0]["callchain_end"] == "no-cfi"
    notes = ptdump("script", path).stderr
    assert "1 of 1 unwound" in notes and "PreserveFramePointer" in notes and "tables" not in notes


@needs_x86
@pytest.mark.parametrize("leaf, stack, wanted", [
    ("leaf", ["after_fp", 7, 0, "in_wild"], (["leaf", "with_fp"], "no-cfi")),
    ("leaf", ["after_fp", 7, 0, 0x1234], (["leaf", "with_fp"], "no-cfi")),
    ("leaf", [0x1234], (["leaf"], "no-cfi")),
    ("leaf", [USER], (["leaf"], "no-cfi")),
    ("in_wild", ["after_fp", 7, 0, "after_start"], (["wild"], "no-cfi")),
    ("leaf", ["after_fp", 7, 0], (["leaf", "with_fp"], "dump")),
    ("leaf", [], (["leaf"], "dump")),
    (0x1234, ["after_fp"], ([None], "no-binary")),
], ids=["after no call", "guess in no mapping", "in no mapping", "a marker", "no frame pointer",
        "short dump", "empty dump", "leaf in no mapping"])
def test_no_frame_is_invented(program, leaf, stack, wanted):
    assert program.unwind(leaf, stack, bp=SP + 16) == wanted


@needs_x86
@pytest.mark.parametrize("ip, wanted", [
    ("after_syscall", ["in_syscall", "_start"]), ("leaf", []), (0x1234, [])])
def test_the_registers_of_the_program_before_an_exec_are_not_used(program, ip, wanted):
    found, end = program.unwind(ip, ["after_start"], ax=2**64 - 38, misc=1,
                                chain=[KERNEL, 0xffffffff81000000])
    assert (found[1:], end) == (wanted, None)


@needs_x86
def test_a_fault_in_unknown_code_keeps_its_address(program):
    assert program.unwind(0x1234, [], misc=1) == ([None], "no-binary")


@needs_x86
def test_a_call_that_ends_its_function_names_that_function(program):
    chain = [USER, program.at["leaf"], program.at["innocent"]]
    assert program.unwind("leaf", [], chain=chain) == (["leaf", "dies"], None)
    assert re.search(rf"\t +{chain[2]:x} dies\+0x5 ",
                     ptdump("script", program.folder / "perf.data").stdout)


@needs_x86
def test_wasteful_call_frame_information_is_read_once(program):
    rec = program.recording()
    for ip in ["odd", *range(program.at["long"], program.at["long"] + 40000)]:
        program.add(rec, ip, ["after_start"])
    text = ptdump("script", "-F", "ip,sym", rec.write(program.folder / "perf.data")).stdout
    assert text.count(" _start\n") == 40001


def test_lbr_frames_have_inlined_functions_and_lines_too(tmp_path):
    truth = max(stacks_truth.truths(STACKS / "cxx-gcc"),
                key=lambda truth: sum(frame["inlined"] for frame in truth["frames"]))
    leaf, *callers = (int(frame["ip"], 16) for frame in truth["frames"] if not frame["inlined"])
    mapping, = (record["fields"] for record in jsonl("dump", STACKS / "cxx-gcc/perf.data")
                if record.get("type") == "MMAP2" and "templates" in record["fields"]["filename"]
                and record["fields"]["prot"] & 4)
    rec = Recording()
    rec.event(fields="ip tid time callchain branch_stack", branch_sample_type=1 << 11)
    rec.mmap(mapping["filename"], int(mapping["start"], 16), mapping["len"], mapping["pgoff"])
    rec.sample(ip=leaf, callchain=[USER, leaf], branch_stack=[(ip - 1, leaf) for ip in callers])
    sample, = samples("--srcline", *inputs("cxx-gcc", rec.write(tmp_path / "perf.data")))
    assert [{**row, "ip": 0} for row in stacks_truth.flattened(sample["callchain"])] == [
        {**row, "ip": 0} for row in stacks_truth.true_rows(truth)]


def test_output_is_the_same_for_any_jobs():
    one, many = (ptdump("script", "--srcline", "--jobs", n, *inputs("frames")) for n in (1, 7))
    assert (one.stdout, one.stderr) == (many.stdout, many.stderr)


def converted(name, tmp_path, *options):
    ptdump("inject", "--convert-callchain", *options, *inputs(name), "-o", tmp_path / "chains")
    return tmp_path / "chains"


def without_dump(sample):
    return {key: value for key, value in sample.items() if key not in ("uregs", "callchain_end")}


@pytest.mark.parametrize("name", FOLDERS)
def test_converted_chains_give_the_same_stacks(name, tmp_path):
    wanted = samples("--srcline", *inputs(name))
    assert samples("--srcline", *inputs(name, converted(name, tmp_path))) == [
        without_dump(sample) for sample in wanted]


@needs_perf
@pytest.mark.parametrize("options", ["", "--container pipe", "--byte-order big", "-z"])
def test_perf_reads_converted_chains(options, tmp_path):
    path = converted("signals", tmp_path, *options.split())
    text = perf("script", "-F", "ip,sym", "--no-inline", "--symfs", STACKS / "signals/symfs",
                "-i", path)
    found = [stack.count("\t") for stack in text.rstrip().split("\n\n")]
    assert found == [sum(not frame["inlined"] for frame in truth["frames"][:truth["in_symfs"]])
                     for truth in stacks_truth.truths(STACKS / "signals")]
    assert not re.search("REGS_USER|STACK_USER|exclude_callchain_user",
                         perf("evlist", "-v", "-i", path))


def test_converting_keeps_the_other_parts_of_samples_and_other_events(tmp_path):
    def recorded(name, dump_fields, **dump):
        rec = Recording()
        fields = "identifier ip tid time raw branch_stack weight regs_intr "
        rec.event(fields=fields + dump_fields, sample_regs_intr=1, sample_regs_user=0x180)
        plain = rec.event("other", "identifier ip tid time regs_user", sample_regs_user=1)
        rec.sample(ip=0x1000, raw=b"payload", branch_stack=[(1, 2)], weight=9, regs_intr=[5],
                   **dump)
        rec.sample(plain, ip=0x2000, regs_user=[7])
        return rec.write(tmp_path / name)

    source = recorded("dump", "regs_user stack_user", regs_user=[SP, 0x1000], stack_user=bytes(20))
    ptdump("inject", "--convert-callchain", source, "-o", tmp_path / "converted")
    assert samples(tmp_path / "converted") == samples(
        recorded("chain", "callchain", callchain=[USER, 0x1000]))


def test_dumps_that_cannot_be_unwound_are_not_thrown_away(tmp_path):
    result = ptdump("inject", "--convert-callchain", TESTDATA / "recorded/s390x/regs-stack.data",
                    "-o", tmp_path / "out", status=1)
    assert "cannot be unwound" in result.stderr and not (tmp_path / "out").exists()


def test_converting_combines_with_a_filter(tmp_path):
    wanted = [without_dump(s) for s in samples("--time", "25%/2", *inputs("frames"))]
    path = converted("frames", tmp_path, "--time", "25%/2")
    assert wanted and samples(*inputs("frames", path)) == wanted
