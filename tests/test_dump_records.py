"""Every type of record and every part of a sample, in both byte orders."""

import struct

import pytest

from builder import Recording
from builder.layout import RECORDS, SAMPLE_ORDER, padded, terminated
from dump_support import BYTE_ORDERS, assert_shows_all_that_perf_does, fields_of, records
from support import needs_perf, ptdump

THREAD = dict(pid=5, tid=6)
SAMPLE_ID = dict(pid=100, tid=100, time=77, cpu=0, id=1)


def text(value, size):
    return value.encode().ljust(size, b"\0")


def kernel_records(rec):
    """(type, body, its fields, and its text after the type's name)"""
    pack, words, thread = rec.pack, rec.words, rec.pack("II", 5, 6)
    task = pack("IIIIQ", 5, 1, 6, 2, 9), dict(pid=5, ppid=1, tid=6, ptid=2, time=9), "(5:6):(1:2)"
    throttle = (words(9, 1, 3), dict(time=9, id=1, stream_id=3),
                "\n... time: 9\n... id: 1\n... stream_id: 3")
    mapping = dict(THREAD, start="0x1000", len=0x2000, pgoff=0)
    return [
        ("MMAP", thread + words(0x1000, 0x2000, 0) + terminated("/a"), dict(mapping, filename="/a"),
         " 5/6: [0x1000(0x2000) @ 0]: x /a"),
        ("LOST", words(1, 40), dict(id=1, lost=40), ": id:1: lost:40"),
        ("COMM", thread + terminated("[pool 7] w"), dict(THREAD, comm="[pool 7] w"),
         ": [pool 7] w:5/6"),
        ("EXIT", *task), ("THROTTLE", *throttle), ("UNTHROTTLE", *throttle), ("FORK", *task),
        ("READ", thread + words(8), dict(THREAD, values=[8]), ": 5 6 cpu-clock 8"),
        ("MMAP2", thread + pack("QQQIIQQII", 0x1000, 0x2000, 0, 8, 259, 3, 4, 3, 1)
         + terminated("/b"),
         dict(mapping, maj=8, min=259, ino=3, ino_generation=4, prot=3, flags=1, filename="/b"),
         " 5/6: [0x1000(0x2000) @ 0 08:103 3 4]: rw-s /b"),
        ("AUX", words(16, 32, 5), dict(aux_offset=16, aux_size=32, flags=5),
         " offset: 0x10 size: 0x20 flags: 0x5 [TP]"),
        ("ITRACE_START", thread, THREAD, " pid: 5 tid: 6"),
        ("LOST_SAMPLES", words(3), dict(lost=3), ": id:1: lost samples :3"),
        ("SWITCH", b"", {}, " IN         "),
        ("SWITCH_CPU_WIDE", thread, dict(next_prev_pid=5, next_prev_tid=6),
         " IN           prev pid/tid:     5/6    "),
        ("NAMESPACES", thread + words(2, 3, 16, 3, 17),
         dict(THREAD, nr_namespaces=2, link_info=[dict(dev=3, ino=16), dict(dev=3, ino=17)]),
         " 5/6 - nr_namespaces: 2\n\t\t[0/net: 3/0x10, 1/uts: 3/0x11]"),
        ("KSYMBOL", pack("QIHH", 0xff00, 64, 1, 0) + terminated("bpf_prog"),
         dict(addr="0xff00", len=64, ksym_type=1, flags=0, name="bpf_prog"),
         " addr ff00 len 64 type 1 flags 0x0 name bpf_prog"),
        ("BPF_EVENT", pack("HHI", 2, 0, 1) + bytes(range(8)),
         dict(type=2, flags=0, id=1, tag="0001020304050607"), " type 2, flags 0, id 1"),
        ("CGROUP", words(12) + terminated("/g"), dict(id=12, path="/g"), " cgroup: 12 /g"),
        ("TEXT_POKE", padded(pack("QHH", 0xee00, 1, 2) + b"\xcc\x66\x90"),
         dict(addr="0xee00", old_len=1, new_len=2, old_bytes="cc", new_bytes="6690"),
         " ee00  old len 1 new len 2\n            Old bytes: cc\n            New bytes: 66 90"),
        ("AUX_OUTPUT_HW_ID", words(33), dict(hw_id=33), " hw_id: 0x21"),
        ("CALLCHAIN_DEFERRED", words(9, 2, 16, 32), dict(cookie="0x9", nr=2, ips=["0x10", "0x20"]),
         "\n... cookie: 0x9\n... nr: 2\n... ips: [0x10, 0x20]"),
    ]


