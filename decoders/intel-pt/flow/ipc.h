/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Instructions per cycle, from one queue's items in order. An ITEM_CYCLES tells the cycles up to
 * the next branch that needed a packet, or a PSB; the runs between count the instructions.
 */
#ifndef PTD_INTEL_PT_FLOW_IPC_H
#define PTD_INTEL_PT_FLOW_IPC_H

#include "aux/chunk.h"
#include "event/branch.h"

/* A zeroed one is ready. */
struct ipc_counter {
	struct ipc total;
	u64 cycles_ahead; /* up to the next such branch */
	bool is_exact_ahead;
	bool is_exact; /* `total.cycles` is that of the last instruction itself */
	struct ipc at_last_branch, at_last_sample;
};

/* `count` instructions ran, and a packet tells of the last, or of what came after, or not. */
static inline void ipc_advance(struct ipc_counter *counter, u64 count, bool has_packet)
{
	counter->total.instructions += count;
	counter->is_exact = has_packet && counter->is_exact_ahead;
	if (!has_packet)
		return;
	counter->total.cycles += counter->cycles_ahead;
	counter->cycles_ahead = 0;
	counter->is_exact_ahead = false;
}

static inline void ipc_add_cycles(struct ipc_counter *counter, const struct aux_item *item)
{
	counter->cycles_ahead += item->cycles.count;
	counter->is_exact_ahead = item->cycles.is_exact;
	if (!item->cycles.is_ahead)
		ipc_advance(counter, 0, true);
}

/* Since `*last`, which becomes now. Zero if no cycles are known to have passed. */
static inline struct ipc ipc_since(const struct ipc_counter *counter, struct ipc *last,
				   bool approximate)
{
	const struct ipc since = { counter->total.instructions - last->instructions,
				   counter->total.cycles - last->cycles };

	if (!since.cycles || !(counter->is_exact || approximate))
		return (struct ipc){ 0 };
	*last = counter->total;
	return since;
}

#endif
