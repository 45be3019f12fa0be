// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/time_span.h"

#include "event/off_cpu.h"
#include "pipeline/aux_decoders.h"
#include "session/loop.h"

static void extend(struct time_range *span, u64 time)
{
	if (!time_is_real(time))
		return;
	span->first = MIN(span->first, time);
	span->last = MAX(span->last, time);
}

struct span_search {
	const struct aux_config *trace;
	struct time_range records;
	struct time_range buffers;
};

static int note_record(void *ctx, const struct ptd_record *record)
{
	extend(&((struct span_search *)ctx)->records, record_time(record));
	return 0;
}

static int note_buffer(void *ctx, const struct ptd_record *record)
{
	struct span_search *search = ctx;

	if (search->trace->timed)
		extend(&search->buffers,
		       time_from_tsc(search->trace, record_get(record, auxtrace, reference)));
	return 0;
}

static int search_span(struct recording *recording, const struct aux_config *trace,
		       struct time_range *span, struct error *err)
{
	static const struct ptd_tool of_samples = { .sample = note_record };
	static const struct ptd_tool of_trace = { .auxtrace = note_buffer, .other = note_record };
	struct span_search search = { trace, *span, *span };
	int result = tool_run(recording, trace ? &of_trace : &of_samples, &search, err);

	/* Per-thread records may have no times, while the trace does. */
	*span = search.records.first <= search.records.last ? search.records : search.buffers;
	return result;
}

int time_span_resolve(struct filter *filter, struct recording *recording, struct error *err)
{
	struct time_range span = { .first = UINT64_MAX };
	struct aux_config trace;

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

	const struct aux_decoder *decoder = aux_decoder_of(recording);
	struct span feature = recording->features[FEATURE_SAMPLE_TIME];
	struct cursor in = cursor_over(feature.data, decoder ? 0 : feature.size, recording->swap);

	if (decoder)
		decoder->read_config(&trace, recording);

	u64 first = cursor_u64(&in), last = cursor_u64(&in);

	if (time_is_real(last)) {
		extend(&span, first);
		extend(&span, last);
	}
	if (span.first > span.last)
		result = search_span(recording, decoder ? &trace : NULL, &span, err);
	if (result)
		return result;
	if (span.first > span.last || (decoder && !trace.timed))
		return error_fail(err, PTD_E_ARGUMENT,
				  "%s has no times, so it cannot be divided by time",
				  recording->name);
	filter_set_span(filter, span.first, span.last);
	return 0;
}
