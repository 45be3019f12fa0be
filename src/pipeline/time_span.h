/* SPDX-License-Identifier: GPL-2.0-only */
/* The range of time that a recording covers, which percentages and slices divide. */
#ifndef PTD_PIPELINE_TIME_SPAN_H
#define PTD_PIPELINE_TIME_SPAN_H

#include "data/recording.h"
#include "event/filter.h"

/*
 * Gives the filter its span, if it needs one: from the first sample to the last, as in perf, or
 * with a trace from the first record to the last. A stream is spooled for this; with a slice, it
 * is refused. Fails with PTD_E_ARGUMENT if the recording has no times.
 */
int time_span_resolve(struct filter *filter, struct recording *recording, struct error *err);

#endif
