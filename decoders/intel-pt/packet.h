/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Intel PT packets (Intel SDM volume 3, "Trace Packets and Data Types"). libipt cannot serve
 * here: it has no PEBS blocks, whose items look like short TNT packets.
 */
#ifndef PTD_INTEL_PT_PACKET_H
#define PTD_INTEL_PT_PACKET_H

#include "base/bytes.h"

#define PSB_SIZE 16
#define PSB_FIRST_BYTE 0x02
#define PSB_SECOND_BYTE 0x82

/* packet_decode() may read this many bytes, whatever the size of the packet. */
#define PACKET_SIZE_MAX PSB_SIZE

enum packet_type {
	PACKET_BAD,
	PACKET_PAD,
	PACKET_TNT,
	PACKET_TIP,
	PACKET_TIP_PGE,
	PACKET_TIP_PGD,
	PACKET_FUP,
	PACKET_MODE_EXEC,
	PACKET_MODE_TSX,
	PACKET_TSC,
	PACKET_TMA,
	PACKET_MTC,
	PACKET_CYC,
	PACKET_CBR,
	PACKET_PSB,
	PACKET_PSBEND,
	PACKET_OVF,
	PACKET_PIP,
	PACKET_VMCS,
	PACKET_TRACESTOP,
	PACKET_MNT,
	PACKET_PTW,
	PACKET_EXSTOP,
	PACKET_MWAIT,
	PACKET_PWRE,
	PACKET_PWRX,
	PACKET_BBP,
	PACKET_BIP,
	PACKET_BEP,
	PACKET_CFE,
	PACKET_EVD,
	PACKET_TRIG,
};

/* How much of an address a TIP or FUP packet gives. */
enum ip_form {
	IP_SUPPRESSED,
	IP_LOW_16,
	IP_LOW_32,
	IP_SIGN_EXTENDED_48,
	IP_LOW_48,
	IP_WHOLE = 6,
};

#define PIP_NON_ROOT 0x1    /* a guest is running */
#define MODE_EXEC_IFLAG 0x4 /* in `detail` */
#define MODE_TSX_IN_TX 0x1
#define MODE_TSX_ABORT 0x2
#define TRIG_HAS_COUNT 0x40 /* in `detail` */

/*
 * type          payload                                detail
 * TNT           the bits, the oldest highest           how many
 * TIP..., FUP   the address bytes that were sent       an enum ip_form
 * MODE_EXEC     16, 32 or 64                           the mode byte
 * TMA           CTC                                    the fast counter
 * PTW           the operand                            its size
 * BBP           the block type                         the size of its items
 * BIP           the item                               its id
 * CFE           the vector                             the event type
 * EVD           the data                               its type
 * TRIG          triggers; instruction count << 8       the flag byte
 */
struct packet {
	u64 payload;
	u16 detail;
	u8 type;
	u8 size;
	bool fup_follows; /* PTW, EXSTOP, BEP, CFE and TRIG: the next FUP is its address */
};

/* perf's name. */
const char *packet_name(enum packet_type type);

/* The packets that packet_decode() does not handle inline. */
struct packet packet_decode_rare(const u8 *bytes);

static inline u64 packet_bytes(const u8 *bytes, unsigned int count)
{
	return zero_extend(load_le64(bytes), 8 * count);
}

/* Outside a PEBS block. */
static inline bool packet_is_short_tnt(u8 first)
{
	return !(first & 1) && first > 2;
}

/* `bits` holds a stop bit above the taken and not-taken bits. */
static inline struct packet packet_tnt(u64 bits, u8 size)
{
	unsigned int count = 63 - (unsigned int)__builtin_clzll(bits | 1);

	return (struct packet){ bits & (BIT(count) - 1), (u16)count, PACKET_TNT, size, false };
}

