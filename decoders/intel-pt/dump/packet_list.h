/* SPDX-License-Identifier: GPL-2.0-only */
/* A trace buffer as perf lists it: from its first byte, with no search for a PSB. */
#ifndef PTD_INTEL_PT_DUMP_PACKET_LIST_H
#define PTD_INTEL_PT_DUMP_PACKET_LIST_H

#include "aux/dumper.h"
#include "intel-pt/packet.h"

_Static_assert(PACKET_SIZE_MAX <= PACKET_RUN_SLACK, "decoding may read past a run");

/* perf shows the PADs after a packet as part of it, until that makes this many bytes. */
#define FOLDED_SIZE_MAX 8

/*
 * The packet at `at`, with its padding. One that the end cuts short is a bad packet. `item_size`
 * is that of the open PEBS block, and is the state of a run.
 */
static ALWAYS_INLINE struct packet packet_at(const u8 *at, const u8 *end, unsigned int *item_size)
{
	struct packet packet = packet_decode(at, *item_size);
	size_t left = (size_t)(end - at);

	if (unlikely(packet.type == PACKET_BAD || packet.size > left))
		return (struct packet){ .type = PACKET_BAD, .size = 1 };
	while (packet.size < MIN(left, FOLDED_SIZE_MAX) && !at[packet.size])
		packet.size++;
	*item_size = packet_item_size_after(&packet, *item_size);
	return packet;
}

void list_packets(struct buf *out, const struct packet_run *run, bool as_json,
		  const struct simd *simd);

#endif
