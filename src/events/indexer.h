/* SPDX-License-Identifier: GPL-2.0-only */
/* The pass before a trace is decoded: it builds the index, and the machine's history. */
#ifndef PTD_EVENTS_INDEXER_H
#define PTD_EVENTS_INDEXER_H

#include "events/run.h"

int run_index_trace(struct event_run *run);

#endif
