/* SPDX-License-Identifier: GPL-2.0-only */
/* The sink that turns events into rows, on the workers. */
#ifndef PTD_REPORT_AGGREGATOR_H
#define PTD_REPORT_AGGREGATOR_H

#include "report/aggregation.h"
#include "values/where.h"

/* What the workers of one run share. The aggregation's names have been resolved. */
struct aggregator_setup {
	struct aggregation *aggregation;
	enum side side;
	unsigned int workers;
	VEC(u32) namesakes;  /* of each attr that was known at the start; see struct report_event */
	struct where *where; /* to choose among waits, or the entries of a branch stack */
	struct switch_table switches; /* for --off-cpu */
	bool cannot_read_switches;
};

struct event_sink aggregator_sink(struct aggregator_setup *setup);

#endif
