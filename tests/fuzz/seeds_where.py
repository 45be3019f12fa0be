"""Seeds for where.c: a byte that picks the option and the recording, and then its text."""

TEXTS = [
    b'\0v_s8 < -3 && (v_u64 >= 0xfffffffb || !(v_string ~ "al*[a-z]?")) && v_x32 & 010',
    b"\0fields.arg1 != 1.5e3 || a_string[1] == 'x' || v_char == a || common_pid <= +7",
    b'\0time > 66.5s && sym == work && !!(srcline ~ "*.c:1?") || arg6 == ""',
    b"\1hw_id == 0 && ip > 0x400000 || dso ~ 'a*' || !(period < 2us)",
    b"\2cpu_core/cycles,period=9/u,mem:0x*,sched/sched_*,*:ku",
    b"\3main,pair<int, f(a[1], b)>::swap,operator<,work",
]


def write(folder):
    for number, text in enumerate(TEXTS):
        (folder / str(number)).write_bytes(text)
