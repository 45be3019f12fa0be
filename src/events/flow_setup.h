/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a run's request into the options of the branch flow. */
#ifndef PTD_EVENTS_FLOW_SETUP_H
#define PTD_EVENTS_FLOW_SETUP_H

#include "events/run.h"

/* After the trace has been indexed. Leaves `trace_options.flow` NULL if no flow is needed. */
int run_prepare_flow(struct event_run *run);
void run_free_flow(struct event_run *run);

/* Fails with PTD_E_ARGUMENT. NULL names the default. */
int engine_parse(enum flow_engine_name *engine, const char *name, struct error *err);

#endif
