"""ptdump probe --check: the grammar of tracefs lines."""

import pytest

from support import RECORDED, SYNTHETIC, ptdump

PTW = "ptw:g/e /no/app:0x1170"
UPROBE = "p:g/e /no/app:0x1170"


def check(line, *options, arch="x86_64", status=0):
    return ptdump("probe", "--arch", arch, "--check", line, *options, status=status)


def lines_that_kernels_took():
    found = {(path.parent.name, line) for path in RECORDED.glob("*/*.probes.txt")
             for line in path.read_text().splitlines()}
    found |= {("x86_64", line) for path in SYNTHETIC.glob("*/tracefs/uprobe_events")
              for line in path.read_text().splitlines()}
    return sorted(found)


@pytest.mark.parametrize("arch, line", lines_that_kernels_took())
def test_real_lines_keep_their_arguments(arch, line):
    printed = check(line, arch=arch).stdout
    assert printed.split()[2:] == line.split()[2:]
    assert check(printed, arch=arch).stdout == printed


@pytest.mark.parametrize("line, expected", [
    ("ptw /no/my-app.v2:4464 %di", "ptw:uprobes/t_my_0x1170 /no/my-app.v2:0x1170 %di"),
    ("ptw:g/ /no/a:0x10 %multinop %nopace \\1", "ptw:g/t_a_0x10 /no/a:0x10%nopace %multinop \\1"),
    ("ptw:e /no/a:0x0010%multinop $stack2:u32", "ptw:uprobes/e /no/a:0x10%multinop $stack2:u32"),
    ("p /no/a:0x10%return $retval", "r:uprobes/p_a_0x10 /no/a:0x10 $retval"),
    ("  p:my-g.e\t/no/a:0x10(32)  %ip # note\r\n", "p:my-g/e /no/a:0x10(0x20) %ip"),
    ("p vfs_read+0x4 %di", "p:kprobes/p_vfs_read_4 vfs_read+4 %di"),
    ("r8 ext4:sync.part.0", "r8:kprobes/r_ext4_sync_part_0_0 ext4:sync.part.0+0"),
    ("p:e 0xffffffff81000000 @jiffies-8", "p:kprobes/e 0xffffffff81000000 @jiffies-8"),
    ("f vfs_read $arg*", "f:fprobes/vfs_read__entry vfs_read $arg*"),
    ("f vfs_read%return file->a.b", "f:fprobes/vfs_read__exit vfs_read%return file->a.b"),
    ("t sched_switch $arg1:symstr", "t:tracepoints/sched_switch sched_switch $arg1:symstr"),
    ("e sched.wake $pid:u32 if pid > 1", "e:eprobes/wake sched.wake $pid:u32 if pid > 1"),
    ("-:g/e", "-:g/e"),
])
def test_normal_form(line, expected):
    assert check(line).stdout == expected + "\n"
    assert check(expected).stdout == expected + "\n"


