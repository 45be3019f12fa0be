/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding PSB packets, where decoding can start. */
#ifndef PTD_INTEL_PT_PSB_H
#define PTD_INTEL_PT_PSB_H

#include "base/simd.h"
#include "intel-pt/packet.h"

/* A PSB and the status packets after it fit in this many bytes, with padding to spare. */
#define PSB_GROUP_MAX 128

/* The first PSB that lies wholly in the bytes, or NULL. */
static inline const u8 *psb_find(const struct simd *simd, const u8 *from, const u8 *end)
{
	const u8 *psb = simd->find_pair_run(from, end, PSB_FIRST_BYTE, PSB_SECOND_BYTE);

	/* A payload before it can hold the same bytes, but no packet after it starts with them. */
	while (psb && end - psb >= PSB_SIZE + 2 && psb[PSB_SIZE] == PSB_FIRST_BYTE &&
	       psb[PSB_SIZE + 1] == PSB_SECOND_BYTE)
		psb += 2;
	return psb;
}

/* The 56 bits of the TSC in the group that `psb` starts. PACKET_SIZE_MAX follow `end`. */
static inline bool psb_tsc(const u8 *psb, const u8 *end, u64 *tsc)
{
	for (const u8 *at = psb + PSB_SIZE; at < end;) {
		struct packet packet = packet_decode(at, 0);

		at += packet.size;
		if (at > end || packet.type == PACKET_PSBEND || packet.type == PACKET_BAD)
			break;
		if (packet.type == PACKET_TSC) {
			*tsc = packet.payload;
			return true;
		}
	}
	return false;
}

#endif
