/* SPDX-License-Identifier: GPL-2.0-only */
/* Joins the queues of a trace, and the records beside it, into batches in time order. */
#ifndef PTD_EVENTS_MERGE_H
#define PTD_EVENTS_MERGE_H

#include "events/run.h"

/* Starts and stops the run's batches. */
int merge_run(struct event_run *run);

#endif
