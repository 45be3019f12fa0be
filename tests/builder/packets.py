"""Intel PT packets as bytes: from libipt's encoder where it has them, and otherwise by hand."""

import ctypes
import struct

# enum pt_packet_type, from its third value on.
_TYPES = ("pad psb psbend fup tip tip_pge tip_pgd tnt_8 tnt_64 mode pip vmcs cbr tsc tma mtc cyc "
          "stop ovf mnt exstop mwait pwre pwrx ptw").split()
# The address bits that a packet carries, to enum pt_ip_compression.
_COMPRESSION = {0: 0, 16: 1, 32: 2, "sext": 3, 48: 4, 64: 6}

_libipt = ctypes.CDLL("libipt.so")
_libipt.pt_alloc_encoder.restype = ctypes.c_void_p
_output = ctypes.create_string_buffer(32)
_start = ctypes.addressof(_output)
_encoder = ctypes.c_void_p(_libipt.pt_alloc_encoder(
    struct.pack("NPP", struct.calcsize("NPP"), _start, _start + len(_output))))


def _encode(kind, layout="", *payload):
    packet = struct.pack("iB0Q" + layout, 2 + _TYPES.index(kind), 0, *payload)
    _libipt.pt_enc_sync_set(_encoder, ctypes.c_uint64(0))
    size = _libipt.pt_enc_next(_encoder, packet.ljust(32, b"\0"))
    if size < 0:
        raise ValueError(f"libipt cannot encode {kind}{payload}: error {size}")
    return _output.raw[:size]


def _address_packet(kind):
    def packet(ip=None, bits="sext"):
        """`bits` is 16, 32, 48, 64 or "sext" (48, sign-extended). No `ip` suppresses it."""
        return _encode(kind, "iQ", _COMPRESSION[0 if ip is None else bits], ip or 0)
    return packet


PAD, PSB, PSBEND, OVF, STOP = map(_encode, ("pad", "psb", "psbend", "ovf", "stop"))
fup, tip, pge, pgd = map(_address_packet, ("fup", "tip", "tip_pge", "tip_pgd"))


def tnt(outcomes, long=False):
    """`outcomes` is like "TNT", oldest first. More than six make a long packet."""
    bits = int(outcomes.replace("T", "1").replace("N", "0"), 2)
    return _encode("tnt_64" if long or len(outcomes) > 6 else "tnt_8", "BQ", len(outcomes), bits)


def mode_exec(bits=64):
    return _encode("mode", "iI", 0, {16: 0, 64: 1, 32: 2}[bits])


def mode_tsx(intx=False, abort=False):
    return _encode("mode", "iI", 0x20, intx | abort << 1)


def pip(cr3, non_root=False):
    return _encode("pip", "QI", cr3, non_root)


def vmcs(base):
    return _encode("vmcs", "Q", base)


def cbr(ratio):
    return _encode("cbr", "B", ratio)


def tsc(value):
    return _encode("tsc", "Q", value)


def tma(ctc, fast_counter=0):
    return _encode("tma", "HH", ctc, fast_counter)


def mtc(ctc):
    return _encode("mtc", "B", ctc)


def cyc(cycles):
    return _encode("cyc", "Q", cycles)


def mnt(payload):
    return _encode("mnt", "Q", payload)


def mwait(hints, extensions):
    return _encode("mwait", "II", hints, extensions)


def pwre(state, sub_state, hardware=False):
    return _encode("pwre", "BBB", state, sub_state, hardware)


def pwrx(last, deepest, interrupt=False, store=False, autonomous=False):
    return _encode("pwrx", "BBB", last, deepest, interrupt | store << 1 | autonomous << 2)


# In the packets below, an `ip` sets the packet's IP bit and adds the FUP that the bit promises.

def _bound(ip):
    return b"" if ip is None else fup(ip)


def exstop(ip=None):
    return _encode("exstop", "I", ip is not None) + _bound(ip)


def ptw(payload, size=8, ip=None):
    payload &= (1 << 8 * size) - 1
    return _encode("ptw", "QBB", payload, {4: 0, 8: 1}[size], ip is not None) + _bound(ip)


def bbp(block, size=8):
    return bytes([0x02, 0x63, (size == 4) << 7 | block])


def bip(item, value, size=8):
    return bytes([item << 3 | 4]) + value.to_bytes(size, "little")


def bep(ip=None):
    return bytes([0x02, 0x33 | (ip is not None) << 7]) + _bound(ip)


def cfe(kind, vector=0, ip=None):
    return bytes([0x02, 0x13, (ip is not None) << 7 | kind, vector]) + _bound(ip)


def evd(kind, payload):
    return struct.pack("<BBBQ", 0x02, 0x53, kind, payload)


def trig(triggers, count=None, more=False, ip=None):
    flags = (ip is not None) << 7 | (count is not None) << 6 | more << 5
    counted = b"" if count is None else struct.pack("<H", count)
    return bytes([0xd9, flags, triggers]) + counted + _bound(ip)


# Shorthands for several packets.

def psb_plus(*status, tsc=None, ip=None, bits=64):
    """PSB to PSBEND, around any `status` packets. An `ip` says that tracing is on there."""
    time = b"" if tsc is None else _encode("tsc", "Q", tsc)
    place = b"" if ip is None else mode_exec(bits) + fup(ip)
    return PSB + time + b"".join(status) + place + PSBEND


def header_word(probe_id, arguments):
    return probe_id << 48 | arguments << 40 | 0x5054525731


def hit_words(probe_id, *arguments, ip=None):
    """A probe hit as a list of words, to split or interleave.

    An argument is a register's value, or (value, size) if it comes from memory. With `ip`, the
    header's address, each word has a FUP at the place that a paced stub gives it.
    """
    words = [ptw(header_word(probe_id, len(arguments)), ip=ip)]
    length = 9
    for argument in arguments:
        in_memory = isinstance(argument, tuple)
        value, size = argument if in_memory else (argument, 8)
        ip = None if ip is None else ip + length + 3
        words.append(ptw(value, size, ip))
        length = {4: 8, 8: 9}[size] if in_memory else 5
    return words


def hit(probe_id, *arguments, ip=None):
    return b"".join(hit_words(probe_id, *arguments, ip=ip))


def block(kind, items, size=8):
    """A PEBS block. `items` is a list from id 0 on, or a dictionary by id."""
    pairs = items.items() if isinstance(items, dict) else enumerate(items)
    return bbp(kind, size) + b"".join(bip(item, value, size) for item, value in pairs)


def pebs(ip, counters, tsc, *more_blocks):
    """A PEBS record. `counters` lists the hardware ids that it applies to."""
    return block(4, [ip, sum(1 << n for n in counters), tsc]) + b"".join(more_blocks) + bep()
