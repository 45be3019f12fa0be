// SPDX-License-Identifier: GPL-2.0-only
#include "report/aggregator.h"

#include <math.h>

#include "event/off_cpu.h"

/* The workers' own tables together, before they are moved to the shared one. */
#define WORKERS_SIZE (96 * MIB)
#define WORKER_SIZE_MIN (6 * MIB)

/* Values are moved sooner, since few rows can hold many of them. */
#define VALUES_MIN (128 * KIB)
#define VALUES_PER_ROW 16

#define TASK_CACHE_BITS 6
#define KEY_WORDS_MAX (KEY_VALUES + SORT_KEYS_MAX * KEY_VALUE_WORDS)

struct worker_event {
	struct report_event *shared;
	const struct key_list *keys;
	u32 number;
	bool is_off_cpu;
	struct weight_total total;
};

struct location_rows {
	const struct interned *prefix;
	struct row *innermost;
	struct row *const *outer; /* NULL if nothing is inlined there */
};

/*
 * With keys such as `sym`, each function on a stack has a row. A sample's other keys are its
 * prefix, and the rows of each location under each prefix are remembered.
 */
struct frame_rows {
	struct string_table prefixes;
	const struct interned *prefix; /* the last one */
	struct idmap by_location;      /* a row for each function, and then NULL */

	/* By the number of a location, for the last prefix that it had. This is what stays in
	 * cache. */
	VEC(struct location_rows) latest;
	struct arena arena;
	size_t size;
};

struct aggregator {
	struct aggregator_setup *setup;
	struct aggregation *aggregation;
	struct code_cache code;
	struct row_table rows;
	struct frame_rows frame_rows;
	size_t size_max;
	u64 values; /* added since the last move */
	u64 sample; /* counts from 1 */

	struct idmap events; /* by the address of their name */
	struct arena arena;
	struct task_name {
		const struct task *task;
		const struct interned *comm;
	} task_names[1 << TASK_CACHE_BITS];

	VEC(u32) stack;
	struct buf text;
	struct spill_cursor switches;
};

static struct worker_event *add_event(struct aggregator *worker, const struct ptd_event *event,
				      const char *name, u64 id)
{
	struct aggregation *aggregation = worker->aggregation;
	struct worker_event *own = arena_alloc(&worker->arena, sizeof(*own));
	struct report_event draft = report_event_describe(event);

	draft.name = name ? code_table_name(&aggregation->code, name, strlen(name)) : NULL;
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
	u64 id = name ? (uintptr_t)name : event->kind;

	return idmap_get(&worker->events, id) ?: add_event(worker, event, name, id);
}

static const struct interned *comm_of(struct aggregator *worker, const struct ptd_event *event)
{
	const struct task *task = event->context->task;
	struct task_name *known =
		&worker->task_names[hash_u64((uintptr_t)task) >> (64 - TASK_CACHE_BITS)];

	if (unlikely(known->task != task || !known->comm))
		*known = (struct task_name){ task, code_cache_name(&worker->code, task->comm,
								   strlen(task->comm)) };
	return known->comm;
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
		*weight = switch_table_find(&worker->setup->switches, event, &worker->switches)
				  .waited;
		return *weight != SWITCH_UNKNOWN;
	}
	*weight = aggregation->request.weight || is_branch || !event_is_sample(event) ||
				  (!event->sample.type && event->kind != PTD_EVENT_SAMPLE)
			  ? 1
			  : event->sample.values->period;
	return true;
}

static bool add_values(struct aggregator *worker, struct row *row,
		       const struct value_subject *subject)
{
	for (enum spread spread = 0; spread < SPREADS; spread++) {
		const struct value_ref *ref = &worker->aggregation->spreads[spread];
		struct ptd_field field;

		if (!ref->name || !value_read(ref, subject, &field) ||
		    !(field.type == PTD_FIELD_FLOAT ? isfinite(field.real)
						    : field_is_number(&field)))
			continue;

		enum number_kind kind = field.type == PTD_FIELD_FLOAT	 ? NUMBER_DOUBLE
					: field.type == PTD_FIELD_SIGNED ? NUMBER_SIGNED
									 : NUMBER_UNSIGNED;

		worker->values++;
		if (!row_add_value(&worker->rows, row, spread, kind, field.value))
			return false;
	}
	return true;
}

