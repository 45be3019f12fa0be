// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/packet.h"

#define OPCODE_EXTENDED 0x02
#define OPCODE_TSC 0x19
#define OPCODE_MODE 0x99
#define OPCODE_TRIG 0xd9

static const struct packet bad = { .type = PACKET_BAD, .size = 1 };

/* By the byte after OPCODE_EXTENDED. The payload fills the packet from its third byte on. */
static const struct {
	u8 type;
	u8 size;
} extended[256] = {
	[0x03] = { PACKET_CBR, 4 },    [0x13] = { PACKET_CFE, 4 },
	[0x22] = { PACKET_PWRE, 4 },   [0x23] = { PACKET_PSBEND, 2 },
	[0x33] = { PACKET_BEP, 2 },    [0x43] = { PACKET_PIP, 8 },
	[0x53] = { PACKET_EVD, 11 },   [0x62] = { PACKET_EXSTOP, 2 },
	[0x63] = { PACKET_BBP, 3 },    [0x73] = { PACKET_TMA, 7 },
	[0x82] = { PACKET_PSB, 16 },   [0x83] = { PACKET_TRACESTOP, 2 },
	[0xa2] = { PACKET_PWRX, 7 },   [0xa3] = { PACKET_TNT, 8 },
	[0xb3] = { PACKET_BEP, 2 },    [0xc2] = { PACKET_MWAIT, 10 },
	[0xc3] = { PACKET_MNT, 11 },   [0xc8] = { PACKET_VMCS, 7 },
	[0xe2] = { PACKET_EXSTOP, 2 }, [0xf3] = { PACKET_OVF, 2 },
};

static struct packet decode_extended(const u8 *bytes)
{
	struct packet packet = { .type = extended[bytes[1]].type, .size = extended[bytes[1]].size };

	switch (packet.type) {
	case PACKET_BAD:
		return bad;
	case PACKET_TNT:
		return packet_tnt(packet_bytes(bytes + 2, 6), packet.size);
	case PACKET_PSB:
		return memcmp(bytes, bytes + 2, PSB_SIZE - 2) ? bad : packet;
	case PACKET_BEP:
	case PACKET_EXSTOP:
		packet.fup_follows = bytes[1] & 0x80;
		return packet;
	case PACKET_BBP:
		packet.payload = bytes[2] & 0x1f;
		packet.detail = bytes[2] & 0x80 ? 4 : 8;
		return packet;
	case PACKET_TMA:
		packet.payload = load_le16(bytes + 2);
		packet.detail = load_le16(bytes + 5) & 0x1ff;
		return packet;
	case PACKET_CFE:
		packet.payload = bytes[3];
		packet.detail = bytes[2] & 0x1f;
		packet.fup_follows = bytes[2] & 0x80;
		return packet;
	case PACKET_EVD:
		packet.payload = load_le64(bytes + 3);
		packet.detail = bytes[2] & 0x3f;
		return packet;
	case PACKET_MNT:
		packet.payload = load_le64(bytes + 3);
		return bytes[2] == 0x88 ? packet : bad;
	default:
		if (packet.size > 2)
			packet.payload = packet_bytes(bytes + 2, packet.size - 2U);
		return packet;
	}
}

static struct packet decode_mode(u8 mode)
{
	static const u8 widths[] = { 16, 64, 32 };
	u8 leaf = mode >> 5, bits = mode & 3;

	if (leaf > 1 || bits == 3)
		return bad;
	if (leaf)
		return (struct packet){ .payload = bits, .type = PACKET_MODE_TSX, .size = 2 };
	return (struct packet){ widths[bits], mode, PACKET_MODE_EXEC, 2, false };
}

static struct packet decode_trig(const u8 *bytes)
{
	u8 size = bytes[1] & TRIG_HAS_COUNT ? 5 : 3;

	return (struct packet){ packet_bytes(bytes + 2, size - 2U), bytes[1], PACKET_TRIG, size,
				bytes[1] & 0x80 };
}

struct packet packet_decode_rare(const u8 *bytes)
{
	if ((bytes[0] & 0x1f) == 0x11)
		return packet_with_ip(bytes, PACKET_TIP_PGE);
	if ((bytes[0] & 0x1f) == 0x01)
		return packet_with_ip(bytes, PACKET_TIP_PGD);
	switch (bytes[0]) {
	case OPCODE_EXTENDED:
		return decode_extended(bytes);
	case OPCODE_TSC:
		return (struct packet){ .payload = packet_bytes(bytes + 1, 7),
					.type = PACKET_TSC,
					.size = 8 };
	case OPCODE_MODE:
		return decode_mode(bytes[1]);
	case OPCODE_TRIG:
		return decode_trig(bytes);
	default:
		return bad;
	}
}

const char *packet_name(enum packet_type type)
{
	static const char *const names[] = {
		[PACKET_BAD] = "Bad packet!",	[PACKET_PAD] = "PAD",
		[PACKET_TNT] = "TNT",		[PACKET_TIP] = "TIP",
		[PACKET_TIP_PGE] = "TIP.PGE",	[PACKET_TIP_PGD] = "TIP.PGD",
		[PACKET_FUP] = "FUP",		[PACKET_MODE_EXEC] = "MODE.Exec",
		[PACKET_MODE_TSX] = "MODE.TSX", [PACKET_TSC] = "TSC",
		[PACKET_TMA] = "TMA",		[PACKET_MTC] = "MTC",
		[PACKET_CYC] = "CYC",		[PACKET_CBR] = "CBR",
		[PACKET_PSB] = "PSB",		[PACKET_PSBEND] = "PSBEND",
		[PACKET_OVF] = "OVF",		[PACKET_PIP] = "PIP",
		[PACKET_VMCS] = "VMCS",		[PACKET_TRACESTOP] = "TraceSTOP",
		[PACKET_MNT] = "MNT",		[PACKET_PTW] = "PTWRITE",
		[PACKET_EXSTOP] = "EXSTOP",	[PACKET_MWAIT] = "MWAIT",
		[PACKET_PWRE] = "PWRE",		[PACKET_PWRX] = "PWRX",
		[PACKET_BBP] = "BBP",		[PACKET_BIP] = "BIP",
		[PACKET_BEP] = "BEP",		[PACKET_CFE] = "CFE",
		[PACKET_EVD] = "EVD",		[PACKET_TRIG] = "TRIG",
	};

	return names[type];
}
