// SPDX-License-Identifier: GPL-2.0-only
#include "inject/synthesis.h"

#include "inject/synth_records.h"
#include "session/loop.h"

/* perf holds two rounds in memory. */
#define RECORDS_PER_ROUND 4096

struct synthesis {
	struct synth_encoding encoding;
	struct synth_finder finder;
	struct event_setup *setup;
	struct cut *cut;
	struct writer *writer;
	bool strips;
	struct buf shortened; /* a sample without its trace */

	struct record_loop loop; /* over the recording's own records */
	u64 through;		 /* it stops at the first with a later stamp than this */
	u64 next_stamp;		 /* of that record; UINT64_MAX after the last */
};

static u64 records_in_round(const struct synthesis *s)
{
	return s->writer->record_count - s->cut->last_round;
}

/* What is written is in time order, so a round can end anywhere. */
static int end_long_round(struct synthesis *s)
{
	return records_in_round(s) < RECORDS_PER_ROUND ? 0 : cut_end_round(s->cut);
}

static int stop_if_later(void *ctx, const struct ptd_record *record)
{
	struct synthesis *s = ctx;

	s->next_stamp = aux_stamp(s->setup->trace, record, records_read(record));
	return s->next_stamp > s->through && s->next_stamp != UINT64_MAX ? record_put_back(record)
									 : 0;
}

static int pass(void *ctx, const struct ptd_record *record)
{
	struct synthesis *s = ctx;
	int result = tool_pass(&s->cut->tool, record);

	return result ? result : end_long_round(s);
}

static int pass_unless_stripped(void *ctx, const struct ptd_record *record)
{
	return ((struct synthesis *)ctx)->strips ? 0 : pass(ctx, record);
}

/* AUX data is the last part of a sample, so it can be cut off. */
static int pass_without_trace(void *ctx, const struct ptd_record *record)
{
	struct synthesis *s = ctx;
	struct sample sample;

	if (!record->attr || !attr_samples(record->attr, PERF_SAMPLE_AUX) ||
	    !sample_parse(record, &sample) || !sample.aux.size)
		return pass_unless_stripped(s, record);

	const struct encoder e = { &s->shortened, record->swap };
	struct ptd_record rest = *record;

	s->shortened.size = 0;
	buf_append(&s->shortened, record->bytes,
		   (size_t)(sample.aux.data - record->bytes) - sizeof(u64));
	encode_u64(&e, 0);
	encode_record_end(&e, 0, record->type, record->misc);
	if (s->shortened.failed)
		return error_nomem(s->setup->err);
	rest.bytes = (const u8 *)s->shortened.data;
	rest.size = rest.body_end = (u16)s->shortened.size;
	return pass_unless_stripped(s, &rest);
}

static const struct ptd_tool drop_trace_tool = {
	.every = stop_if_later,
	.sample = pass_without_trace,
	.context_switch = pass_unless_stripped,
	.switch_cpu_wide = pass_unless_stripped,
	.aux = tool_drop,
	.itrace_start = tool_drop,
	.aux_output_hw_id = tool_drop,
	.auxtrace_info = tool_drop,
	.auxtrace = tool_drop,
	.finished_round = tool_drop,
	.other = pass,
};

static int pass_records_through(struct synthesis *s, u64 stamp)
{
	if (stamp < s->next_stamp || s->next_stamp == UINT64_MAX)
		return 0;
	s->through = stamp;

	int result = record_loop_run(&s->loop);

	if (!result)
		s->next_stamp = UINT64_MAX;
	return MIN(result, 0);
}

static int pass_records_before(struct synthesis *s, const struct synth_mark *mark)
{
	u64 written = s->writer->record_count;
	int result = pass_records_through(s, mark->stamp);

	if (mark->is_timed || !s->setup->trace->records_timed || written == s->writer->record_count)
		return result;
	/* perf takes a sample with no time at once. Two rounds make it take the records first. */
	for (int round = 0; round < 2 && !result; round++)
		result = writer_end_round(s->writer);
	return result;
}

