// SPDX-License-Identifier: GPL-2.0-only
#include "inject/synth_records.h"

#include "data/ptwrite_sample.h"
#include "data/sample_encode.h"

#define AUXTRACE_ERROR_ITRACE 1
#define AUXTRACE_ERROR_WITH_TIME 1

/* A probe's payload starts with the common fields of a tracepoint, and an address. */
#define PROBE_PAYLOAD_START 16

/* A worker's state. */
struct synth_encoder {
	const struct synth_encoding *encoding;
	struct synth_finder finder;
	struct buf *out;
	VEC(struct synth_mark) marks;
	struct synth_batch batch;
};

static int add_mark(struct synth_encoder *s, const struct ptd_event *event,
		    struct synth_event *undeclared)
{
	const struct synth_mark mark = {
		MAX(event->stamp, s->marks.count ? vec_last(&s->marks)->stamp : 0),
		s->out->size,
		event->timed,
		undeclared,
	};

	s->batch.has_undeclared |= undeclared != NULL;
	return vec_push(&s->marks, mark) ? 0 : PTD_E_NOMEM;
}

static int encode_sample(struct synth_encoder *s, const struct event_attr *attr,
			 const struct sample *sample, u16 misc)
{
	const struct event_attr *first = s->finder.events->description->recording->attrs.items[0];
	const struct encoder e = { s->out, s->encoding->swap };

	/* Readers look for the id of every sample where the first event has it. */
	if (attr != first && attr->sample.id != first->sample.id)
		return SYNTH_SCATTERED_IDS;
	widen_sample_times(&s->batch.first_time, &s->batch.last_time, sample->time);
	return sample_encode(&e, attr, sample, misc) ? 0 : SYNTH_TOO_LARGE;
}

/* `sample` has what is particular to the kind of event, and the id if `made` had one by then. */
static int encode_made_sample(struct synth_encoder *s, struct synth_event *made,
			      const struct ptd_event *event, struct sample *sample)
{
	bool in_kernel = (sample->ip ? sample->ip : sample->addr) >> 63;

	sample->stream_id = sample->id;
	sample->pid = event->pid;
	sample->tid = event->tid;
	sample->cpu = event->cpu;
	sample->time = event->time;
	sample->period = MAX(sample->period, 1);

	int result = encode_sample(s, &made->attr, sample,
				   in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);

	return result ? result : add_mark(s, event, sample->id ? NULL : made);
}

static int encode_as(struct synth_encoder *s, struct synth_event *made,
		     const struct ptd_event *event, struct sample *sample)
{
	if (!made)
		return PTD_E_NOMEM;
	sample->id = made->id;
	return encode_made_sample(s, made, event, sample);
}

int synth_record_complete(const struct synth_encoding *encoding, struct synth_event *event,
			  u8 *record)
{
	const struct event_attr *attr = &event->attr;
	int result = synth_event_declare(encoding->events, event);

	if (result)
		return result;
	store_u64(record + attr->sample.id, event->id, encoding->swap);
	if (attr->sample.stream_id)
		store_u64(record + attr->sample.stream_id, event->id, encoding->swap);
	if (attr->wire.type == PERF_TYPE_TRACEPOINT)
		store_u16(record + attr->sample_size_min + sizeof(u32), event->tracepoint,
			  encoding->swaps_payloads);
	return 0;
}

static int encode_pebs(struct synth_encoder *s, const struct ptd_event *event)
{
	struct sample sample = *event->sample.values;
	const struct event_attr *attr = event->sample.type ? event->sample.type->attr : NULL;

	/* If damage took an event's ids, a sample has no way to name it. */
	if (!attr || !attr->ids.count)
		return encode_as(s, synth_event_of_kind(&s->finder, SYNTH_KIND_UNATTRIBUTED_PEBS),
				 event, &sample);
	if (attr->index && !attr->sample.id)
		return SYNTH_SCATTERED_IDS;
	if (!sample.id)
		sample.id = sample.stream_id = attr->ids.items[0];

	int result = encode_sample(s, attr, &sample, event->sample.misc);

	return result ? result : add_mark(s, event, NULL);
}

static int encode_branch(struct synth_encoder *s, const struct ptd_event *event)
{
	struct sample sample;

	clear_bytes(&sample, sizeof(sample));
	sample.ip = event->branch.from;
	sample.addr = event->branch.to;
	return encode_as(s, synth_event_of_kind(&s->finder, SYNTH_KIND_BRANCHES), event, &sample);
}