def user_records(rec):
    pack, words = rec.pack, rec.words
    half = struct.unpack("Q", struct.pack("d", 0.5))[0]
    return [
        ("EVENT_TYPE", words(7) + terminated("a:b"), dict(event_id=7, name="a:b"),
         "\n... event_id: 7\n... name: a:b"),
        ("BUILD_ID", pack("I", -1) + bytes(range(20)) + bytes(4) + text("/a", 12),
         dict(pid=-1, build_id=bytes(range(20)).hex(), filename="/a"), "\n... pid: -1"),
        ("FINISHED_ROUND", b"", {}, ""),
        ("ID_INDEX", words(1, 1, 0, 0, -1), dict(entries=[dict(id=1, idx=0, cpu=0, tid=-1)]),
         " nr: 1\n ... id: 1  idx: 0  cpu: 0  tid: -1"),
        ("AUXTRACE_INFO", pack("IIQ", 77, 0, 4), dict(type=77, priv=[4]),
         " type: 77\n... unknown AUX format"),
        ("AUXTRACE", pack("QQQIIII", 0, 8, 9, 1, -1, 2, 0),
         dict(size=0, offset=8, reference=9, idx=1, tid=-1, cpu=2),
         " size: 0  offset: 0x8  ref: 0x9  idx: 1  tid: -1  cpu: 2"),
        ("AUXTRACE_ERROR", pack("IIIIIIQQ", 1, 8, 0, 5, 6, 1, 16, 10**9 + 2) + text("Lost", 64),
         dict(THREAD, type=1, code=8, ip="0x10", time=10**9 + 2, msg="Lost"),
         " instruction trace error type 1 time 1.000000002 cpu 0 pid 5 tid 6 ip 0x10 code 8: Lost"),
        ("THREAD_MAP", words(2, 5) + text("a", 16) + words(6) + text("b", 16),
         dict(entries=[dict(pid=5, comm="a"), dict(pid=6, comm="b")]), " nr: 2 threads: 5, 6"),
        ("CPU_MAP", padded(pack("HHHHH", 0, 3, 0, 1, 5)), dict(cpus=[0, 1, 5]), ": 0-1,5"),
        ("CPU_MAP", padded(pack("HHHII", 1, 2, 4, 1 << 31, 5)), dict(mask=["0x80000000", "0x5"]),
         ": 31-32,34"),
        ("CPU_MAP", pack("HBBHH", 2, 0, 0, 2, 7), dict(start_cpu=2, end_cpu=7), ": 2-7"),
        ("STAT_CONFIG", words(3, 0, 4, 1, 100, 2, 1),
         dict(terms=[dict(tag=0, val=4), dict(tag=1, val=100), dict(tag=2, val=1)]),
         "\n... aggr_mode 4\n... scale     1\n... interval  100"),
        ("STAT", pack("QIIQQQ", 1, 0, 0, 7, 8, 9), dict(id=1, val=7, ena=8, run=9),
         "\n... id 1, cpu 0, thread 0\n... value 7, enabled 8, running 9"),
        ("STAT_ROUND", words(1, 5), dict(type=1, time=5), "\n... time 5, type FINAL"),
        ("EVENT_UPDATE", words(1, 1, half), dict(type=1, id=1, scale_bits=hex(half)),
         "\n... id:    1\n... scale: 0.500000"),
        ("TIME_CONV", words(1, 2, 3), dict(time_shift=1, time_mult=2, time_zero=3),
         "\n... Time Shift      1\n... Time Muliplier  2\n... Time Zero       3"),
        ("FEATURE", words(34) + pack("II", 64, 0), dict(feat_id=34, content=dict(value=64)),
         "\n... feat_id: 34\n... content:\n...   value: 64"),
        ("FINISHED_INIT", b"", {}, ""),
        ("BPF_METADATA", text("p", 512) + words(1) + text("k", 64) + text("v", 256),
         dict(prog_name="p", entries=[dict(key="k", value="v")]),
         "\n... prog_name: p\n... nr: 1\n... entries:\n...   {key: k, value: v}"),
        ("SCHEDSTAT_CPU", pack("QIHH" + "I" * 6 + "QQQ", 9, 1, 17, 0, *range(9)),
         dict(timestamp=9, cpu=1, version=17, ttwu_local=5, pcount=8), "\n... timestamp: 9"),
        ("SCHEDSTAT_DOMAIN", pack("QIHH" + "I" * 36, 9, 1, 16, 2, *range(36)),
         dict(domain=2, counters=list(range(36))), "\n... timestamp: 9"),
    ]


