/* SPDX-License-Identifier: GPL-2.0-only */
/* The named values of a call. */
#ifndef PTD_CALLS_CALL_VALUES_H
#define PTD_CALLS_CALL_VALUES_H

#include "calls/call.h"
#include "values/where.h"

/* From the scope of a recording's events, that of their calls. */
struct value_scope call_scope(struct value_scope events);

/* A call as a subject of named values. It must not move. */
struct call_subject {
	struct value_subject subject;
	struct ptd_event entry; /* only its time and thread */
	struct context context;
};

void call_subject_init(struct call_subject *own, const struct call *call);

#endif