static int encode_instruction(struct synth_encoder *s, const struct ptd_event *event)
{
	struct sample sample = *event->sample.values;

	return encode_as(s, synth_event_of_flow(&s->finder, &event->sample), event, &sample);
}

static int encode_hit(struct synth_encoder *s, const struct ptd_event *event)
{
	struct synth_event *made = synth_event_of_hit(&s->finder, &event->probe);

	if (!made)
		return PTD_E_NOMEM;

	bool swap = s->encoding->swaps_payloads;
	u8 payload[PROBE_PAYLOAD_START + PTW_ARGS_MAX * sizeof(u64)];
	struct sample sample = { .id = made->id,
				 .ip = event->probe.hit->words[0].ip,
				 .raw = { payload, PROBE_PAYLOAD_START } };

	store_u16(payload, sample.id ? made->tracepoint : 0, swap);
	store_u16(payload + 2, 0, swap); /* the flags and the preemption count */
	store_u32(payload + 4, (u32)event->tid, swap);
	store_u64(payload + 8, sample.ip, swap);
	for (unsigned int i = 0; i < made->format.arg_count; i++) {
		const struct ptw_arg *arg = &made->format.args[i];

		/* A string is its character and then a NUL, in either byte order. */
		store_uint(payload + sample.raw.size, arg->bits / 8U,
			   probe_argument(&event->probe, i).value,
			   arg->type == PTD_FIELD_STRING ? HOST_IS_BIG_ENDIAN : swap);
		sample.raw.size += arg->bits / 8U;
	}
	return encode_made_sample(s, made, event, &sample);
}

static int encode_ptwrite(struct synth_encoder *s, const struct ptd_event *event)
{
	const struct hit_word *word = &event->ptwrite.word;
	u8 raw[PTWRITE_RAW_SIZE];
	struct sample sample = { .ip = word->ip, .raw = { raw, sizeof(raw) } };

	ptwrite_raw_encode(raw, (struct ptwrite_raw){ word->has_ip, word->payload },
			   s->encoding->swap);
	return encode_as(s, synth_event_of_kind(&s->finder, SYNTH_KIND_PTWRITE), event, &sample);
}

static int encode_error(struct synth_encoder *s, const struct ptd_event *event,
			enum trace_error code, u64 ip)
{
	const struct encoder e = { s->out, s->encoding->swap };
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
	return add_mark(s, event, NULL);
}

static int encode_event(void *worker, const struct ptd_event *event, struct buf *out)
{
	struct synth_encoder *s = worker;

	s->out = out;
	switch (event->kind) {
	case PTD_EVENT_PEBS:
		return encode_pebs(s, event);
	case PTD_EVENT_BRANCH:
		return encode_branch(s, event);
	case PTD_EVENT_INSTRUCTION:
		return encode_instruction(s, event);
	case PTD_EVENT_PROBE:
		return encode_hit(s, event);
	case PTD_EVENT_PTWRITE:
		return encode_ptwrite(s, event);
	case PTD_EVENT_ERROR:
		return encode_error(s, event, event->error.code, event->error.ip);
	case PTD_EVENT_LOST: /* lost samples are among the recording's own records */
		if (event->lost.record || event->lost.gap == GAP_NONE)
			return 0;
		return encode_error(s, event,
				    event->lost.gap == GAP_OVERFLOW ? TRACE_ERROR_OVERFLOW
								    : TRACE_ERROR_LOST,
				    event->lost.ip);
	default:
		return 0;
	}
}

static int end_batch(void *worker, struct buf *out)
{
	struct synth_encoder *s = worker;

	s->batch.count = s->marks.count;
	buf_append(out, s->marks.items, s->marks.count * sizeof(*s->marks.items));
	buf_append(out, &s->batch, sizeof(s->batch));
	s->marks.count = 0;
	s->batch = (struct synth_batch){ 0 };
	return 0;
}

static int open_encoder(void *ctx, void **worker)
{
	struct synth_encoder *s = *worker = calloc(1, sizeof(*s));

	if (!s)
		return PTD_E_NOMEM;
	s->encoding = ctx;
	s->finder.events = s->encoding->events;
	return 0;
}

static int close_encoder(void *ctx UNUSED, void *worker)
{
	struct synth_encoder *s = worker;

	idmap_free(&s->finder.found);
	vec_free(&s->marks);
	free(s);
	return 0;
}

struct event_sink synth_records_sink(struct synth_encoding *encoding)
{
	return (struct event_sink){ .ctx = encoding,
				    .parallel = true,
				    .worker_open = open_encoder,
				    .event = encode_event,
				    .end_batch = end_batch,
				    .worker_close = close_encoder };
}
