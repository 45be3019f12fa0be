// SPDX-License-Identifier: GPL-2.0-only
#include "report/aggregator.h"

#include "event/off_cpu.h"
#include "report/aggregator_state.h"

/* The workers' own tables together, before they are moved to the shared one. */
#define WORKERS_SIZE (96 * MIB)
#define WORKER_SIZE_MIN (6 * MIB)

/* Values are moved sooner, since few rows can hold many of them. */
#define VALUES_MIN (128 * KIB)
#define VALUES_PER_ROW 16

static struct worker_event *add_event(struct aggregator *worker, const struct ptd_event *event,
				      const char *name, u64 id)
{
	struct aggregation *aggregation = worker->aggregation;
	struct worker_event *own = arena_alloc(&worker->arena, sizeof(*own));
	struct report_event draft = report_event_describe(event);

	draft.name = name ? code_table_name(&aggregation->code, name, strlen(name)) : NULL;
	if (draft.rank < worker->setup->namesakes.count)
		draft.namesakes = worker->setup->namesakes.items[draft.rank];
	if (!own || (name && !draft.name))
		return NULL;
	pthread_mutex_lock(&aggregation->lock);
	own->shared = report_events_get(&aggregation->events, &draft, worker->setup->side);
	pthread_mutex_unlock(&aggregation->lock);
	if (!own->shared || !idmap_put(&worker->events, id, own))
		return NULL;
	own->number = own->shared->number;
	own->keys = draft.is_hit ? &aggregation->keys.of_hits : &aggregation->keys.of_samples;
	own->is_off_cpu = name && !strcmp(name, OFF_CPU_EVENT);
	return own;
}

static struct worker_event *event_of(struct aggregator *worker, const struct ptd_event *event)
{
	const char *name = ptd_event_name(event);
	const void *origin = event_is_sample(event) ? (const void *)event->sample.type : name;
	const u64 id = origin ? (uintptr_t)origin : event->kind;

	return idmap_get(&worker->events, id) ?: add_event(worker, event, name, id);
}

/* False if it is negative, or no number. A float is rounded. */
static bool weight_of_field(const struct ptd_field *field, u64 *weight)
{
	if (field->type == PTD_FIELD_FLOAT) {
		bool fits = field->real >= 0 && field->real < 0x1p64;

		*weight = fits ? (u64)(field->real + 0.5) : 0;
		return fits;
	}
	*weight = field->value;
	return field_is_number(field) && !(field->type == PTD_FIELD_SIGNED && (s64)*weight < 0);
}

/* False if the subject has none. */
static bool weigh(struct aggregator *worker, const struct worker_event *own,
		  const struct value_subject *subject, bool is_branch, u64 *weight)
{
	const struct aggregation *aggregation = worker->aggregation;
	const struct ptd_event *event = subject->event;
	struct ptd_field field;

	if (aggregation->weight.name)
		return value_read(&aggregation->weight, subject, &field) &&
		       weight_of_field(&field, weight);
	if (aggregation->request.off_cpu && !own->is_off_cpu) {
		*weight = event->sample.values->period;
		return *weight != SWITCH_UNKNOWN;
	}
	*weight = aggregation->request.weight || is_branch || !event_is_sample(event) ||
				  (!event->sample.type && event->kind != PTD_EVENT_SAMPLE)
			  ? 1
			  : event->sample.values->period;
	return true;
}

static bool add_subject(struct aggregator *worker, struct worker_event *own,
			const struct value_subject *subject, bool is_branch)
{
	u64 weight;

	if (!weigh(worker, own, subject, is_branch, &weight)) {
		own->total.unweighed++;
		return true;
	}
	weight_total_add(&own->total, &(const struct weight_total){
					      .samples = 1,
					      .weight = weight,
					      .lightest = weight,
					      .heaviest = weight,
					      .has_stacks = event_has_stack(subject->event) });
	worker->sample++;
	return worker->aggregation->request.grouping == GROUP_BY_KEYS
		       ? add_by_keys(worker, own, subject, weight)
		       : add_by_stack(worker, own, subject->event, weight);
}

static int move_rows(struct aggregator *worker, bool keeps_rows)
{
	struct aggregation *aggregation = worker->aggregation;
	int result = 0;

	pthread_mutex_lock(&aggregation->lock);
	if (!keeps_rows && !aggregation->rows.rows.count) {
		const struct row_table empty = aggregation->rows;

		aggregation->rows = worker->rows;
		worker->rows = empty;
	} else if (!row_table_merge(&aggregation->rows, &worker->rows)) {
		result = PTD_E_NOMEM;
	}
	if (!result && !aggregation_fits(aggregation))
		result = PTD_E_LIMIT;
	pthread_mutex_unlock(&aggregation->lock);
	if (!keeps_rows) {
		forget_frame_rows(worker);
		row_table_free(&worker->rows);
	}
	worker->values = 0;
	return result;
}

