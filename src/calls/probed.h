/* SPDX-License-Identifier: GPL-2.0-only */
/* Calls from the samples of probes, system calls and function graph events. */
#ifndef PTD_CALLS_PROBED_H
#define PTD_CALLS_PROBED_H

#include "calls/boundary.h"
#include "calls/tracker.h"

/* Returns NO_BOUNDARY for the hit of a probe in the middle of a function. */
int follow_boundary(struct call_tracker *tracker, const struct ptd_event *event,
		    const struct boundaries *table, const struct boundary *boundary);

#endif
