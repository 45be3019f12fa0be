// SPDX-License-Identifier: GPL-2.0-only
#include "events/time_span.h"

#include "data/reader.h"
#include "intel-pt/config.h"
#include "session/loop.h"

static void extend(struct time_range *span, u64 time)
{
	if (!time || time == UINT64_MAX)
		return;
	span->first = MIN(span->first, time);
	span->last = MAX(span->last, time);
}

static int scan(struct recording *recording, const struct trace_config *trace,
		struct time_range *span, struct error *err)
{
	struct time_range buffers = *span;
	struct ptd_record record;
	struct reader reader;
	int result = reader_open(&reader, recording, err);

	while (result >= 0 && (result = reader_next(&reader, &record)) > 0) {
		if (trace || record.type == PTD_RECORD_SAMPLE)
			extend(span, record_time(&record));
		if (trace && trace->timed && record.type == PTD_RECORD_AUXTRACE &&
		    !record.malformed)
			extend(&buffers,
			       time_from_tsc(trace, record_get(&record, auxtrace, reference)));
	}
	reader_close(&reader);
	/* Per-thread records may have no times, while the trace does. */
	if (span->first > span->last)
		*span = buffers;
	return result;
}

int time_span_resolve(struct filter *filter, struct recording *recording, struct error *err)
{
	struct time_range span = { .first = UINT64_MAX };
	struct trace_config trace;

	if (!filter_needs_span(filter))
		return 0;
	if (filter->slices && recording_is_streamed(recording))
		return error_fail(err, PTD_E_ARGUMENT,
				  "--slice needs a stored recording, and %s is a stream",
				  recording->name);

	int result = recording_spool(recording, err);

	if (!result)
		result = recording_read_prelude(recording, err);
	if (result)
		return result;

	bool has_trace = trace_config_read(&trace, recording);
	struct span feature = recording->features[FEATURE_SAMPLE_TIME];
	struct cursor in = cursor_over(feature.data, has_trace ? 0 : feature.size, recording->swap);

	extend(&span, cursor_u64(&in));
	extend(&span, cursor_u64(&in));
	if (span.first > span.last)
		result = scan(recording, has_trace ? &trace : NULL, &span, err);
	if (result)
		return result;
	if (span.first > span.last || (has_trace && !trace.timed))
		return error_fail(err, PTD_E_ARGUMENT,
				  "%s has no times, so it cannot be divided by time",
				  recording->name);
	filter_set_span(filter, span.first, span.last);
	return 0;
}
