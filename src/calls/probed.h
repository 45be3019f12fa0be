/* SPDX-License-Identifier: GPL-2.0-only */
/* Calls from the samples of probes, system calls and function graph events. */
#ifndef PTD_CALLS_PROBED_H
#define PTD_CALLS_PROBED_H

#include "calls/boundary.h"
#include "calls/stack.h"

int follow_boundary(struct stacks *stacks, const struct ptd_event *event,
		    const struct boundary *boundary);

#endif
