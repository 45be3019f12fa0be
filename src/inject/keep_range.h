/* SPDX-License-Identifier: GPL-2.0-only */
/* For each queue of a trace, the range of time that the events of a cut depend on. */
#ifndef PTD_INJECT_KEEP_RANGE_H
#define PTD_INJECT_KEEP_RANGE_H

#include "pipeline/pipeline.h"

/* Both ends count. It is empty if `first` is past `last`. */
struct keep_range {
	u64 first;
	u64 last;
};

static inline bool keep_range_is_empty(struct keep_range range)
{
	return range.first > range.last;
}

/* Fills in one range for each queue, by its number, for the run's filter. */
int keep_ranges_find(const struct event_setup *setup, struct keep_range *ranges);

#endif