/* How many of these go before the recording's next record, and fit in the round. At least one. */
static size_t run_length(const struct synthesis *s, const struct synth_mark *marks, size_t count)
{
	size_t low = 1, high = count;

	if (records_in_round(s) < RECORDS_PER_ROUND)
		high = MIN(high, RECORDS_PER_ROUND - records_in_round(s));
	else
		high = 1;
	/* Runs are often short, and the marks are in another core's cache. */
	while (2 * low < high && marks[2 * low - 1].stamp < s->next_stamp)
		low *= 2;
	high = MIN(high, 2 * low);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (marks[middle].stamp < s->next_stamp)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int write_batch(void *ctx, struct buf *out)
{
	struct synthesis *s = container_of(ctx, struct synthesis, encoding);
	struct copier *copier = s->cut->copier;
	const struct synth_batch *batch = synth_batch_in(out);
	const struct synth_mark *marks = synth_marks_of(batch);
	int result = 0;

	description_note_sample(&copier->description, batch->first_time);
	description_note_sample(&copier->description, batch->last_time);
	for (size_t next = 0, count; next < batch->count && !result; next += count) {
		size_t start = next ? marks[next - 1].end : 0;
		u8 *records = (u8 *)out->data + start;

		result = pass_records_before(s, &marks[next]);
		count = batch->has_undeclared ? 1
					      : run_length(s, &marks[next], batch->count - next);
		if (!result && marks[next].undeclared)
			result = synth_record_complete(&s->encoding, marks[next].undeclared,
						       records);
		if (!result)
			result = copier_made_records(
				copier,
				(struct span){ records, marks[next + count - 1].end - start },
				count);
		if (!result)
			result = end_long_round(s);
	}
	return result;
}

static int declare(struct synthesis *s, struct synth_event *event)
{
	return synth_event_declare(s->finder.events, event);
}

static int declare_hit(void *ctx, const struct ptd_event *event, struct buf *out UNUSED)
{
	struct synthesis *s = ctx;

	return event->kind == PTD_EVENT_PROBE
		       ? declare(s, synth_event_of_hit(&s->finder, &event->probe))
		       : 0;
}

/* perf takes a pipe's formats only once, so hits with no definition must be found beforehand. */
static int declare_every_hit(struct synthesis *s)
{
	struct event_request request = *s->setup->request;
	const struct event_sink sink = { .ctx = s, .event = declare_hit };
	struct event_setup setup;

	request.itrace = "w";

	int result = event_setup_open(&setup, s->setup->recording, &request, s->setup->err);

	if (!result)
		result = pipeline_run(&setup, &sink);
	event_setup_close(&setup);
	return result;
}

/* Events that are known from the start go where every reader looks for them. */
static int declare_events(struct synthesis *s)
{
	const struct event_setup *setup = s->setup;
	const struct catalog *catalog = &setup->catalog;
	int result = setup->itrace.branches
			     ? declare(s, synth_event_of_kind(&s->finder, SYNTH_KIND_BRANCHES))
			     : 0;

	if (result || !setup->itrace.ptwrite || !setup->trace->config.ptwrite)
		return result;
	if (catalog->ptwrite_wanted)
		result = declare(s, synth_event_of_kind(&s->finder, SYNTH_KIND_PTWRITE));
	if (!setup->itrace.hits)
		return result;
	vec_for_each(probe, &catalog->probes.probes)
		if (!result && (*probe)->arg_count && (*probe)->id <= UINT16_MAX &&
		    catalog_wants_probe(catalog, *probe))
			result = declare(s, synth_event_of_probe(&s->finder, *probe));
	return result || !s->writer->is_pipe ? result : declare_every_hit(s);
}

static int write_all_records(struct synthesis *s)
{
	struct event_setup *setup = s->setup;
	struct event_sink sink = synth_records_sink(&s->encoding);

	sink.write = write_batch;

	int result = pipeline_run(setup, &sink);

	if (result == SYNTH_SCATTERED_IDS)
		return error_fail(
			setup->err, PTD_E_FORMAT,
			"%s: its events do not keep their ids in one place, so samples cannot be added to them",
			setup->recording->name);
	if (result == SYNTH_TOO_LARGE)
		return error_fail(setup->err, PTD_E_LIMIT, "a sample is too large for a record");
	return result ? result : pass_records_through(s, UINT64_MAX);
}

int synthesis_run(struct cut *cut, bool strips)
{
	struct event_setup *setup = cut->setup;
	struct copier *copier = cut->copier;
	struct synth_events events = { .description = &copier->description,
				       .trace = setup->trace,
				       .lock = PTHREAD_MUTEX_INITIALIZER };
	struct synthesis s = {
		.encoding = { &events, copier->writer.header.swap,
			      description_payloads_are_big_endian(&copier->description) !=
				      HOST_IS_BIG_ENDIAN },
		.finder.events = &events,
		.setup = setup,
		.cut = cut,
		.writer = &copier->writer,
		.strips = strips,
	};
	struct ptd_tool tool = drop_trace_tool;

	tool.order = setup->trace->records_timed ? PTD_ORDER_TIME : PTD_ORDER_FILE;

	int result = record_loop_open(&s.loop, setup->recording, &tool, &s, setup->err);

	if (!result)
		result = declare_events(&s);
	if (!result)
		result = copier_start(copier);
	if (!result)
		result = write_all_records(&s);
	record_loop_close(&s.loop);
	idmap_free(&s.finder.found);
	synth_events_free(&events);
	buf_free(&s.shortened);
	return result;
}
