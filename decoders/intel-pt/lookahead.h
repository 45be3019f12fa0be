/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the packets after the one that a scan is at, and changes nothing. */
#ifndef PTD_INTEL_PT_LOOKAHEAD_H
#define PTD_INTEL_PT_LOOKAHEAD_H

#include "intel-pt/scan.h"

struct lookahead {
	const u8 *at;
	const u8 *end;
	unsigned int item_size;
	u32 errata;
};

/* False at a bad packet, and at the end. */
static inline bool lookahead_next(struct lookahead *ahead, struct packet *packet)
{
	while (ahead->at < ahead->end) {
		*packet = packet_decode(ahead->at, ahead->item_size);
		if (packet->type == PACKET_BAD || packet->size > ahead->end - ahead->at)
			break;

		unsigned int stray = errata_stray_bytes(ahead->errata, packet, ahead->at);

		ahead->at += stray ? stray : packet->size;
		if (stray)
			continue;
		ahead->item_size = packet_item_size_after(packet, ahead->item_size);
		return true;
	}
	return false;
}

/* Up to `end`, or with NULL through the next chunk's first PSB and its status. */
static inline struct lookahead lookahead_from(const struct packet_scan *scan, const u8 *end)
{
	const struct chunk_bytes *input = &scan->input;
	struct lookahead ahead = { scan->at, end ? end : input->bytes.items + input->bytes.count,
				   scan->item_size, scan->options->config.errata };
	struct packet current;

	lookahead_next(&ahead, &current);
	return ahead;
}

#endif
