/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A run over a recording that pairs entries with exits. Its filters apply to whole calls, after
 * pairing: a call that starts in a slice can end outside it, or on another CPU.
 */
#ifndef PTD_CALLS_PAIRING_H
#define PTD_CALLS_PAIRING_H

#include "calls/boundary.h"
#include "calls/pairs.h"

struct pairing_request {
	struct event_request events;
	struct pair_spec pairs; /* if there are any, no other events are paired */
	u64 min_duration;
	bool calls_only; /* a trace is then followed unless there are tracepoints to pair */
};

struct pairing {
	struct event_request request; /* what is asked of `setup` */
	struct event_setup setup;
	struct filter filter;
	bool has_own_filters; /* which `setup` then does not apply */
	struct where *where;  /* for the events that are no part of a call */
	bool wants_no_others; /* --where is about values that only calls have */
	struct boundaries boundaries;
	struct pairs pairs;
	struct call_tracker stacks;
	bool follows_branches; /* and pairs no samples */
	bool has_setup;
};

/* A pairing must not move afterwards. Close it whatever this returns. */
int pairing_open(struct pairing *pairing, struct recording *recording,
		 const struct pairing_request *request, struct error *err);

/* Once. With a sink that has no `leave`, samples are not paired, and all are `other`. */
int pairing_deliver(struct pairing *pairing, const struct call_sink *sink);
void pairing_close(struct pairing *pairing);

/* Adds the fields that the entries of calls, or their exits, can have. False if memory ran out. */
bool pairing_list_fields(const struct pairing *pairing, enum pair_end end,
			 struct string_table *names);

static inline bool pairing_has_calls(const struct pairing *pairing)
{
	return pairing->follows_branches || pairing->boundaries.paired || pairing->pairs.count;
}

#endif
