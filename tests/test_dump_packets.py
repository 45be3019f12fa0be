"""The listing of Intel PT packets."""

import ctypes
import random
import re
import struct

import pytest

from builder import PtRecording, pt
from dump_support import perf_dump
from support import CORPUS, SYNTHETIC, jsonl, needs_corpus, needs_perf, of_kind, ptdump

# Bytes, their text, and their fields. The text is perf's, but for TRIG, which perf lacks.
PACKETS = [
    (pt.PSB, "PSB", {}),
    (pt.tsc(0x123456789a), "TSC 0x123456789a", dict(tsc=0x123456789a)),
    (pt.tma(0x1234, 0x1ff), "TMA CTC 0x1234 FC 0x1ff", dict(ctc=0x1234, fc=0x1ff)),
    (pt.cbr(0x20), "CBR 0x20", dict(ratio=0x20)),
    (pt.mode_exec(32), "MODE.Exec IF:0 32", {"if": 0, "mode": 32}),
    (pt.mode_tsx(abort=True), "MODE.TSX TXAbort:1 InTX:0", dict(tx_abort=1, in_tx=0)),
    (pt.pip(0x7000, True), "PIP 0x380 (NR=1)", dict(payload="0x380", nr=1)),
    (pt.vmcs(0xabc000), "VMCS 0xabc", dict(payload="0xabc")),
    (pt.PSBEND, "PSBEND", {}),
    (pt.tnt("TTN"), "TNT TTN (3)", dict(bits="TTN", count=3)),
    (pt.tnt("TN" * 23 + "T"), f"TNT {'TN' * 23}T (47)", dict(bits="TN" * 23 + "T", count=47)),
    (pt.tip(0x401234, 16), "TIP 0x1234", dict(ip="0x1234", ip_bytes=1)),
    (pt.pge(0x401234, 32), "TIP.PGE 0x401234", dict(ip="0x401234", ip_bytes=2)),
    (pt.pgd(), "TIP.PGD no ip", dict(ip_bytes=0)),
    (pt.fup(1 << 63, 64), "FUP 0x8000000000000000", dict(ip="0x8000000000000000", ip_bytes=6)),
    (pt.mtc(0xfe), "MTC 0xfe", dict(ctc=0xfe)),
    (pt.cyc(100000), "CYC 0x186a0", dict(cycles=100000)),
    (pt.OVF, "OVF", {}),
    (pt.STOP, "TraceSTOP", {}),
    (pt.mnt(5), "MNT 0x5", dict(payload="0x5")),
    (pt.ptw(0, 4), "PTWRITE 0x0 IP:0", dict(payload="0x0", fup=0, payload_size=4)),
    (pt.ptw(-1, ip=1)[:10], "PTWRITE 0xffffffffffffffff IP:1",
     dict(payload="0xffffffffffffffff", fup=1, payload_size=8)),
    (pt.exstop(), "EXSTOP IP:0", dict(fup=0)),
    (pt.mwait(0x21, 1), "MWAIT 0x100000021 Hints 0x21 Extensions 0x1",
     dict(payload="0x100000021", hints=0x21, extensions=1)),
    (pt.pwre(2, 3), "PWRE 0x2300 HW:0 CState:2 Sub-CState:3",
     dict(payload="0x2300", hw=0, cstate=2, sub_cstate=3)),
    (pt.pwrx(1, 6, interrupt=True), "PWRX 0x116 Last CState:1 Deepest CState:6 Wake Reason 0x1",
     dict(payload="0x116", last_cstate=1, deepest_cstate=6, wake_reason=1)),
    (pt.bbp(4, 4), "BBP SZ 4-byte Type 0x4", dict(item_size=4, type=4)),
    (pt.bip(2, 0xbeef, 4), "BIP ID 0x02 Value 0xbeef", dict(id=2, value="0xbeef")),
    (pt.bep(), "BEP IP:0", dict(fup=0)),
    (pt.bip(2, 0)[:1], "TNT NTN (3)", dict(bits="NTN", count=3)),
    (pt.cfe(1, 0xec, ip=1)[:4], "CFE IP:1 Type 0x01 Vector 0xec", dict(fup=1, type=1, vector=0xec)),
    (pt.evd(2, 0x7000), "EVD Type 0x02 Payload 0x7000", dict(type=2, payload="0x7000")),
    (pt.trig(5), "TRIG IP:0 Triggers 0x5 More:0", dict(fup=0, triggers="0x5", more=0)),
    (pt.trig(1, 300, True, ip=1)[:5], "TRIG IP:1 Triggers 0x1 More:1 Count:300",
     dict(fup=1, triggers="0x1", more=1, count=300)),
]
KNOWN_TO_PERF = [data for data, text, _ in PACKETS if not text.startswith("TRIG")]

PACKET_STRUCT_SIZE = 24  # of libipt's struct pt_packet
# enum pt_packet_type, from its third value on.
LIBIPT_NAMES = """PAD PSB PSBEND FUP TIP TIP.PGE TIP.PGD TNT TNT MODE PIP VMCS CBR TSC TMA MTC CYC
    TraceSTOP OVF MNT EXSTOP MWAIT PWRE PWRX PTWRITE""".split()


def packet_lines(text):
    return re.findall(r"(?m)^\.  [0-9a-f]{8}: .*|^\. \.\.\. Intel.*", text)


def descriptions(data):
    return [line[62:] for line in packet_lines(ptdump("--raw", "-", stdin=data).stdout)]


