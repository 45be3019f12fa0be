// SPDX-License-Identifier: GPL-2.0-only
#include "dump/summary.h"

#include "data/sample.h"
#include "dump/packet_run.h"
#include "event/off_cpu.h"

struct survey {
	struct summary *summary;
	struct reader reader;
	const struct simd *simd;
	struct buf scratch;
};

static void count_lost_samples(struct tally *tally, const struct ptd_record *record)
{
	u64 lost = record_get(record, lost_samples, lost);

	if (record->misc & MISC_LOST_SAMPLES_BPF)
		tally->dropped_by_user += lost;
	else if (record_time(record))
		tally->lost_in_pmu += lost;
	else
		tally->lost_at_end += lost;
}

static void count_in(struct tally *tally, const struct ptd_record *record)
{
	if (record->type == PTD_RECORD_SAMPLE)
		tally->samples++;
	else if (record->type == PTD_RECORD_THROTTLE)
		tally->throttles++;
	else if (record->type == PTD_RECORD_LOST)
		tally->lost_in_ring += record_get(record, lost, lost);
	else if (record->type == PTD_RECORD_LOST_SAMPLES)
		count_lost_samples(tally, record);
}

static int count_overflows(void *ctx, const struct packet_run *run)
{
	static const u8 overflow[] = { 0x02, 0xf3 };
	const u8 *at = run->bytes.data, *end = at + run->bytes.size;
	unsigned int item_size = run->item_size;
	struct trace_tally *trace = ctx;

	if (!memmem(at, run->bytes.size, overflow, sizeof(overflow)))
		return 0;
	while (at < end) {
		struct packet packet = packet_at(at, end, &item_size);

		trace->overflows += packet.type == PACKET_OVF;
		at += packet.size;
	}
	return 0;
}

static int count_buffer(struct survey *survey, const struct ptd_record *record)
{
	struct summary *summary = survey->summary;

	summary->trace.buffers++;
	summary->trace.bytes += record->trailer_size;
	if (!summary->is_intel_pt)
		return 0;
	return read_packet_runs(&survey->reader, survey->simd, &survey->scratch, count_overflows,
				&summary->trace);
}

static int count_aux_sample(struct survey *survey, const struct ptd_record *record)
{
	struct summary *summary = survey->summary;
	struct sample sample;

	if (!sample_parse(record, &sample) || !sample.aux.size)
		return 0;
	summary->trace.buffers++;
	summary->trace.bytes += sample.aux.size;
	if (!summary->is_intel_pt)
		return 0;

	struct packet_run run = packet_run_copy(&survey->scratch, sample.aux);

	return run.bytes.size ? count_overflows(&summary->trace, &run)
			      : error_nomem(survey->reader.err);
}

static void count_aux(struct trace_tally *trace, const struct ptd_record *record)
{
	u64 flags = record_get(record, aux, flags);

	if (!(flags & PERF_AUX_FLAG_OVERWRITE))
		trace->announced_bytes += record_get(record, aux, aux_size);
	trace->truncations += !!(flags & PERF_AUX_FLAG_TRUNCATED);
	trace->gaps += !!(flags & (PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION));
}

/* A pipe adds events as it goes. */
static int add_new_events(struct survey *survey)
{
	struct summary *summary = survey->summary;

	while (summary->by_event.count < summary->recording->attrs.count)
		if (!vec_push(&summary->by_event, (struct tally){ 0 }))
			return error_nomem(survey->reader.err);
	return 0;
}

static void note_time(struct summary *summary, u64 time)
{
	if (!time_is_real(time))
		return;
	summary->first_time = summary->first_time ? MIN(summary->first_time, time) : time;
	summary->last_time = MAX(summary->last_time, time);
}

