/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What depends on all the flow before it: the count between instruction samples, each thread's
 * calls and its last branches. A run that needs these makes its events in order, on one thread.
 */
#ifndef PTD_EVENTS_HISTORY_H
#define PTD_EVENTS_HISTORY_H

#include "events/run.h"

/* NULL if memory ran out. */
struct flow_history *flow_history_new(const struct event_run *run);
void flow_history_free(struct flow_history *history);

/* Takes a branch event, wanted or not, and sets its depth. False if memory ran out. */
bool history_add_branch(struct flow_history *history, struct ptd_event *event);

/* Takes an ITEM_RUN of a queue, whose samples history_next_sample() then gives. False as above. */
bool history_add_run(struct flow_history *history, const struct ptd_event *event,
		     const struct aux_queue *queue, const struct aux_item *run);

/* Makes `event`, which has the run's time and thread, its next sample. False if none is left. */
bool history_next_sample(struct flow_history *history, struct ptd_event *event);

#endif
