/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Emulated PTWRITE, for CPUs without the instruction. perf_emulate_ptwrite() jumps over a marker,
 * and then sends its argument, highest bit first, as 64 conditional branches to their own ends.
 * An interrupt, a PSB or a move to another CPU can split them, so items hold parts of a payload.
 */
#ifndef PTD_INTEL_PT_FLOW_EMULATED_H
#define PTD_INTEL_PT_FLOW_EMULATED_H

#include "aux/chunk.h"
#include "intel-pt/flow/blocks.h"

#define PAYLOAD_BITS 64

struct flow;

/* Which of those branches the one at `ip` is, counting from 1; or zero. */
unsigned int emulated_bit_number(struct blocks *blocks, u64 ip);

/* The block at `ip` ends with such a branch. */
void flow_report_bit(struct flow *flow, const struct code_block *block, u64 ip, bool taken);

/* The payloads that threads are in the middle of. A zeroed one is empty. */
struct partial_payloads {
	struct idmap by_thread;
};

/* Takes spans in time order. A payload's last part becomes the whole. False without memory. */
bool payloads_stitch(struct partial_payloads *partials, struct aux_chunk *chunk,
		     const struct context_span *span);
void payloads_free(struct partial_payloads *partials);

#endif