static ALWAYS_INLINE void add_to_total(struct aggregator *worker, struct row *row, u64 weight)
{
	if (row->last_sample != worker->sample) {
		row->last_sample = worker->sample;
		row->sides[worker->setup->side].total += weight;
	}
}

/* `row` is NULL if memory ran out. */
static bool add_to_self(struct aggregator *worker, struct row *row,
			const struct value_subject *subject, u64 weight)
{
	if (!row)
		return false;
	row->sides[worker->setup->side].samples++;
	row->sides[worker->setup->side].self += weight;
	add_to_total(worker, row, weight);
	return add_values(worker, row, subject);
}

/* Where the event happened. A call chain can start elsewhere, as when it has user frames only. */
static ALWAYS_INLINE struct stack_frame sampled_frame(const struct ptd_event *event)
{
	struct stack_frame frame = event_own_frame(event);

	if (event_has_stack(event) && !(event->sample.parts & PERF_SAMPLE_IP)) {
		struct stack_walk walk = stack_walk_start(event);

		stack_walk_next(&walk, &frame);
	}
	return frame;
}

static struct key_value *key_values(u32 *key)
{
	return (struct key_value *)(key + KEY_VALUES);
}

static NOINLINE struct row **list_rows(struct aggregator *worker, const struct key_list *keys,
				       const struct interned *prefix,
				       const struct code_location *location, u64 id)
{
	struct frame_rows *known = &worker->frame_rows;
	size_t size = (location->count + 1) * sizeof(void *);
	struct row **rows = arena_alloc(&known->arena, size);
	u32 key[KEY_WORDS_MAX];

	memcpy(key, prefix->text, prefix->length);
	for (size_t function = 0; rows && function < location->count; function++) {
		for (size_t i = 0; i < keys->count; i++)
			if (is_frame_key(&keys->refs[i]) &&
			    !key_value_of_function(&key_values(key)[i], keys->refs[i].id, location,
						   function, &worker->code, &worker->text))
				return NULL;
		rows[function] = row_table_get(&worker->rows, key, prefix->length / sizeof(*key));
		if (!rows[function])
			return NULL;
		rows[function]->code_kinds |= (u8)location->functions[function].kind;
	}
	known->size += size + 3 * sizeof(struct idmap_slot);
	return rows && idmap_put(&known->by_location, id, rows) ? rows : NULL;
}

static NOINLINE const struct location_rows *recall_rows(struct aggregator *worker,
							const struct key_list *keys,
							const struct interned *prefix,
							const struct cached_frame *frame)
{
	struct frame_rows *known = &worker->frame_rows;
	const u64 id = (u64)prefix->number << 32 | frame->number;
	const struct code_location *location = code_location_in(frame->location);
	struct row **rows =
		idmap_get(&known->by_location, id) ?: list_rows(worker, keys, prefix, location, id);

	while (rows && known->latest.count <= frame->number)
		if (!vec_push(&known->latest, (struct location_rows){ 0 }))
			return NULL;
	if (!rows)
		return NULL;
	known->latest.items[frame->number] =
		(struct location_rows){ prefix, rows[0], rows[1] ? rows + 1 : NULL };
	return &known->latest.items[frame->number];
}

/* `frame` and the result are NULL if memory ran out. */
static ALWAYS_INLINE const struct location_rows *rows_of_frame(struct aggregator *worker,
							       const struct key_list *keys,
							       const struct interned *prefix,
							       const struct cached_frame *frame)
{
	const struct frame_rows *known = &worker->frame_rows;

	if (unlikely(!frame))
		return NULL;
	if (likely(frame->number < known->latest.count &&
		   known->latest.items[frame->number].prefix == prefix))
		return &known->latest.items[frame->number];
	return recall_rows(worker, keys, prefix, frame);
}

