// SPDX-License-Identifier: GPL-2.0-only
#include "inject/synthesis.h"

#include "data/ptwrite_sample.h"
#include "data/sample_encode.h"
#include "inject/cut.h"
#include "inject/synth_events.h"
#include "session/order.h"

/* perf holds two rounds in memory. */
#define RECORDS_PER_ROUND 4096

#define AUXTRACE_ERROR_ITRACE 1
#define AUXTRACE_ERROR_WITH_TIME 1

struct synthesis {
	struct event_setup *setup;
	struct copier *copier;
	bool strips;
	struct cut cut;
	struct synth_events events;
	struct buf record; /* the one being made */

	struct order order;
	struct ptd_record next; /* of the recording, if `has_next` */
	bool has_next;
	bool at_end;
};

/* AUX data is the last part of a sample, so it can be cut off. */
static int copy_without_trace(struct synthesis *s, const struct ptd_record *record)
{
	struct sample sample;

	if (!record->attr || !attr_samples(record->attr, PERF_SAMPLE_AUX) ||
	    !sample_parse(record, &sample) || !sample.aux.size)
		return cut_record(&s->cut, record);

	const struct encoder e = { &s->record, record->swap };
	struct ptd_record rest = *record;

	s->record.size = 0;
	buf_append(&s->record, record->bytes,
		   (size_t)(sample.aux.data - record->bytes) - sizeof(u64));
	encode_u64(&e, 0);
	encode_record_end(&e, 0, record->type, record->misc);
	if (s->record.failed)
		return error_nomem(s->setup->err);
	rest.bytes = (const u8 *)s->record.data;
	rest.size = rest.body_end = (u16)s->record.size;
	return cut_record(&s->cut, &rest);
}

static int copy_record(struct synthesis *s, const struct ptd_record *record)
{
	switch (record->type) {
	case PTD_RECORD_AUX:
	case PTD_RECORD_ITRACE_START:
	case PTD_RECORD_AUX_OUTPUT_HW_ID:
	case PTD_RECORD_AUXTRACE_INFO:
	case PTD_RECORD_AUXTRACE:
	case PTD_RECORD_FINISHED_ROUND:
		return 0;
	case PTD_RECORD_SWITCH:
	case PTD_RECORD_SWITCH_CPU_WIDE:
		return s->strips ? 0 : cut_record(&s->cut, record);
	case PTD_RECORD_SAMPLE:
		return s->strips || record->malformed ? 0 : copy_without_trace(s, record);
	default:
		return cut_record(&s->cut, record);
	}
}

/* What is written is in time order, so a round can end anywhere. */
static int end_long_round(struct synthesis *s)
{
	if (s->copier->writer.record_count - s->cut.last_round < RECORDS_PER_ROUND)
		return 0;
	return cut_end_round(&s->cut);
}

static int read_next(struct synthesis *s)
{
	int result = s->setup->trace->records_timed ? order_next(&s->order, &s->next)
						    : reader_next(&s->order.reader, &s->next);

	s->has_next = result > 0;
	s->at_end = !result;
	return MIN(result, 0);
}

/* Copies the recording's records up to a stamp. */
static int copy_through(struct synthesis *s, u64 stamp)
{
	int result = 0;

	while (!result && !s->at_end) {
		if (!s->has_next) {
			result = read_next(s);
			continue;
		}

		u64 next = aux_stamp(s->setup->trace, &s->next, s->order.reader.count);

		if (next > stamp && next != UINT64_MAX)
			break;
		s->has_next = false;
		result = copy_record(s, &s->next);
		if (!result)
			result = end_long_round(s);
	}
	return result;
}

static struct encoder start_record(struct synthesis *s)
{
	s->record.size = 0;
	return (struct encoder){ &s->record, s->copier->writer.header.swap };
}

static int write_record(struct synthesis *s)
{
	if (s->record.failed)
		return error_nomem(s->setup->err);

	int result = copier_made_record(s->copier, buf_span(&s->record));

	return result ? result : end_long_round(s);
}

/* Readers look for the id of every sample where the first event has it. */
static bool is_identifiable(const struct recording *recording, const struct event_attr *attr)
{
	const struct event_attr *first = recording->attrs.items[0];

	return attr == first || (attr->sample.id && attr->sample.id == first->sample.id);
}

