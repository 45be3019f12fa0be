// SPDX-License-Identifier: GPL-2.0-only
#include "inject/synth_events.h"

#include <stdio.h>

#include "data/ptwrite_sample.h"
#include "probe/format.h"

/* Far from the kernel's ids, as in perf. */
#define FIRST_ID 1000000000

#define ATTR_SIZE_MADE 128

/* The parts of a sample that lie before its id, and those of a sample id that lie after it. */
#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

#define ATTR_FLAGS_INHERITED                                                             \
	(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_HOST | \
	 ATTR_EXCLUDE_GUEST | ATTR_SAMPLE_ID_ALL)

/* All events of a recording must have their id in the same place. Zero if there is none. */
static u64 common_sample_type(const struct aux_index *trace, const struct event_attr *model)
{
	if (attr_samples(model, PERF_SAMPLE_IDENTIFIER))
		return PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		       (trace->config.timed ? PERF_SAMPLE_TIME : 0) |
		       (trace->config.per_cpu ? PERF_SAMPLE_CPU : 0);
	if (attr_samples(model, PERF_SAMPLE_ID))
		return model->wire.sample_type & (BEFORE_ID | PERF_SAMPLE_ID | AFTER_ID);
	return 0;
}

/* Without a `name`, the event gets the one that perf would give it. */
static int add_event(struct synth_events *events, const struct wire_attr *particulars,
		     const char *name, struct synth_event **added)
{
	struct description *description = events->description;
	const struct recording *recording = description->recording;
	const struct event_attr *model = events->trace->config.event;
	u64 sample_type = model ? common_sample_type(events->trace, model) : 0;

	if (!sample_type || (!(sample_type & PERF_SAMPLE_IDENTIFIER) &&
			     particulars->sample_type & BEFORE_ID & ~sample_type))
		return error_fail(
			description->err, PTD_E_FORMAT,
			"%s: its events lack PERF_SAMPLE_IDENTIFIER, so others cannot be added to them",
			recording->name);

	struct synth_event *event = *added = arena_alloc(&events->arena, sizeof(*event));

	if (!event)
		return error_nomem(description->err);
	event->attr.wire = *particulars;
	event->attr.wire.size = ATTR_SIZE_MADE;
	event->attr.wire.sample_period = MAX(particulars->sample_period, 1);
	event->attr.wire.sample_type |= sample_type;
	event->attr.wire.read_format = model->wire.read_format;
	event->attr.wire.flags = model->wire.flags & ATTR_FLAGS_INHERITED;
	sample_layout_compile(&event->attr);

	event->id = events->last_id ? events->last_id + 1 : FIRST_ID;
	while (recording_find_id(recording, event->id))
		event->id++;
	events->last_id = event->id;

	struct buf usual = { 0 };

	if (!name)
		attr_default_name(&event->attr.wire, &usual);

	int result = description_add_event(description, &event->attr.wire, event->id,
					   name ? name : buf_string(&usual));

	buf_free(&usual);
	return result;
}

int synth_event_of_kind(struct synth_events *events, enum synth_kind kind,
			const struct synth_event **event)
{
	static const struct {
		const char *name;
		struct wire_attr attr;
	} kinds[SYNTH_KINDS] = {
		[SYNTH_KIND_BRANCHES] = { NULL,
					  { .type = PERF_TYPE_HARDWARE,
					    .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
					    .sample_type =
						    PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD } },
		[SYNTH_KIND_PTWRITE] = { "ptwrite",
					 { .type = ATTR_TYPE_SYNTH,
					   .config = SYNTH_PTWRITE,
					   .sample_type = PERF_SAMPLE_RAW } },
		[SYNTH_KIND_UNATTRIBUTED_PEBS] = { "unattributed-pebs", { .type = PERF_TYPE_RAW } },
	};
	struct synth_event *added = NULL;
	int result = 0;

	if (!events->by_kind[kind]) {
		result = add_event(events, &kinds[kind].attr, kinds[kind].name, &added);
		events->by_kind[kind] = added;
	}
	*event = events->by_kind[kind];
	return result;
}

int synth_event_of_flow(struct synth_events *events, const struct sample_event *sample,
			const struct synth_event **event)
{
	*event = idmap_get(&events->by_type, (uintptr_t)sample->type);
	if (*event)
		return 0;

	struct wire_attr attr = sample->type->attr->wire;
	struct synth_event *added;

	attr.sample_type = PERF_SAMPLE_PERIOD |
			   (sample->parts & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK));

	int result = add_event(events, &attr, sample->type->name, &added);

	if (result)
		return result;
	*event = added;
	return idmap_put(&events->by_type, (uintptr_t)sample->type, added)
		       ? 0
		       : error_nomem(events->description->err);
}

