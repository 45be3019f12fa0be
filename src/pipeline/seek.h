/* SPDX-License-Identifier: GPL-2.0-only */
/* Where to start decoding when only a later part of a trace is wanted. */
#ifndef PTD_PIPELINE_SEEK_H
#define PTD_PIPELINE_SEEK_H

#include "pipeline/setup.h"

/* How early the trace can matter to the events that the filter accepts. */
u64 seek_time(const struct event_setup *setup);

/* The start of a chunk of `queue` that lies before `time`, with a chunk to spare. */
int seek_queue(const struct event_setup *setup, const struct aux_queue *queue, u64 time,
	       u64 chunk_size, u64 *position);

#endif