def recording_of(cases, byte_order):
    rec = Recording(byte_order=byte_order)
    rec.event()
    for kind, body, _, _ in cases(rec):
        rec.record(kind, body, time=77)
    return rec


@pytest.mark.parametrize("byte_order", BYTE_ORDERS)
@pytest.mark.parametrize("cases", [kernel_records, user_records])
def test_every_type_of_record(cases, byte_order):
    rec = recording_of(cases, byte_order)
    data = rec.to_bytes()
    shown = ptdump("-", stdin=data).stdout
    for record, (kind, _, fields, words) in zip(records(data), cases(rec), strict=True):
        is_kernel = RECORDS[kind] < RECORDS["ATTR"]
        assert (record["type"], record["type_id"]) == (kind, RECORDS[kind])
        assert {**SAMPLE_ID, **fields}.items() <= record["fields"].items() or not is_kernel
        assert fields.items() <= record["fields"].items()
        place = "0 77 " * is_kernel + f"{record['offset']:#x} [{record['size']:#x}]"
        assert f"\n{place}: PERF_RECORD_{kind}{words}\n" in "\n" + shown


def test_a_sample_id_keeps_its_values_where_the_body_has_the_same_names():
    fork = fields_of("FORK", records(recording_of(kernel_records, "big").to_bytes()))[0]
    assert (fork["sample_pid"], fork["sample_tid"], fork["sample_time"]) == (100, 100, 77)


@needs_perf
def test_the_text_of_records_is_perfs(tmp_path):
    def known_to_perf(rec):
        unfit = "CALLCHAIN_DEFERRED BPF_EVENT BPF_METADATA FEATURE AUXTRACE SCHEDSTAT BUILD_ID"
        return [case for case in kernel_records(rec) + user_records(rec)
                if not case[0].startswith(tuple(unfit.split()))]

    assert_shows_all_that_perf_does(recording_of(known_to_perf, "little").write(tmp_path / "all"))


def full_sample(byte_order, weight="weight_struct", third_weight=3, **settings):
    rec = Recording(byte_order=byte_order, cpus=2)
    names = [name for name in SAMPLE_ORDER if not name.startswith("weight")] + [weight]
    rec.event(fields=" ".join(names), **{
        "read_format": 31, "sample_regs_user": 0b11, "sample_regs_intr": 0b100,
        "sample_stack_user": 16, "branch_sample_type": 1 << 17, **settings})
    rec.sample(ip=16, pid=5, tid=6, time=77, addr=32, cpu=1, period=9,
               read=[1, 100, 50, 7, 2, 3], callchain=[2**64 - 512, *range(1, 120)], raw=b"abcd",
               branch_stack=[(1, 2, True, 300), (1, 4)], regs_user=[10, 11], stack_user=bytes(12),
               data_src=0x42, transaction=6, regs_intr=[12], phys_addr=48, cgroup=8,
               data_page_size=4096, code_page_size=1 << 21,
               **{weight: third_weight << 48 | 2 << 32 | 1})
    return rec