static int stay_small(struct aggregator *worker)
{
	if (unlikely(worker->rows.size + worker->frame_rows.size + worker->code.size >
		     worker->size_max)) {
		if (worker->code.size > worker->size_max / 2)
			code_cache_free(&worker->code);
		return move_rows(worker, false);
	}
	if (unlikely(worker->values > VALUES_MIN + VALUES_PER_ROW * worker->rows.rows.count))
		return move_rows(worker, true);
	return 0;
}

static bool is_wanted(const struct aggregator *worker, const struct ptd_event *event)
{
	const struct aggregation_request *request = &worker->aggregation->request;

	/* A hit has no stack, so it is in a picture only for a weight that was asked for. */
	if (request->grouping != GROUP_BY_KEYS)
		return event_is_sample(event) ||
		       ((request->weight || request->function) &&
			(event->kind == PTD_EVENT_PROBE || event->kind == PTD_EVENT_PTWRITE));
	return event->kind != PTD_EVENT_LOST && event->kind != PTD_EVENT_ERROR &&
	       event->kind != PTD_EVENT_RECORD;
}

/* The wait becomes the period of a switch, as in `perf record --off-cpu`. */
static bool is_wanted_wait(struct aggregator *worker, const struct worker_event *own,
			   const struct value_subject *subject)
{
	const struct switch_table *switches = &worker->setup->switches;
	const struct ptd_event *event = subject->event;

	if (!own->is_off_cpu) {
		if (!switch_table_covers(switches, event))
			return false;
		event->scratch->sample.period =
			switch_table_find(switches, event, &worker->switches).waited;
	}
	return !worker->setup->where || where_accepts(worker->setup->where, subject);
}

static int take_event(void *state, const struct ptd_event *event, struct buf *out UNUSED)
{
	struct aggregator *worker = state;
	const struct aggregation *aggregation = worker->aggregation;

	if (!is_wanted(worker, event))
		return 0;

	struct worker_event *own = event_of(worker, event);
	struct value_subject subject = { .event = event };
	const bool by_branch = aggregation->keys.has_branches && event_is_sample(event) &&
			       event->sample.parts & PERF_SAMPLE_BRANCH_STACK;

	if (!own)
		return PTD_E_NOMEM;
	if (aggregation->request.off_cpu && !is_wanted_wait(worker, own, &subject))
		return 0;
	for (; subject.branch < (by_branch ? event_branch_count(event) : 1); subject.branch++)
		if ((!by_branch || where_accepts_entry(worker->setup->where, &subject)) &&
		    !add_subject(worker, own, &subject, by_branch))
			return PTD_E_NOMEM;
	return stay_small(worker);
}

static int open_worker(void *ctx, void **state)
{
	struct aggregator_setup *setup = ctx;
	struct aggregator *worker = *state = calloc(1, sizeof(*worker));

	if (!worker)
		return PTD_E_NOMEM;
	worker->setup = setup;
	worker->aggregation = setup->aggregation;
	worker->code.table = &setup->aggregation->code;
	worker->size_max = MAX(WORKERS_SIZE / setup->workers, WORKER_SIZE_MIN);
	return 0;
}

static int close_worker(void *ctx, void *state)
{
	struct aggregator_setup *setup = ctx;
	struct aggregator *worker = state;
	const bool has_memory = add_pending_stack(worker);
	int result = move_rows(worker, false);

	idmap_for_each(slot, &worker->events) {
		const struct worker_event *own = slot->value;

		weight_total_add(&own->shared->sides[setup->side], &own->total);
	}
	setup->cannot_read_switches |= worker->switches.failed;
	code_cache_free(&worker->code);
	idmap_free(&worker->events);
	arena_free(&worker->arena);
	vec_free(&worker->stack.words);
	vec_free(&worker->pending.words);
	buf_free(&worker->text);
	free(worker);
	return has_memory ? result : PTD_E_NOMEM;
}

struct event_sink aggregator_sink(struct aggregator_setup *setup)
{
	return (struct event_sink){ .ctx = setup,
				    .parallel = true,
				    .worker_open = open_worker,
				    .event = take_event,
				    .worker_close = close_worker };
}
