/* SPDX-License-Identifier: GPL-2.0-only */
/* A call: an entry, and the exit that goes with it. */
#ifndef PTD_CALLS_CALL_H
#define PTD_CALLS_CALL_H

#include "calls/functions.h"

struct call {
	const struct function *function;
	const char *event; /* the entry's; NULL for a call in a branch trace */
	const struct task *task;
	s32 cpu, pid, tid;
	u32 depth;
	bool timed;
	bool returned;
	bool is_entry_only; /* the recording has no event for its exit */
	bool is_keyed;	    /* matched by --key, so it need not nest in its thread's other calls */
	bool in_view;	    /* its entry passed the filters on time and place */
	bool wanted;	    /* it passed all filters; final only once it is left */
	u64 time;
	u64 span;	/* until it returned, or else until its thread was last seen in it */
	u64 in_callees; /* the part of that */
	struct ptd_field fields, return_fields; /* structs */
	size_t size;				/* what it takes while it is open */
	u64 note;				/* for the sink */
};

static inline bool call_has_duration(const struct call *call)
{
	return call->returned && call->timed;
}

/* Each function returns 0, or what the run is to end with. Any may be NULL. */
struct call_sink {
	void *ctx;

	/* For every call, wanted or not. `caller` is NULL at depth 0. */
	int (*enter)(void *ctx, struct call *call, const struct call *caller);
	int (*leave)(void *ctx, const struct call *call);

	/* An event that passed the filters, and is no part of a call. */
	int (*other)(void *ctx, const struct ptd_event *event);

	/* After each batch of events, and at the end. */
	int (*flush)(void *ctx);
};

#endif