static int write_sample(struct synthesis *s, const struct event_attr *attr,
			const struct sample *sample, u16 misc)
{
	const struct encoder e = start_record(s);

	if (!is_identifiable(s->setup->recording, attr))
		return error_fail(
			s->setup->err, PTD_E_FORMAT,
			"%s: its events do not keep their ids in one place, so samples cannot be added to them",
			s->setup->recording->name);
	if (!sample_encode(&e, attr, sample, misc))
		return error_fail(s->setup->err, PTD_E_LIMIT, "a sample is too large for a record");
	description_note_sample(&s->copier->description, sample->time);
	return write_record(s);
}

/* `sample` has what is particular to the kind of event. */
static int write_made_sample(struct synthesis *s, const struct synth_event *made,
			     const struct ptd_event *event, struct sample *sample)
{
	sample->id = sample->stream_id = made->id;
	sample->pid = event->pid;
	sample->tid = event->tid;
	sample->cpu = event->cpu;
	sample->time = event->time;
	sample->period = MAX(sample->period, 1);
	return write_sample(s, &made->attr, sample,
			    (sample->ip ? sample->ip : sample->addr) >> 63 ? PERF_RECORD_MISC_KERNEL
									   : PERF_RECORD_MISC_USER);
}

static int write_pebs(struct synthesis *s, const struct ptd_event *event)
{
	struct sample sample = *event->sample.values;
	const struct event_attr *attr = event->sample.type ? event->sample.type->attr : NULL;

	/* If damage took an event's ids, a sample has no way to name it. */
	if (attr && attr->ids.count) {
		if (!sample.id)
			sample.id = sample.stream_id = attr->ids.items[0];
		return write_sample(s, attr, &sample, event->sample.misc);
	}

	const struct synth_event *made;
	int result = synth_event_of_kind(&s->events, SYNTH_KIND_UNATTRIBUTED_PEBS, &made);

	return result ? result : write_made_sample(s, made, event, &sample);
}

static int write_branch(struct synthesis *s, const struct ptd_event *event)
{
	struct sample sample = { .ip = event->branch.from, .addr = event->branch.to };
	const struct synth_event *made;
	int result = synth_event_of_kind(&s->events, SYNTH_KIND_BRANCHES, &made);

	return result ? result : write_made_sample(s, made, event, &sample);
}

static int write_instruction(struct synthesis *s, const struct ptd_event *event)
{
	struct sample sample = *event->sample.values;
	const struct synth_event *made;
	int result = synth_event_of_flow(&s->events, &event->sample, &made);

	return result ? result : write_made_sample(s, made, event, &sample);
}

static int write_hit(struct synthesis *s, const struct ptd_event *event)
{
	const struct hit_word *header = &event->probe.hit->words[0];
	const struct synth_event *made;
	int result = synth_event_of_hit(&s->events, &event->probe, &made);

	if (result)
		return result;

	u8 payload[PROBE_PAYLOAD_MAX];
	bool swap =
		description_payloads_are_big_endian(&s->copier->description) != HOST_IS_BIG_ENDIAN;
	struct sample sample = { .ip = header->ip,
				 .raw = { payload,
					  synth_event_payload(made, event, swap, payload) } };

	return write_made_sample(s, made, event, &sample);
}

static int write_ptwrite(struct synthesis *s, const struct ptd_event *event)
{
	const struct hit_word *word = &event->ptwrite.word;
	const struct synth_event *made;
	u8 raw[PTWRITE_RAW_SIZE];
	struct sample sample = { .ip = word->ip, .raw = { raw, sizeof(raw) } };
	int result = synth_event_of_kind(&s->events, SYNTH_KIND_PTWRITE, &made);

	ptwrite_raw_encode(raw, (struct ptwrite_raw){ word->has_ip, word->payload },
			   s->copier->writer.header.swap);
	return result ? result : write_made_sample(s, made, event, &sample);
}

static int write_error(struct synthesis *s, const struct ptd_event *event, enum trace_error code,
		       u64 ip)
{
	const struct encoder e = start_record(s);
	const char *text = trace_error_text(code);
	size_t start = encode_record_start(&e);
	u8 body[sizeof(struct wire_auxtrace_error)];

	wire_store(body, e.swap, auxtrace_error, type, AUXTRACE_ERROR_ITRACE);
	wire_store(body, e.swap, auxtrace_error, code, code);
	wire_store(body, e.swap, auxtrace_error, cpu, (u32)event->cpu);
	wire_store(body, e.swap, auxtrace_error, pid, (u32)event->pid);
	wire_store(body, e.swap, auxtrace_error, tid, (u32)event->tid);
	wire_store(body, e.swap, auxtrace_error, fmt, AUXTRACE_ERROR_WITH_TIME);
	wire_store(body, e.swap, auxtrace_error, ip, ip);
	buf_append(e.out, body, sizeof(body));
	encode_u64(&e, event->time);
	buf_append(e.out, text, strlen(text) + 1);
	encode_padding(&e, start);
	encode_record_end(&e, start, PTD_RECORD_AUXTRACE_ERROR, 0);
	return write_record(s);
}