/* As in perf, the self weight goes to the real function, and inlined ones have totals only. */
static bool add_to_frames(struct aggregator *worker, const struct key_list *keys,
			  const struct interned *prefix, const struct value_subject *subject,
			  u64 weight)
{
	const struct aggregation *aggregation = worker->aggregation;
	const struct ptd_event *event = subject->event;
	const struct location_rows *rows =
		rows_of_frame(worker, keys, prefix,
			      code_cache_find(&worker->code, event, sampled_frame(event), false));

	if (!rows || !add_to_self(worker, rows->innermost, subject, weight))
		return false;
	if (aggregation->request.no_totals || aggregation->keys.needs_own_frame)
		return true;

	struct location_walk walk;
	const struct cached_frame *location;

	location_walk_start(&walk, &worker->code, event);
	while (location_walk_next(&walk, &location)) {
		rows = rows_of_frame(worker, keys, prefix, location);
		if (unlikely(!rows))
			return false;
		add_to_total(worker, rows->innermost, weight);
		for (struct row *const *row = rows->outer; row && *row; row++)
			add_to_total(worker, *row, weight);
	}
	return true;
}

/* Leaves the keys that depend on a frame null. False if memory ran out. */
static bool read_key(struct aggregator *worker, const struct worker_event *own,
		     const struct value_ref *ref, const struct value_subject *subject,
		     struct key_value *value)
{
	struct ptd_field field;

	if (is_frame_key(ref)) {
		*value = (struct key_value){ 0 };
		return true;
	}
	/* A baseline's event can have another name than the one that it is compared with. */
	if (ref->id == VALUE_EVENT) {
		*value = key_value_of_name(own->shared->name);
		return true;
	}
	if (ref->id == VALUE_COMM) {
		*value = key_value_of_name(comm_of(worker, subject->event));
		return value->type != PTD_FIELD_NULL;
	}
	value_read(ref, subject, &field);
	return key_value_of_field(value, &field, &worker->code, &worker->text);
}

/* Word by word, since a wider load would wait for the stores that have just made the key. */
static bool is_same_key(const struct interned *known, const u32 *key, size_t words)
{
	for (size_t i = 0; i < words; i++)
		if (load_u32(known->text + i * sizeof(*key), false) != key[i])
			return false;
	return true;
}

static bool add_by_keys(struct aggregator *worker, const struct worker_event *own,
			const struct value_subject *subject, u64 weight)
{
	const struct key_list *keys = own->keys;
	const size_t words = KEY_VALUES + keys->count * KEY_VALUE_WORDS;
	struct frame_rows *known = &worker->frame_rows;
	u32 key[KEY_WORDS_MAX];

	key[KEY_EVENT] = own->number;
	for (size_t i = 0; i < keys->count; i++)
		if (!read_key(worker, own, &keys->refs[i], subject, &key_values(key)[i]))
			return false;
	if (!keys->has_frame_keys)
		return add_to_self(worker, row_table_get(&worker->rows, key, words), subject,
				   weight);
	if (!known->prefix || !is_same_key(known->prefix, key, words))
		known->prefix = string_table_add(&known->prefixes, key, words * sizeof(*key));
	return known->prefix && add_to_frames(worker, keys, known->prefix, subject, weight);
}

static bool has_function(const struct interned *entry, const struct interned *function)
{
	const struct code_location *location = code_location_in(entry);

	for (size_t i = 0; i < location->count; i++)
		if (code_function_label(location, i) == function)
			return true;
	return false;
}

/* Where `function` is among the locations of a stack: their indexes, or zero. */
struct function_span {
	size_t innermost, outermost;
};

static ALWAYS_INLINE bool push_location(struct aggregator *worker,
					const struct cached_frame *location,
					const struct interned *function, struct function_span *span)
{
	if (unlikely(!location))
		return false;
	if (function && has_function(location->location, function)) {
		span->outermost = worker->stack.count;
		span->innermost = span->innermost ?: span->outermost;
	}
	return vec_push(&worker->stack, location->number);
}

static bool in_one_function(const struct ptd_event *event, struct stack_frame a,
			    struct stack_frame b)
{
	if (a.address == b.address)
		return true;

