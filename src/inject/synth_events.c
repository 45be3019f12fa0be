// SPDX-License-Identifier: GPL-2.0-only
#include "inject/synth_events.h"

#include <stdio.h>

#include "data/ptwrite_sample.h"
#include "probe/format.h"

/* Far from the kernel's ids, as in perf. */
#define FIRST_ID 1000000000

#define ATTR_SIZE_MADE 128

/* An event's key is an enum synth_kind, the address of its type, a hit's header word, or this. */
#define PROBE_KEY(id) ((u64)(id) << 3 | 4)

/* The parts of a sample that lie before its id, and those of a sample id that lie after it. */
#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

#define ATTR_FLAGS_INHERITED                                                             \
	(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_HOST | \
	 ATTR_EXCLUDE_GUEST | ATTR_SAMPLE_ID_ALL)

/* All events of a recording must have their id in the same place. Zero if there is none. */
static u64 common_sample_type(const struct aux_index *trace)
{
	const struct event_attr *model = trace->config.event;

	if (!model)
		return 0;
	if (attr_samples(model, PERF_SAMPLE_IDENTIFIER))
		return PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		       (trace->config.timed ? PERF_SAMPLE_TIME : 0) |
		       (trace->config.per_cpu ? PERF_SAMPLE_CPU : 0);
	if (attr_samples(model, PERF_SAMPLE_ID))
		return model->wire.sample_type & (BEFORE_ID | PERF_SAMPLE_ID | AFTER_ID);
	return 0;
}

static const char *keep_name(struct synth_events *events, const char *name)
{
	return arena_copy(&events->arena, name, strlen(name));
}

/* `draft` has the name, the format and what is particular to the attr. */
static struct synth_event *make_event(struct synth_events *events, u64 key,
				      const struct synth_event *draft)
{
	const struct event_attr *model = events->trace->config.event;
	struct synth_event *event = arena_alloc(&events->arena, sizeof(*event));

	if (!event)
		return NULL;

	struct wire_attr *attr = &event->attr.wire;

	*attr = draft->attr.wire;
	attr->size = ATTR_SIZE_MADE;
	attr->sample_period = MAX(attr->sample_period, 1);
	attr->sample_type |= common_sample_type(events->trace);
	attr->read_format = model ? model->wire.read_format : 0;
	attr->flags = model ? model->wire.flags & ATTR_FLAGS_INHERITED : 0;
	sample_layout_compile(&event->attr);
	event->format = draft->format;
	if (draft->name && !(event->name = keep_name(events, draft->name)))
		return NULL;
	return idmap_put(&events->by_key, key, event) ? event : NULL;
}

static struct synth_event *find_or_make(struct synth_finder *finder, u64 key,
					const struct synth_event *draft)
{
	struct synth_events *events = finder->events;

	pthread_mutex_lock(&events->lock);

	struct synth_event *event = idmap_get(&events->by_key, key);

	if (!event)
		event = make_event(events, key, draft);
	pthread_mutex_unlock(&events->lock);
	return event && idmap_put(&finder->found, key, event) ? event : NULL;
}

struct synth_event *synth_event_of_kind(struct synth_finder *finder, enum synth_kind kind)
{
	static const struct {
		const char *name;
		struct wire_attr attr;
	} kinds[] = {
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
	struct synth_event *event = idmap_get(&finder->found, kind);

	if (likely(event))
		return event;

	const struct synth_event draft = { .attr.wire = kinds[kind].attr,
					   .name = kinds[kind].name };

	return find_or_make(finder, kind, &draft);
}

struct synth_event *synth_event_of_flow(struct synth_finder *finder,
					const struct sample_event *sample)
{
	struct synth_event *event = idmap_get(&finder->found, (uintptr_t)sample->type);

	if (likely(event))
		return event;

	struct synth_event draft = { .attr.wire = sample->type->attr->wire,
				     .name = sample->type->name };

	draft.attr.wire.sample_type =
		PERF_SAMPLE_PERIOD |
		(sample->parts & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK));
	return find_or_make(finder, (uintptr_t)sample->type, &draft);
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

static struct synth_event *find_probe(struct synth_finder *finder, u64 key,
				      const struct probe *probe)
{
	struct synth_event draft = {
		.attr.wire = { .type = PERF_TYPE_TRACEPOINT,
			       .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW },
		.name = probe->full_name,
		.format = *probe,
	};

	for (unsigned int i = 0; i < probe->arg_count; i++)
		draft.format.args[i] = printable(probe->args[i]);
	return find_or_make(finder, key, &draft);
}

struct synth_event *synth_event_of_probe(struct synth_finder *finder, const struct probe *probe)
{
	u64 key = PROBE_KEY(probe->id);
	struct synth_event *event = idmap_get(&finder->found, key);