/* perf prints s8 and s16 as unsigned, and fails on %c. It prints an s32 and a string well. */
static struct ptw_arg printable(struct ptw_arg arg)
{
	if (arg.type == PTD_FIELD_SIGNED)
		arg.bits = MAX(arg.bits, 32);
	if (arg.type == PTD_FIELD_CHAR) {
		arg.type = PTD_FIELD_STRING;
		arg.bits = 16;
	}
	return arg;
}

static bool is_tracepoint_of_recording(const struct recording *recording, u64 id)
{
	vec_for_each(attr, &recording->attrs)
		if ((*attr)->wire.type == PERF_TYPE_TRACEPOINT && (*attr)->wire.config == id)
			return true;
	return false;
}

/* The kernel counts tracepoints up from 1, so spare ids are taken from the top. */
static int find_spare_tracepoint(struct synth_events *events, u32 *id)
{
	const struct description *description = events->description;

	do {
		if (events->spare_tracepoints == UINT16_MAX)
			return error_fail(description->err, PTD_E_LIMIT,
					  "there are more kinds of probe hit than tracepoint ids");
		*id = UINT16_MAX - events->spare_tracepoints++;
	} while (description->tracing && tracing_data_has(description->tracing, *id));
	return 0;
}

static int add_probe(struct synth_events *events, u64 key, const struct probe *probe,
		     const struct synth_event **event)
{
	struct description *description = events->description;
	struct probe format = *probe;
	struct synth_event *added;
	struct buf text = { 0 };
	int result = 0;

	for (unsigned int i = 0; i < probe->arg_count; i++)
		format.args[i] = printable(probe->args[i]);
	if (format.id > UINT16_MAX || is_tracepoint_of_recording(description->recording, format.id))
		result = find_spare_tracepoint(events, &format.id);
	ptw_format_print(&text, &format);
	if (!result)
		result = text.failed ? error_nomem(description->err)
				     : description_add_format(description, probe->group,
							      buf_span(&text));
	buf_free(&text);

	const struct wire_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.config = format.id,
					.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW };

	if (!result)
		result = add_event(events, &attr, probe->full_name, &added);
	if (result)
		return result;
	added->arg_count = format.arg_count;
	memcpy(added->args, format.args, sizeof(added->args));
	*event = added;
	return idmap_put(&events->by_probe, key, added) ? 0 : error_nomem(description->err);
}

int synth_event_of_probe(struct synth_events *events, const struct probe *probe,
			 const struct synth_event **event)
{
	*event = idmap_get(&events->by_probe, probe->id);
	return *event ? 0 : add_probe(events, probe->id, probe, event);
}

static int event_of_header(struct synth_events *events, u64 header,
			   const struct synth_event **event)
{
	*event = idmap_get(&events->by_probe, header);
	if (*event)
		return 0;

	const struct hit blank = { 0 };
	const struct probe_event undefined = { .hit = &blank };
	char name[32];
	struct probe probe = { .id = PROBE_NO_ID,
			       .group = "unknown",
			       .name = name + strlen("unknown:"),
			       .full_name = name,
			       .arg_count = header_arguments(header) };

	snprintf(name, sizeof(name), "unknown:probe_%u", header_id(header));
	for (unsigned int i = 0; i < probe.arg_count; i++)
		probe.args[i] = (struct ptw_arg){ probe_argument(&undefined, i).name, PTD_FIELD_HEX,
						  64, 0 };
	return add_probe(events, header, &probe, event);
}

int synth_event_of_hit(struct synth_events *events, const struct probe_event *hit,
		       const struct synth_event **event)
{
	return hit->probe ? synth_event_of_probe(events, hit->probe, event)
			  : event_of_header(events, hit->hit->words[0].payload, event);
}

size_t synth_event_payload(const struct synth_event *made, const struct ptd_event *hit, bool swap,
			   u8 payload[PROBE_PAYLOAD_MAX])
{
	size_t size = 16;

	store_u16(payload, (u16)made->attr.wire.config, swap);
	store_u16(payload + 2, 0, swap); /* the flags and the preemption count */
	store_u32(payload + 4, (u32)hit->tid, swap);
	store_u64(payload + 8, hit->probe.hit->words[0].ip, swap);
	for (unsigned int i = 0; i < made->arg_count; i++) {
		const struct ptw_arg *arg = &made->args[i];

		/* A string is its character and then a NUL, in either byte order. */
		store_uint(payload + size, arg->bits / 8U, probe_argument(&hit->probe, i).value,
			   arg->type == PTD_FIELD_STRING ? HOST_IS_BIG_ENDIAN : swap);
		size += arg->bits / 8U;
	}
	return size;
}

void synth_events_free(struct synth_events *events)
{
	idmap_free(&events->by_probe);
	idmap_free(&events->by_type);
	arena_free(&events->arena);
}