	struct location first = stack_frame_locate(event, a), second = stack_frame_locate(event, b);

	return first.mapping == second.mapping && first.symbol == second.symbol;
}

static bool list_stack(struct aggregator *worker, const struct ptd_event *event,
		       struct function_span *span)
{
	const struct interned *function = worker->aggregation->function;
	const struct stack_frame sampled = sampled_frame(event);
	const struct cached_frame *location;
	struct code_cache *code = &worker->code;
	struct location_walk walk;
	struct stack_frame first;

	location_walk_start(&walk, code, event);
	if (!stack_walk_next(&walk.frames, &first))
		return push_location(worker, code_cache_find(code, event, sampled, false), function,
				     span);
	/* These must agree with a report, whose self weight goes by the sampled address. */
	if (worker->aggregation->request.grouping != GROUP_BY_STACK &&
	    !in_one_function(event, sampled, first) &&
	    !push_location(worker, code_cache_find(code, event, sampled, false), function, span))
		return false;
	location = code_cache_find(code, event, first, true);
	do {
		if (!push_location(worker, location, function, span))
			return false;
	} while (location_walk_next(&walk, &location));
	return true;
}

static bool add_by_stack(struct aggregator *worker, const struct worker_event *own,
			 const struct value_subject *subject, u64 weight)
{
	const enum grouping grouping = worker->aggregation->request.grouping;
	const struct interned *comm =
		worker->aggregation->function ?: comm_of(worker, subject->event);
	struct function_span span = { 0 };

	worker->stack.count = 0;
	if (!comm || !vec_reserve(&worker->stack, KEY_LOCATIONS))
		return false;
	worker->stack.count = KEY_LOCATIONS;
	if (!list_stack(worker, subject->event, &span))
		return false;
	if (worker->aggregation->function && !span.innermost)
		return true;

	size_t first = grouping == GROUP_BY_CALLERS ? span.innermost - KEY_LOCATIONS : 0;
	size_t end = grouping == GROUP_BY_CALLEES ? span.outermost + 1 : worker->stack.count;
	u32 *key = worker->stack.items + first;

	key[KEY_EVENT] = own->number;
	key[KEY_THREAD] = comm->number;
	return add_to_self(worker, row_table_get(&worker->rows, key, end - first), subject, weight);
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
		       : add_by_stack(worker, own, subject, weight);
}

static void forget_rows(struct aggregator *worker)
{
	struct frame_rows *known = &worker->frame_rows;

	row_table_free(&worker->rows);
	string_table_free(&known->prefixes);
	idmap_free(&known->by_location);
	vec_free(&known->latest);
	arena_free(&known->arena);
	known->prefix = NULL;
	known->size = 0;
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
	if (!keeps_rows)
		forget_rows(worker);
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
	if (worker->aggregation->request.grouping != GROUP_BY_KEYS)
		return event_is_sample(event);
	return event->kind != PTD_EVENT_LOST && event->kind != PTD_EVENT_ERROR &&
	       event->kind != PTD_EVENT_RECORD;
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
	if (aggregation->request.off_cpu && !own->is_off_cpu &&
	    !switch_table_covers(&worker->setup->switches, event))
		return 0;
	for (; subject.branch < (by_branch ? event_branch_count(event) : 1); subject.branch++)
		if (!add_subject(worker, own, &subject, by_branch))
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
	int result = move_rows(worker, false);

	idmap_for_each(slot, &worker->events) {
		const struct worker_event *own = slot->value;

		weight_total_add(&own->shared->sides[setup->side], &own->total);
	}
	setup->cannot_read_switches |= worker->switches.failed;
	code_cache_free(&worker->code);
	idmap_free(&worker->events);
	arena_free(&worker->arena);
	vec_free(&worker->stack);
	buf_free(&worker->text);
	free(worker);
	return result;
}

struct event_sink aggregator_sink(struct aggregator_setup *setup)
{
	return (struct event_sink){ .ctx = setup,
				    .parallel = true,
				    .worker_open = open_worker,
				    .event = take_event,
				    .worker_close = close_worker };
}