	return event ? event : find_probe(finder, key, probe);
}

static struct synth_event *event_of_header(struct synth_finder *finder, u64 header)
{
	struct synth_event *event = idmap_get(&finder->found, header);

	if (event)
		return event;

	const struct hit blank = { 0 };
	const struct probe_event undefined = { .hit = &blank };
	char name[32];
	struct probe probe = { .id = PROBE_NO_ID,
			       .group = "unknown",
			       .full_name = name,
			       .arg_count = header_arguments(header) };

	snprintf(name, sizeof(name), "unknown:probe_%u", header_id(header));
	for (unsigned int i = 0; i < probe.arg_count; i++)
		probe.args[i] = (struct ptw_arg){ probe_argument(&undefined, i).name, PTD_FIELD_HEX,
						  64, 0 };
	return find_probe(finder, header, &probe);
}

struct synth_event *synth_event_of_hit(struct synth_finder *finder, const struct probe_event *hit)
{
	return hit->probe ? synth_event_of_probe(finder, hit->probe)
			  : event_of_header(finder, hit->hit->words[0].payload);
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

static int declare_format(struct synth_events *events, struct synth_event *event)
{
	struct description *description = events->description;
	struct probe format = event->format;
	struct buf text = { 0 };
	int result = 0;

	format.full_name = event->name;
	format.name = event->name + strlen(format.group) + strlen(":");
	if (format.id > UINT16_MAX || is_tracepoint_of_recording(description->recording, format.id))
		result = find_spare_tracepoint(events, &format.id);
	event->tracepoint = (u16)format.id;
	ptw_format_print(&text, &format);
	if (!result)
		result = text.failed ? error_nomem(description->err)
				     : description_add_format(description, format.group,
							      buf_span(&text));
	buf_free(&text);
	return result;
}

static int declare(struct synth_events *events, struct synth_event *event)
{
	struct description *description = events->description;
	struct wire_attr attr = event->attr.wire;
	u64 id = events->last_id ? events->last_id + 1 : FIRST_ID;
	struct buf usual = { 0 };

	while (recording_find_id(description->recording, id))
		id++;
	if (attr.type == PERF_TYPE_TRACEPOINT)
		attr.config = event->tracepoint;
	if (!event->name)
		attr_default_name(&attr, &usual);

	const char *name = event->name ? event->name : buf_string(&usual);
	int result = usual.failed ? error_nomem(description->err)
				  : description_add_event(description, &attr, id, name);

	buf_free(&usual);
	event->id = events->last_id = id;
	return result;
}

int synth_event_declare(struct synth_events *events, struct synth_event *event)
{
	const struct description *description = events->description;
	u64 common = common_sample_type(events->trace);

	if (!event)
		return error_nomem(description->err);
	if (event->id)
		return 0;
	if (!common ||
	    (!(common & PERF_SAMPLE_IDENTIFIER) && attr_samples(&event->attr, BEFORE_ID & ~common)))
		return error_fail(
			description->err, PTD_E_FORMAT,
			"%s: its events lack PERF_SAMPLE_IDENTIFIER, so others cannot be added to them",
			description->recording->name);

	int result =
		event->attr.wire.type == PERF_TYPE_TRACEPOINT ? declare_format(events, event) : 0;

	return result ? result : declare(events, event);
}

void synth_events_free(struct synth_events *events)
{
	idmap_free(&events->by_key);
	arena_free(&events->arena);
}