static int write_event(struct synthesis *s, const struct ptd_event *event)
{
	switch (event->kind) {
	case PTD_EVENT_PEBS:
		return write_pebs(s, event);
	case PTD_EVENT_BRANCH:
		return write_branch(s, event);
	case PTD_EVENT_INSTRUCTION:
		return write_instruction(s, event);
	case PTD_EVENT_PROBE:
		return write_hit(s, event);
	case PTD_EVENT_PTWRITE:
		return write_ptwrite(s, event);
	case PTD_EVENT_ERROR:
		return write_error(s, event, event->error.code, event->error.ip);
	case PTD_EVENT_LOST:
		if (event->lost.gap == GAP_NONE)
			return 0;
		return write_error(s, event,
				   event->lost.gap == GAP_OVERFLOW ? TRACE_ERROR_OVERFLOW
								   : TRACE_ERROR_LOST,
				   event->lost.ip);
	default:
		return 0;
	}
}

/* perf takes a sample with no time at once, so what came before it must be pushed through. */
static int settle_records(struct synthesis *s)
{
	int result = writer_end_round(&s->copier->writer);

	return result ? result : writer_end_round(&s->copier->writer);
}

static int take_event(void *ctx, const struct ptd_event *event, struct buf *out UNUSED)
{
	struct synthesis *s = ctx;
	u64 written = s->copier->writer.record_count;

	/* Lost samples are among the recording's own records. */
	if (event->kind == PTD_EVENT_LOST && event->lost.record)
		return 0;

	int result = copy_through(s, event->stamp);

	if (!result && !event->timed && s->setup->trace->records_timed &&
	    written != s->copier->writer.record_count)
		result = settle_records(s);
	return result ? result : write_event(s, event);
}

static int declare_hit(void *events, const struct ptd_event *event, struct buf *out UNUSED)
{
	const struct synth_event *made;

	return event->kind == PTD_EVENT_PROBE ? synth_event_of_hit(events, &event->probe, &made)
					      : 0;
}

/* perf takes a pipe's formats only once, so hits with no definition must be found beforehand. */
static int declare_every_hit(struct synthesis *s)
{
	struct event_request request = *s->setup->request;
	const struct event_sink sink = { .ctx = &s->events, .event = declare_hit };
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
	const struct synth_event *made;
	int result = setup->itrace.branches
			     ? synth_event_of_kind(&s->events, SYNTH_KIND_BRANCHES, &made)
			     : 0;

	if (result || !setup->itrace.ptwrite || !setup->trace->config.ptwrite)
		return result;
	if (catalog->ptwrite_wanted)
		result = synth_event_of_kind(&s->events, SYNTH_KIND_PTWRITE, &made);
	vec_for_each(probe, &catalog->probes.probes)
		if (!result && setup->trace && setup->itrace.hits && (*probe)->arg_count &&
		    (*probe)->id <= UINT16_MAX && catalog_wants_probe(catalog, *probe))
			result = synth_event_of_probe(&s->events, *probe, &made);
	if (!result && setup->trace && setup->itrace.hits && s->copier->writer.is_pipe)
		result = declare_every_hit(s);
	return result;
}

int synthesis_run(struct event_setup *setup, struct copier *copier, bool strips)
{
	struct synthesis s = {
		.setup = setup,
		.copier = copier,
		.strips = strips,
		.events = { .description = &copier->description, .trace = setup->trace },
	};
	const struct event_sink sink = { .ctx = &s, .event = take_event };
	int result = order_open(&s.order, setup->recording, setup->err);

	if (!result)
		result = cut_open(&s.cut, setup, copier, false);
	if (!result)
		result = declare_events(&s);
	if (!result)
		result = copier_start(copier);
	if (!result)
		result = pipeline_run(setup, &sink);
	if (!result)
		result = copy_through(&s, UINT64_MAX);
	order_close(&s.order);
	cut_close(&s.cut);
	synth_events_free(&s.events);
	buf_free(&s.record);
	return result;
}
