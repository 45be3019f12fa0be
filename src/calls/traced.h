/* SPDX-License-Identifier: GPL-2.0-only */
/* Calls from the branches of a trace. */
#ifndef PTD_CALLS_TRACED_H
#define PTD_CALLS_TRACED_H

#include "calls/tracker.h"

/* For every branch but conditional ones: a longjmp shows as a jump. */
int follow_branch(struct call_tracker *tracker, const struct ptd_event *given);

/* For an error for which error_spares_calls() holds. */
int follow_missing_code(struct call_tracker *tracker, const struct ptd_event *event);

#endif
