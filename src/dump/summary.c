// SPDX-License-Identifier: GPL-2.0-only
#include "dump/summary.h"

#include "data/sample.h"
#include "dump/packet_run.h"
#include "event/off_cpu.h"
#include "session/loop.h"

/* The context of the tool. */
struct summary_pass {
	struct summary *summary;
	struct record_loop loop;
	struct run_cutter cutter;
	struct buf aux_sample;
};

static ALWAYS_INLINE int count_record(void *ctx, const struct ptd_record *record)
{
	struct summary *summary = ((struct summary_pass *)ctx)->summary;
	u64 time = record->malformed ? 0 : record_time(record);

	summary->records++;
	summary->by_type[record_layout(record->type) ? record->type : SUMMARY_UNKNOWN_TYPE]++;
	if (time_is_real(time)) {
		summary->first_time = summary->first_time ? MIN(summary->first_time, time) : time;
		summary->last_time = MAX(summary->last_time, time);
	}
	return 0;
}

/* Counts the record, and returns the tally of its event. */
static ALWAYS_INLINE struct event_tally *count_for_event(void *ctx, const struct ptd_record *record)
{
	struct summary *summary = ((struct summary_pass *)ctx)->summary;

	count_record(ctx, record);
	return record->attr && !record->unknown_event
		       ? &summary->by_event.items[record->attr->index]
		       : &summary->of_no_event;
}

static int count_throttle(void *ctx, const struct ptd_record *record)
{
	count_for_event(ctx, record)->throttles++;
	return 0;
}

static int count_lost(void *ctx, const struct ptd_record *record)
{
	count_for_event(ctx, record)->lost_in_ring += record_get(record, lost, lost);
	return 0;
}

static int count_lost_samples(void *ctx, const struct ptd_record *record)
{
	struct event_tally *tally = count_for_event(ctx, record);
	u64 lost = record_get(record, lost_samples, lost);

	if (record->misc & MISC_LOST_SAMPLES_BPF)
		tally->dropped_by_user += lost;
	else if (record_time(record))
		tally->lost_in_pmu += lost;
	else
		tally->lost_at_end += lost;
	return 0;
}

static int count_overflows(void *ctx, const struct packet_run *run)
{
	struct summary_pass *pass = ctx;

	pass->summary->trace.overflows +=
		pass->cutter.dumper->count_overflows(run, pass->cutter.simd);
	return 0;
}

static int count_aux_sample(struct summary_pass *pass, const struct ptd_record *record)
{
	struct sample sample;

	if (!sample_parse(record, &sample) || !sample.aux.size)
		return 0;
	pass->summary->trace.buffers++;
	pass->summary->trace.bytes += sample.aux.size;
	if (!pass->cutter.dumper)
		return 0;

	struct packet_run run = packet_run_copy(&pass->aux_sample, sample.aux);

	return run.bytes.size ? count_overflows(pass, &run) : error_nomem(pass->cutter.err);
}

static int count_sample(void *pass, const struct ptd_record *record)
{
	count_for_event(pass, record)->samples++;
	return record->attr && attr_samples(record->attr, PERF_SAMPLE_AUX)
		       ? count_aux_sample(pass, record)
		       : 0;
}

static int count_buffer(void *ctx, const struct ptd_record *record)
{
	struct trace_tally *trace = &((struct summary_pass *)ctx)->summary->trace;

	trace->buffers++;
	trace->bytes += record->trailer_size;
	return count_record(ctx, record);
}

static int count_aux(void *ctx, const struct ptd_record *record)
{
	struct trace_tally *trace = &((struct summary_pass *)ctx)->summary->trace;
	u64 flags = record_get(record, aux, flags);

	if (!(flags & PERF_AUX_FLAG_OVERWRITE))
		trace->announced_bytes += record_get(record, aux, aux_size);
	trace->truncations += !!(flags & PERF_AUX_FLAG_TRUNCATED);
	trace->gaps += !!(flags & (PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION));
	return count_record(ctx, record);
}

static int scan_piece(void *ctx, const struct ptd_record *record)
{
	return run_cutter_add(&((struct summary_pass *)ctx)->cutter, record);
}

/* Only a trace of a kind that can be scanned is read at all. */
static int learn_trace_kind(void *ctx, const struct ptd_record *record)
{
	struct summary_pass *pass = ctx;

	pass->cutter.dumper = summary_trace_kind(pass->summary)->dumper;
	pass->loop.trailing_data = pass->cutter.dumper ? scan_piece : NULL;
	return count_record(pass, record);
}

static int add_new_events(struct summary_pass *pass)
{
	struct summary *summary = pass->summary;

	while (summary->by_event.count < summary->recording->attrs.count)
		if (!vec_push(&summary->by_event, (struct event_tally){ 0 }))
			return error_nomem(pass->cutter.err);
	return 0;
}

static int count_attr(void *ctx, const struct ptd_record *record)
{
	count_record(ctx, record);
	return add_new_events(ctx);
}

static const struct ptd_tool summary_tool = {
	.sample = count_sample,
	.throttle = count_throttle,
	.lost = count_lost,
	.lost_samples = count_lost_samples,
	.aux = count_aux,
	.auxtrace = count_buffer,
	.auxtrace_info = learn_trace_kind,
	.attr = count_attr,
	.other = count_record,
};

static void add_tally(struct event_tally *total, const struct event_tally *part)
{
	total->samples += part->samples;
	total->throttles += part->throttles;
	total->lost_in_ring += part->lost_in_ring;
	total->lost_at_end += part->lost_at_end;
	total->lost_in_pmu += part->lost_in_pmu;
	total->dropped_by_user += part->dropped_by_user;
}

int summary_read(struct summary *summary, struct recording *recording, struct error *err)
{
	struct summary_pass pass = {
		.summary = summary,
		.cutter = { .simd = simd_select(),
			    .take = count_overflows,
			    .ctx = &pass,
			    .err = err },
	};

	*summary = (struct summary){ .recording = recording };

	int result = record_loop_open(&pass.loop, recording, &summary_tool, &pass, err);

	if (!result)
		result = add_new_events(&pass);
	if (!result)
		result = record_loop_run(&pass.loop);
	if (!result)
		result = run_cutter_finish(&pass.cutter);
	record_loop_close(&pass.loop);
	buf_free(&pass.cutter.bytes);
	buf_free(&pass.aux_sample);
	summary->total = summary->of_no_event;
	vec_for_each(tally, &summary->by_event)
		add_tally(&summary->total, tally);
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

bool summary_counts_samples(const struct summary *summary, size_t event)
{
	return summary->by_event.items[event].samples || !summary->trace.buffers ||
	       !(summary->recording->attrs.items[event]->wire.flags & ATTR_AUX_OUTPUT);
}

struct ptd_field summary_feature(const struct summary *summary, enum feature feature,
				 struct field_list *scratch)
{
	if (!recording_feature_fields(summary->recording, feature, scratch) ||
	    !scratch->fields.count)
		return field_null(NULL);
	return scratch->fields.items[0];
}
