// SPDX-License-Identifier: GPL-2.0-only
#include "report/event_totals.h"

#include "event/event_name.h"
#include "event/off_cpu.h"

/* After the events that attrs describe. */
#define RANK_OF_PROBES BIT(32)
#define RANK_OF_OTHERS BIT(33)

static bool counts_time(const struct event_type *type)
{
	const struct wire_attr *attr = &type->attr->wire;

	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		attr->config == PERF_COUNT_SW_TASK_CLOCK || !strcmp(type->name, OFF_CPU_EVENT));
}

struct report_event report_event_describe(const struct ptd_event *event)
{
	struct report_event draft = {
		.rank = RANK_OF_OTHERS,
		.is_hit = event->kind == PTD_EVENT_PROBE || event->kind == PTD_EVENT_PTWRITE,
	};

	if (event->kind == PTD_EVENT_PROBE && event->probe.probe) {
		draft.rank = RANK_OF_PROBES + event->probe.probe->id;
	} else if (event_is_sample(event) && event->sample.type) {
		const struct event_type *type = event->sample.type;

		if (event->kind != PTD_EVENT_INSTRUCTION)
			draft.rank = type->attr->index;
		draft.is_timer = counts_time(type);
		draft.has_branch_stack = event->sample.parts & PERF_SAMPLE_BRANCH_STACK;
		/* The kernel turns a timer's frequency into a fixed period. */
		draft.adapts_period = type->attr->wire.flags & ATTR_FREQ && !draft.is_timer;
	}
	return draft;
}

static bool have_one_base(const char *a, const char *b)
{
	const struct span x = event_name_split(a).base, y = event_name_split(b).base;

	return x.size == y.size && (!x.size || !memcmp(x.data, y.data, x.size));
}

/* The only event of each recording that has the base of `name`; NULL if either has more. */
static struct report_event *counterpart_of(const struct report_events *events,
					   const struct catalog *baseline, const char *name)
{
	struct report_event *found = NULL;
	size_t count = 0;

	vec_for_each(each, &events->by_number) {
		if (!(*each)->is_hit && have_one_base(name, report_event_name(*each))) {
			found = *each;
			count++;
		}
	}
	vec_for_each(type, &baseline->types)
		count += (*type)->wanted && have_one_base(name, (*type)->name);
	return count == 2 ? found : NULL;
}

static u64 event_key(const struct report_event *event)
{
	return (event->name ? event->name->number + 1ULL : 0) << 32 | event->namesakes << 1 |
	       event->is_hit;
}

bool report_events_match(struct report_events *events, const struct catalog *baseline,
			 struct code_table *code)
{
	vec_for_each(type, &baseline->types) {
		const char *text = (*type)->name;
		struct report_event *event =
			(*type)->wanted ? counterpart_of(events, baseline, text) : NULL;
		const struct interned *name =
			event ? code_table_name(code, text, strlen(text)) : NULL;

		if (event &&
		    (!name ||
		     !idmap_put(&events->by_name,
				event_key(&(const struct report_event){ .name = name }), event)))
			return false;
	}
	return true;
}

struct report_event *report_events_get(struct report_events *events,
				       const struct report_event *draft, enum side side)
{
	const u64 key = event_key(draft);
	struct report_event *event = idmap_get(&events->by_name, key);

	if (event && side == SIDE_BASELINE && event->sides[SIDE_CURRENT].samples)
		return event;
	/* Where several things have one name, the first describes them, whichever a worker met. */
	if (event && event->rank <= draft->rank)
		return event;
	if (!event) {
		event = arena_alloc(&events->arena, sizeof(*event));
		if (!event || !vec_push(&events->by_number, event) ||
		    !idmap_put(&events->by_name, key, event))
			return NULL;
		event->name = draft->name;
		event->is_hit = draft->is_hit;
		event->number = (u32)events->by_number.count - 1;
	}
	event->rank = draft->rank;
	event->is_timer = draft->is_timer;
	event->has_branch_stack = draft->has_branch_stack;
	event->adapts_period = draft->adapts_period;
	return event;
}

void report_events_free(struct report_events *events)
{
	vec_free(&events->by_number);
	idmap_free(&events->by_name);
	arena_free(&events->arena);
}

int compare_report_events(const struct report_event *a, const struct report_event *b)
{
	int order = COMPARE(!a->sides[SIDE_CURRENT].samples, !b->sides[SIDE_CURRENT].samples);

	if (!order)
		order = COMPARE(a->rank, b->rank);
	if (!order)
		order = compare_names(a->name, b->name);
	return order ? order : COMPARE(a->is_hit, b->is_hit);
}

/* What follows the PMU of one kind of core, on x86 or Arm. NULL if the name starts otherwise. */
static const char *after_core_pmu(const char *name)
{
	return !strncmp(name, "cpu_", strlen("cpu_")) || !strncmp(name, "armv", strlen("armv"))
		       ? strchr(name, '/')
		       : NULL;
}

bool differ_by_pmu_alone(const struct report_event *a, const struct report_event *b)
{
	const char *rest_of_a = after_core_pmu(report_event_name(a));
	const char *rest_of_b = after_core_pmu(report_event_name(b));

	return a->name != b->name && rest_of_a && rest_of_b && !strcmp(rest_of_a, rest_of_b);
}
