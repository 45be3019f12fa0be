/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Follows every branch of each thread, in time order, on the way to a sink. From that it gives
 * branches their depth, gives samples their call chain and last branches, and applies
 * --graph-function.
 */
#ifndef PTD_STACKS_THREAD_STACK_H
#define PTD_STACKS_THREAD_STACK_H

#include "event/itrace.h"
#include "event/sink.h"
#include "stacks/call_stack.h"

/* Zero it and set the first two members. */
struct thread_stacks {
	const struct filter *filter;
	const struct itrace *itrace;

	int (*event)(void *worker, const struct ptd_event *event, struct buf *out); /* the sink's */
	void *sink_state;
	struct call_stacks calls;
	unsigned int branches_kept;  /* for each thread */
	struct idmap kernel_entries; /* by CPU */
	u64 chain[2 * ITRACE_HISTORY_MAX];
	u8 branches[ITRACE_HISTORY_MAX][BRANCH_ENTRY_SIZE];
};

/* Steps in between the emitter and its sink, which gets only the branches that were asked for. */
void thread_stacks_attach(struct thread_stacks *stacks, struct emitter *emitter);
void thread_stacks_free(struct thread_stacks *stacks);

#endif
