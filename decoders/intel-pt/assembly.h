/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Assembles the probe hits that no worker could: those split by a chunk's end, preemption or
 * migration, those that a signal handler's hits nest in, and those next to a gap. It follows each
 * thread across all queues, so it runs on one thread and takes the spans in time order.
 */
#ifndef PTD_INTEL_PT_ASSEMBLY_H
#define PTD_INTEL_PT_ASSEMBLY_H

#include "intel-pt/hit.h"

/* Zero it and set the first two members. */
struct assembly {
	const struct aux_index *trace;
	const struct probe_set *probes;

	struct idmap
		unsettled; /* from a thread with a hit open, or just past a gap, to its state */
	struct open_hit *oldest, *newest;
	VEC(struct lost_time) gaps; /* that may lie inside an open hit */
	struct place_cache places;
	struct spill_cursor sched_rows;
};

/* The chunk must live until assembly_waits_since() has passed it. False without memory. */
bool assembly_add(struct assembly *assembly, struct aux_chunk *chunk,
		  const struct context_span *span);

/*
 * The time of the span in which the oldest open hit began, or UINT64_MAX. Nothing from then on
 * can be shown yet. Every span before `now` has been added; with UINT64_MAX, every one at all.
 */
u64 assembly_waits_since(struct assembly *assembly, u64 now);

void assembly_free(struct assembly *assembly);

#endif
