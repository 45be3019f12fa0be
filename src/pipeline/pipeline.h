/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs a sink over the events of a recording.
 *
 * Sources fill buffers: record_source.c from records, and the workers from chunks of a trace.
 * merge.c cuts the buffers of all sources into batches by time, and batch.c, on the workers again,
 * sorts each batch and hands its events to the sink. Where the cuts fall depends on the recording
 * alone, so the result does not depend on the number of workers.
 */
#ifndef PTD_PIPELINE_PIPELINE_H
#define PTD_PIPELINE_PIPELINE_H

#include "pipeline/setup.h"

/* Once for each setup. Returns 0, a failure, or what the sink ended the run with. */
int pipeline_run(struct event_setup *setup, const struct event_sink *sink);

#endif