def test_every_packet_in_text_and_json():
    data = b"".join(packet[0] for packet in PACKETS)
    assert descriptions(data) == [text for _, text, _ in PACKETS]
    offset = 0
    for ours, (packet, text, fields) in zip(jsonl("--raw", "-", stdin=data), PACKETS, strict=True):
        assert ours == dict(kind="packet", packet=text.split()[0], offset=offset, size=len(packet),
                            fields=fields)
        offset += len(packet)


def test_padding_is_folded_up_to_eight_bytes():
    listed = jsonl("--raw", "-", stdin=pt.mtc(1) + bytes(15) + pt.PSB + bytes(1))
    assert [(packet["packet"], packet["size"]) for packet in listed] == [
        ("MTC", 8), ("PAD", 8), ("PAD", 1), ("PSB", 16), ("PAD", 1)]


def test_a_bad_or_cut_packet_costs_one_byte():
    assert descriptions(b"\x05" + pt.mtc(1) + pt.tsc(0x0606)[:3]) == [
        "Bad packet!", "MTC 0x1", "Bad packet!", "TNT T (1)", "TNT T (1)"]


def jumble(seed, size, psbs):
    """Packets in no sensible order, some of them cut short."""
    rng = random.Random(seed)
    choices = [*KNOWN_TO_PERF[not psbs:], bytes(3), pt.block(1, range(8)), pt.bbp(1)]
    choices += [pt.PSB + pt.PSB[:6], pt.evd(0, 0)[:3] + pt.PSB, pt.PSB + bytes(2)] * psbs
    packets = rng.choices(choices, k=size // 6)
    data = b"".join(packet[:rng.randrange(16)] if rng.random() < 0.1 else packet
                    for packet in packets)
    return data.replace(b"\xd9", b"\x59")


@needs_perf
@pytest.mark.parametrize("psbs", [True, False])
def test_a_buffer_that_workers_share_reads_as_in_perf(tmp_path, psbs):
    rec = PtRecording()
    rec.start()
    rec.trace(jumble(1, 300_000, psbs))
    rec.trace(jumble(2, 100, psbs))
    path = rec.write(tmp_path / "perf.data")
    expected = packet_lines(perf_dump(path))
    assert len(expected) > 30_000
    assert packet_lines(ptdump("--jobs", 3, path).stdout) == expected
    assert packet_lines(ptdump("-", stdin=rec.to_bytes(pipe=True)).stdout) == expected


@needs_perf
def test_aux_samples_read_as_in_perf(tmp_path):
    rec = PtRecording()
    event = rec.sampling_event()
    rec.start()
    for time in (100, 200):
        rec.sample(event, time=time, aux=b"\x07" + pt.psb_plus(tsc=time - 10) + pt.ptw(time))
    path = rec.write(tmp_path / "perf.data")
    ours = packet_lines(ptdump(path).stdout)
    assert sum("PTWRITE" in line for line in ours) == 2
    assert ours == packet_lines(perf_dump(path))
    assert len(of_kind("packet", jsonl(path))) == len(ours) - 2


def test_another_aux_format_is_not_read_as_intel_pt():
    rec = PtRecording()
    rec.info = rec.pack("II", 77, 0) + rec.words(1, 2)
    rec.trace(pt.PSB)
    rec.comm("after")
    text = ptdump("-", stdin=rec.to_bytes()).stdout
    assert "AUX data of unknown format: size 16 bytes" in text and "COMM: after" in text
    assert not packet_lines(text)


def libipt_packets(data):
    """(offset, name) from the first PSB to the end, without padding."""
    libipt = ctypes.CDLL("libipt.so")
    libipt.pt_pkt_alloc_decoder.restype = ctypes.c_void_p
    copy = ctypes.create_string_buffer(data)
    packet = ctypes.create_string_buffer(PACKET_STRUCT_SIZE)
    start, offset = ctypes.addressof(copy), data.index(pt.PSB)
    decoder = ctypes.c_void_p(libipt.pt_pkt_alloc_decoder(
        struct.pack("NPP", struct.calcsize("NPP"), start, start + len(data))))
    assert libipt.pt_pkt_sync_set(decoder, ctypes.c_uint64(offset)) == 0
    while (size := libipt.pt_pkt_next(decoder, packet, ctypes.c_size_t(len(packet)))) > 0:
        name = LIBIPT_NAMES[struct.unpack_from("i", packet)[0] - 2]
        if name != "PAD":
            yield offset, name
        offset += size
    libipt.pt_pkt_free_decoder(decoder)
    assert len(data) - offset < len(pt.PSB)


@pytest.mark.parametrize("path", [
    SYNTHETIC / "flow-stub/perf.data", SYNTHETIC / "ptw-basic/perf.data",
    pytest.param(CORPUS and CORPUS / "public/quipper/perf.data.intel_pt-4.14", marks=needs_corpus)])
def test_packets_agree_with_libipt(path):
    content, buffers = path.read_bytes(), []
    for item in jsonl("--type", "AUXTRACE", path):
        if item["kind"] == "record":
            start = item["offset"] + item["size"]
            buffers.append((content[start:start + item["fields"]["size"]], []))
        elif item["packet"] != "PAD":
            buffers[-1][1].append((item["offset"], re.sub(r"MODE.*", "MODE", item["packet"])))
    synchronized = [(data, ours) for data, ours in buffers if pt.PSB in data]
    assert synchronized
    for data, ours in synchronized:
        expected = list(libipt_packets(data))
        assert ours[ours.index(expected[0]):][:len(expected)] == expected