@pytest.mark.parametrize("byte_order", BYTE_ORDERS)
def test_every_part_of_a_sample(byte_order):
    flags = {"from": "0x1", "in_tx": False, "abort": False}
    assert fields_of("SAMPLE", records(full_sample(byte_order).to_bytes())) == [dict(
        THREAD, id=2, ip="0x10", time=77, addr="0x20", stream_id=2, cpu=1, period=9,
        read=[dict(value=7, time_enabled=100, time_running=50, id=2, lost=3)],
        callchain=[hex(ip) for ip in [2**64 - 512, *range(1, 120)]], raw="61626364", hw_idx=0,
        branch_stack=[dict(flags, to="0x2", mispred=True, predicted=False, cycles=300),
                      dict(flags, to="0x4", mispred=False, predicted=True, cycles=0)],
        uregs=dict(abi=2, mask="0x3", regs=["0xa", "0xb"]), stack_size=12, weight=1, ins_lat=2,
        p_stage_cyc=3, data_src="0x42", transaction="0x6",
        iregs=dict(abi=2, mask="0x4", regs=["0xc"]), phys_addr="0x30", cgroup=8,
        data_page_size=4096, code_page_size=1 << 21, aux_size=0)]


def test_byte_order_does_not_change_the_text_of_a_sample():
    little, big = (ptdump("-", stdin=full_sample(order).to_bytes()).stdout for order in BYTE_ORDERS)
    assert little == big and "300 cycles M" in big


@needs_perf
@pytest.mark.parametrize("settings", [{}, dict(weight="weight"),
                                      dict(branch_sample_type=1 << 11 | 1 << 17)])
def test_the_text_of_a_sample_is_perfs(tmp_path, settings):
    rec = full_sample("little", third_weight=0, **settings)  # perf 6.1 drops it on x86
    assert_shows_all_that_perf_does(rec.write(tmp_path / "perf.data"))


@pytest.mark.parametrize("byte_order", BYTE_ORDERS)
def test_simd_registers_and_branch_counters_do_not_displace_later_parts(byte_order):
    rec = Recording(byte_order=byte_order)
    rec.event(fields="branch_stack regs_user data_src", sample_regs_user=1,
              branch_sample_type=1 << 19)
    rec.feature("CPU_PMU_CAPS", rec.pack("I", 2) + b"".join(
        map(rec.string, ["branch_counter_nr", "4", "branch_counter_width", "2"])))
    rec.sample(branch_stack=rec.words(1, 16, 32, 0, 9), data_src=0x42,
               regs_user=rec.words(6, 10, 1, 2, 1, 1, 21, 22, 23))
    fields, = fields_of("SAMPLE", records(rec.to_bytes()))
    assert fields["branch_stack"][0]["counters"] == "0x9" and fields["data_src"] == "0x42"
    assert fields["uregs"]["simd"][4:] == ["0x15", "0x16", "0x17"]
    shown = ptdump("-", stdin=rec.to_bytes(pipe=True)).stdout
    assert "(counter width: 2 max counter nr:4)" in shown


@pytest.mark.parametrize("has_groups", [True, False])
@pytest.mark.parametrize("pipe", [True, False])
def test_a_group_shares_branch_counters(pipe, has_groups):
    """The kernel writes them for the leader too. A killed perf leaves no GROUP_DESC."""
    rec = Recording()
    alone, leader, _ = (rec.event(name, "identifier branch_stack weight", branch_sample_type=bits)
                        for name, bits in (("alone", 8), ("leader", 8), ("member", 8 | 1 << 19)))
    if has_groups:
        rec.feature("GROUP_DESC", rec.pack("I", 1) + rec.string("group") + rec.pack("II", 1, 2))
    rec.sample(alone, branch_stack=[(16, 32)], weight=111)
    rec.sample(leader, branch_stack=rec.words(1, 16, 32, 0, 9), weight=222)
    data = rec.to_bytes(pipe=pipe)
    for each in data, ptdump("inject", "--byte-order=big", "-", stdin=data, binary=True).stdout:
        assert [(fields["weight"], fields["branch_stack"][0].get("counters"))
                for fields in fields_of("SAMPLE", records(each))] == [(111, None), (222, "0x9")]