/* The low bit of each byte after the first says that another follows. */
static inline struct packet packet_cyc(const u8 *bytes)
{
	u64 cycles = bytes[0] >> 3;
	u8 size = 1;

	for (bool more = bytes[0] & 4; more; more = bytes[size++] & 1) {
		if (size > 9)
			return (struct packet){ .type = PACKET_BAD, .size = 1 };
		cycles |= (u64)(bytes[size] >> 1) << (7 * size - 2);
	}
	return (struct packet){ .payload = cycles, .type = PACKET_CYC, .size = size };
}

static inline struct packet packet_with_ip(const u8 *bytes, enum packet_type type)
{
	static const u8 sizes[8] = { 1, 3, 5, 7, 7, 0, 9, 0 };
	static const u64 masks[8] = { 0,	   BIT(16) - 1, BIT(32) - 1, BIT(48) - 1,
				      BIT(48) - 1, 0,		UINT64_MAX,  0 };
	u8 form = bytes[0] >> 5;

	if (!sizes[form])
		return (struct packet){ .type = PACKET_BAD, .size = 1 };
	return (struct packet){ load_le64(bytes + 1) & masks[form], form, (u8)type, sizes[form],
				false };
}

/*
 * `item_size` is that of the open PEBS block, or zero. The caller checks the packet's size
 * against the bytes that it has. A bad packet has size 1.
 */
static ALWAYS_INLINE struct packet packet_decode(const u8 *bytes, unsigned int item_size)
{
	u8 first = bytes[0];

	if (item_size && (first & 7) == 4)
		return (struct packet){ packet_bytes(bytes + 1, item_size), first >> 3, PACKET_BIP,
					(u8)(1 + item_size), false };
	if (packet_is_short_tnt(first))
		return packet_tnt(first >> 1, 1);
	if ((first & 3) == 3)
		return packet_cyc(bytes);
	if ((first & 0x1f) == 0x0d)
		return packet_with_ip(bytes, PACKET_TIP);
	if ((first & 0x1f) == 0x1d)
		return packet_with_ip(bytes, PACKET_FUP);
	if (first == 0x59)
		return (struct packet){ .payload = bytes[1], .type = PACKET_MTC, .size = 2 };
	if (!first)
		return (struct packet){ .type = PACKET_PAD, .size = 1 };
	if (first == 2 && (bytes[1] & 0x5f) == 0x12) {
		u8 size = bytes[1] & 0x20 ? 8 : 4;

		return (struct packet){ packet_bytes(bytes + 2, size), size, PACKET_PTW, 2 + size,
					bytes[1] & 0x80 };
	}
	return packet_decode_rare(bytes);
}

/* The `item_size` for the packet after this one. Timing and power packets leave a block open. */
static inline unsigned int packet_item_size_after(const struct packet *packet,
						  unsigned int item_size)
{
	const u64 keep_open = BIT(PACKET_BIP) | BIT(PACKET_PAD) | BIT(PACKET_TSC) |
			      BIT(PACKET_TMA) | BIT(PACKET_MTC) | BIT(PACKET_CYC) |
			      BIT(PACKET_CBR) | BIT(PACKET_FUP) | BIT(PACKET_MNT) |
			      BIT(PACKET_EXSTOP) | BIT(PACKET_PWRE) | BIT(PACKET_PWRX) |
			      BIT(PACKET_BAD);

	if (packet->type == PACKET_BBP)
		return packet->detail;
	return keep_open & BIT(packet->type) ? item_size : 0;
}

/* The address that a TIP or FUP packet stands for. It is not IP_SUPPRESSED. */
static inline u64 packet_ip(const struct packet *packet, u64 last_ip)
{
	static const u64 kept[8] = { [IP_LOW_16] = ~(BIT(16) - 1),
				     [IP_LOW_32] = ~(BIT(32) - 1),
				     [IP_LOW_48] = ~(BIT(48) - 1) };

	if (packet->detail == IP_SIGN_EXTENDED_48)
		return (u64)sign_extend(packet->payload, 48);
	return (last_ip & kept[packet->detail]) | packet->payload;
}

#endif
