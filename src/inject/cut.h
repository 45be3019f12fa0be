/* SPDX-License-Identifier: GPL-2.0-only */
/* A tool that passes on the records that a filter accepts, and those that they depend on. */
#ifndef PTD_INJECT_CUT_H
#define PTD_INJECT_CUT_H

#include "inject/held_records.h"
#include "inject/trace_cut.h"

struct cut {
	struct bound_tool tool;
	const struct bound_tool *next;
	struct event_setup *setup;
	struct copier *copier; /* for rounds and trace data, which skip the tools in between */
	bool follows_machine;  /* it applies the side band to the setup's machine */
	bool needs_time_order; /* of the records that it is given */

	bool ran_out_of_memory; /* which cut_finish() reports */

	bool cuts_trace;
	bool keeps_trace; /* whole, as it is not Intel PT */
	struct trace_cut trace;

	u64 horizon;		    /* no later name or mapping matters */
	u64 last_round;		    /* the writer's count of records after it */
	struct held_records counts; /* by counter: the sample that the next period starts from */
	struct held_records hw_ids; /* by queue: those in force before the part that is kept */
	struct idmap unresolved;    /* the threads whose kept samples await their call chains */
};

/*
 * Without `cuts_trace`, the caller sees to an Intel PT trace. With `needs_contexts`, later tools
 * may call cut_context(). Close the cut whatever happens.
 */
int cut_open(struct cut *cut, struct event_setup *setup, struct copier *copier,
	     const struct bound_tool *next, bool cuts_trace, bool needs_contexts);
void cut_close(struct cut *cut);

/* The thread's name and maps at the record that the cut has reached. False if memory ran out. */
bool cut_context(struct event_setup *setup, const struct sample_id *id, struct context *context);

/* Writes a FINISHED_ROUND record, unless it would be pointless or untrue. */
int cut_end_round(struct cut *cut);

/* After the last record. */
int cut_finish(struct cut *cut);

#endif
