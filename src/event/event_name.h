/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's names for events, and the patterns of --event that choose them. */
#ifndef PTD_EVENT_EVENT_NAME_H
#define PTD_EVENT_EVENT_NAME_H

#include "base/bytes.h"

/* Of `cpu_core/cycles,period=9/u`: "cpu_core", "cycles" and "u". Parts may be empty. */
struct event_name_parts {
	struct span pmu;
	/* `group:name` for a tracepoint. The PMU, if only terms with values follow it. */
	struct span base;
	struct span modifiers;
};

struct event_name_parts event_name_split(const char *name);

/*
 * A pattern is a glob for the whole name or for a probe's without its group. It may also leave
 * out the PMU, the terms or the modifiers.
 */
bool event_name_matches(const char *pattern, const char *name);

#endif