@pytest.mark.parametrize("line, word, advice", [
    (f"{PTW} a=%rdi", "%rdi", "write %di"),
    (f"{PTW} +8(%edi):u32", "%edi", "write %di"),
    (f"{PTW} %r8d", "%r8d", "write %r8"),
    (f"{PTW} %flags", "%flags", "%r8 to %r15"),
    (f"{PTW} %ip", "%ip", "%r8 to %r15"),
    (f"{PTW} %di %nopace", "%nopace", "before the arguments"),
    (f"{PTW} @0x1000", "@0x1000", "+OFF(%REG)"),
    (f"{PTW} @+0x10", "@+0x10", "p: and r:"),
    (f"{PTW} $comm", "$comm", "thread's name"),
    (f"{PTW} $retval", "$retval", "entry-only"),
    (f"{PTW} $arg1", "$arg1", "name the register"),
    (f"{PTW} +0(+8(%di))", "+0(+8(%di))", "nest"),
    (f"{PTW} +8($stack)", "$stack", "+OFF(%sp)"),
    (f"{PTW} +8(%di):u16", "u16", "32- or 64-bit"),
    (f"{PTW} $stack1:char", "char", "32- or 64-bit"),
    (f"{PTW} +0(%di):string", "string", "integer type"),
    (f"{PTW} +0(%di):u32[2]", "u32[2]", "integer type"),
    (f"{PTW} %di:b1@0/8", "b1@0/8", "integer type"),
    (f"{PTW} %di:symbol", "symbol", "x64"),
    (f"{PTW} +0x80000000(%di)", "+0x80000000(%di)", "32 bits"),
    (f"{PTW} %ax %bx %cx %dx %si %di %bp %sp %r8", "%r8", "at most 8"),
    (PTW, "", "at least one argument"),
    (f"{PTW}%return %di", "%return", "entry-only"),
    (f"{PTW}%nopace%multinop %di", "%nopace%multinop", "'%nopace %multinop'"),
    (f"{PTW}(0x10) %di", "0x10)", "reference counter"),
    ("ptw:g/e app:0x10 %di", "app", "./app"),
    ("ptw:g/e /no/app:main %di", "/no/app:main", "PATH:OFFSET"),
    ("ptw:g/e /no/a:0xffc %di", "/no/a:0xffc", "cross a page"),
    (f"{UPROBE} $retval", "$retval", "%return"),
    (f"{UPROBE} @counter", "@counter", "@+FILEOFFSET"),
    (f"{UPROBE} count", "count", "-D"),
    (f"{UPROBE} %si:string", "%si", "+0(%si):string"),
    (f"{UPROBE} %di:int", "int", "s8 to s64"),
    (f"{UPROBE} +0(%di):u8[65]", "u8[65]", "1 to 64"),
    (f"{UPROBE} %di:b5@4/8", "b5@4/8", "within"),
    (f"{UPROBE} +0(%di", "+0(%di", "+OFF(FETCH)"),
    (f"{UPROBE} $comm:u8", "$comm", "string"),
    (f"{UPROBE} %xmm0_lo", "%xmm0_lo", "cannot read"),
    (f"{UPROBE} arg2=%di %si", "%si", "called arg2"),
    (f"{UPROBE} common_pid=%di", "common_pid", "reserved"),
    (f"{UPROBE} {'n' * 33}=%di", "n" * 33, "32 characters"),
    ("p:g/1st /no/a:0x10", "1st", "identifier"),
    ("f:g/e vfs_read %di", "%di", "$argN"),
    ("p:g/e vfs_read+4 $arg1", "$arg1", "entry"),
    ("r:g/e vfs_read+4", "vfs_read+4", "entry"),
    ("probe:g/e vfs_read", "probe", "ptw:"),
])
def test_a_fault_is_pointed_at(line, word, advice):
    result = check(line, status=2)
    message, echo, carets = result.stderr.splitlines()
    assert advice in message and not result.stdout
    assert echo[carets.index("^"):len(carets)] == word


@pytest.mark.parametrize("wrong, right", [("%r2", "%x2"), ("%w2", "%x2"), ("%fp", "%x29"),
                                          ("%x31", "%sp"), ("%di", "%x0 to %x29")])
def test_arm64_registers(wrong, right):
    assert right in check(f"{UPROBE} {wrong}", arch="arm64", status=2).stderr


def test_ptwrite_is_for_x86_only():
    assert "x86-64" in check(f"{PTW} %di", arch="arm64", status=2).stderr


@pytest.mark.parametrize("argument, reads, can_kill", [
    ("+8(%di)", "+0(%di)", True), ("-4(%r12):u32", "+0(%r12)", True), ("+0(%si)", None, True),
    ("$stack2", "+0(%sp)", False), ("+16(%sp)", "+0(%sp)", False), ("$stack0", None, False),
    ("%di", None, False), ("$stack", None, False), ("\\8", None, False),
])
def test_version_2_drops_displacements(argument, reads, can_kill):
    warning = check(f"{PTW} {argument}").stderr
    assert f"reads {reads}" in warning if reads else "displacement" not in warning
    assert ("kills the program" in warning) == can_kill
    assert "version 2" not in check(f"{UPROBE} {argument}").stderr
