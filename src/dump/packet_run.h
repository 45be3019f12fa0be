/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A trace buffer as perf lists it: from its first byte, with no search for a PSB. It is cut into
 * runs of whole packets, which read the same apart as together.
 */
#ifndef PTD_DUMP_PACKET_RUN_H
#define PTD_DUMP_PACKET_RUN_H

#include "base/simd.h"
#include "data/reader.h"
#include "intel-pt/packet.h"

/* Runs are at least this long, except the last of a buffer. */
#define PACKET_RUN_MIN (8 * KIB)
#define PACKET_RUN_MAX (2 * PACKET_RUN_MIN + 2 * (size_t)PACKET_SIZE_MAX)

/* perf shows the PADs after a packet as part of it, until that makes this many bytes. */
#define FOLDED_SIZE_MAX 8

/* Whole packets of a trace buffer. PACKET_SIZE_MAX bytes after them can be read. */
struct packet_run {
	struct span bytes;
	u64 offset;		/* in the buffer */
	unsigned int item_size; /* of the PEBS block that is open at its start */
};

/* The packet at `at`, with its padding. One that the end cuts short is a bad packet. */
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

/* The run is valid during the call. A failure ends the reading. */
typedef int packet_run_fn(void *ctx, const struct packet_run *run);

/* Passes the trailer of the reader's last record to `fn`, using `scratch` for the bytes. */
int read_packet_runs(struct reader *reader, const struct simd *simd, struct buf *scratch,
		     packet_run_fn *fn, void *ctx);

/* Makes one run of `bytes`, by copying them to `scratch`. It is empty if memory ran out. */
struct packet_run packet_run_copy(struct buf *scratch, struct span bytes);

#endif
