/* SPDX-License-Identifier: GPL-2.0-only */
/* For each queue of a trace, the stretch of time that the events of a cut depend on. */
#ifndef PTD_INJECT_REACH_H
#define PTD_INJECT_REACH_H

#include "events/run.h"

/* Both ends count. It is empty if `first` is past `last`. */
struct reach {
	u64 first;
	u64 last;
};

static inline bool reach_is_empty(struct reach reach)
{
	return reach.first > reach.last;
}

/* Fills in one reach for each queue, by its number, for the run's filter. */
int reach_find(const struct event_run *run, struct reach *reaches);

#endif