static int count_record(struct survey *survey, const struct ptd_record *record)
{
	struct summary *summary = survey->summary;

	summary->records++;
	summary->by_type[record_layout(record->type) ? record->type : SUMMARY_UNKNOWN_TYPE]++;
	if (record->malformed)
		return 0;
	note_time(summary, record_time(record));
	count_in(&summary->total, record);
	if (record->attr && !record->unknown_event)
		count_in(&summary->by_event.items[record->attr->index], record);

	switch (record->type) {
	case PTD_RECORD_SAMPLE:
		if (record->attr && attr_samples(record->attr, PERF_SAMPLE_AUX))
			return count_aux_sample(survey, record);
		return 0;
	case PTD_RECORD_AUX:
		count_aux(&summary->trace, record);
		return 0;
	case PTD_RECORD_AUXTRACE:
		return count_buffer(survey, record);
	case PTD_RECORD_AUXTRACE_INFO:
		summary->is_intel_pt = trace_type(summary->recording) == AUXTRACE_TYPE_INTEL_PT;
		return 0;
	case PTD_RECORD_ATTR:
		return add_new_events(survey);
	default:
		return 0;
	}
}

int summary_read(struct summary *summary, struct recording *recording, struct error *err)
{
	struct survey survey = { .summary = summary, .simd = simd_select() };
	struct ptd_record record;

	*summary = (struct summary){ .recording = recording };

	int result = reader_open(&survey.reader, recording, err);

	if (!result)
		result = add_new_events(&survey);
	while (!result && (result = reader_next(&survey.reader, &record)) > 0)
		result = count_record(&survey, &record);
	reader_close(&survey.reader);
	buf_free(&survey.scratch);
	intel_pt_config_read(&summary->pt, recording);
	return result;
}

void summary_free(struct summary *summary)
{
	vec_free(&summary->by_event);
}

bool summary_has_loss(const struct summary *summary)
{
	const struct trace_tally *trace = &summary->trace;

	return tally_lost_samples(&summary->total) || summary->total.throttles ||
	       trace->truncations || trace->gaps || trace->overflows ||
	       summary_missing_trace(summary);
}

bool summary_has_trace(const struct summary *summary)
{
	return summary->trace.buffers || summary->recording->auxtrace_info.data;
}

const char *summary_container(const struct summary *summary)
{
	static const char *const names[] = { [CONTAINER_FILE] = "file",
					     [CONTAINER_PIPE] = "pipe",
					     [CONTAINER_DIR] = "dir",
					     [CONTAINER_RAW] = "raw" };

	return names[summary->recording->container];
}

const char *summary_trace_format(const struct summary *summary)
{
	return summary->is_intel_pt ? "intel_pt" : "unknown";
}

void summary_trace_settings(const struct summary *summary, struct field_list *fields)
{
	const struct intel_pt_config *pt = &summary->pt;
	const char *mode = pt->aux.in_samples ? "samples" : pt->aux.snapshot ? "snapshot" : "full";

	field_list_clear(fields);
	field_list_add(fields, field_bytes("mode", PTD_FIELD_STRING, mode, strlen(mode)));
	field_list_add(fields, field_flag("per_cpu", pt->aux.per_cpu));
	field_list_add(fields, field_flag("timed", pt->aux.timed));
	if (pt->aux.filter.size)
		field_list_add(fields, field_bytes("filter", PTD_FIELD_STRING, pt->aux.filter.data,
						   pt->aux.filter.size));
	if (!pt->aux.event)
		return;
	field_list_add(fields, field_flag("branch", pt->aux.branches));
	field_list_add(fields, field_flag("noretcomp", !pt->return_compression));
	field_list_add(fields, field_flag("ptw", pt->aux.ptwrite));
	field_list_add(fields, field_flag("fup_on_ptw", pt->aux.fup_on_ptw));
	field_list_add(fields, field_flag("tsc", pt->aux.tsc));
	field_list_add(fields, field_flag("cyc", pt->cyc));
	field_list_add(fields, field_flag("mtc", pt->mtc));
	if (pt->mtc)
		field_list_add(fields,
			       field_number("mtc_period", PTD_FIELD_UNSIGNED, pt->mtc_shift));
}

struct ptd_field summary_feature(const struct summary *summary, enum feature feature,
				 struct field_list *scratch)
{
	if (!recording_feature_fields(summary->recording, feature, scratch) ||
	    !scratch->fields.count)
		return field_null(NULL);
	return scratch->fields.items[0];
}
