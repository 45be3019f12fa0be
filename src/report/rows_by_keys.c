// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "report/aggregator_state.h"

#define KEY_WORDS_MAX (KEY_VALUES + SORT_KEYS_MAX * KEY_VALUE_WORDS)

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
	return worker->setup->side == SIDE_BASELINE || add_values(worker, row, subject);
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

static struct row *real_row(const struct location_rows *rows)
{
	struct row *real = rows->innermost;

	for (struct row *const *row = rows->outer; row && *row; row++)
		real = *row;
	return real;
}

static ALWAYS_INLINE void add_to_totals(struct aggregator *worker, const struct location_rows *rows,
					u64 weight)
{
	add_to_total(worker, rows->innermost, weight);
	for (struct row *const *row = rows->outer; row && *row; row++)
		add_to_total(worker, *row, weight);
}

static ALWAYS_INLINE const struct location_rows *
rows_of_sampled_frame(struct aggregator *worker, const struct key_list *keys,
		      const struct interned *prefix, const struct ptd_event *event, bool has_totals)
{
	/* The stack starts at the same place, so one lookup serves both, unless lines differ. */
	const bool with_inlines = has_totals && !(worker->aggregation->keys.details & DETAIL_LINES);

	return rows_of_frame(
		worker, keys, prefix,
		code_cache_find(&worker->code, event, sampled_frame(event), with_inlines));
}

/* These return false if memory ran out, as it has if `rows` is NULL. */
static bool push_rows(struct known_chains *chains, const struct location_rows *rows)
{
	bool has_memory = rows && vec_push(&chains->totals, rows->innermost);

	for (size_t i = 0; has_memory && rows->outer && rows->outer[i]; i++)
		has_memory = vec_push(&chains->totals, rows->outer[i]);
	return has_memory;
}

static NOINLINE bool list_chain_rows(struct aggregator *worker, const struct key_list *keys,
				     const struct interned *prefix, const struct ptd_event *event,
				     struct chain_rows *chain)
{
	struct known_chains *chains = &worker->frame_rows.chains;
	const struct location_rows *rows = rows_of_sampled_frame(worker, keys, prefix, event, true);
	const struct cached_frame *location;
	struct location_walk walk;

	chain->first = chains->totals.count;
	if (!push_rows(chains, rows))
		return false;
	chain->self = real_row(rows);
	location_walk_start(&walk, &worker->code, event);
	while (location_walk_next(&walk, &location))
		if (!push_rows(chains, rows_of_frame(worker, keys, prefix, location)))
			return false;
	chain->end = chains->totals.count;
	return true;
}

static bool add_to_chain(struct aggregator *worker, const struct chain_rows *chain,
			 const struct value_subject *subject, u64 weight)
{
	struct row *const *totals = worker->frame_rows.chains.totals.items;

	for (size_t i = chain->first; i < chain->end; i++)
		add_to_total(worker, totals[i], weight);
	return add_to_self(worker, chain->self, subject, weight);
}

/* As in perf, the self weight goes to the real function, and inlined ones have totals only. */
static bool add_to_frames(struct aggregator *worker, const struct key_list *keys,
			  const struct interned *prefix, const struct value_subject *subject,
			  u64 weight)
{
	const struct aggregation *aggregation = worker->aggregation;
	const struct ptd_event *event = subject->event;
	const bool has_totals = event_has_stack(event) && !aggregation->request.no_totals &&
				!aggregation->keys.needs_own_frame;
	struct chain_rows *chain =
		has_totals && chain_may_repeat(event)
			? known_chains_get(&worker->frame_rows.chains, prefix, event)
			: NULL;

	if (chain)
		return (chain->end || list_chain_rows(worker, keys, prefix, event, chain)) &&
		       add_to_chain(worker, chain, subject, weight);

	const struct location_rows *rows =
		rows_of_sampled_frame(worker, keys, prefix, event, has_totals);

	if (!rows || !add_to_self(worker, real_row(rows), subject, weight))
		return false;
	if (!has_totals)
		return true;
	add_to_totals(worker, rows, weight);

	struct location_walk walk;
	const struct cached_frame *location;

	location_walk_start(&walk, &worker->code, event);
	while (location_walk_next(&walk, &location)) {
		rows = rows_of_frame(worker, keys, prefix, location);
		if (unlikely(!rows))
			return false;
		add_to_totals(worker, rows, weight);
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
		*value = key_value_of_name(keys_of_task(worker, own, subject->event)->comm);
		return value->type != PTD_FIELD_NULL;
	}
	value_read(ref, subject, &field);
	if (is_path_key(ref) && field.type == PTD_FIELD_STRING) {
		*value = key_value_of_name(code_cache_binary(&worker->code, field.bytes));
		return value->type != PTD_FIELD_NULL;
	}
	return key_value_of_field(value, &field, &worker->code, &worker->text);
}

bool add_by_keys(struct aggregator *worker, const struct worker_event *own,
		 const struct value_subject *subject, u64 weight)
{
	const struct key_list *keys = own->keys;
	const size_t words = KEY_VALUES + keys->count * KEY_VALUE_WORDS;
	struct task_keys *task = keys->has_frame_keys && !keys->has_event_keys
					 ? keys_of_task(worker, own, subject->event)
					 : NULL;
	u32 key[KEY_WORDS_MAX];

	if (task && task->prefix)
		return add_to_frames(worker, keys, task->prefix, subject, weight);
	key[KEY_EVENT] = own->number;
	for (size_t i = 0; i < keys->count; i++)
		if (!read_key(worker, own, &keys->refs[i], subject, &key_values(key)[i]))
			return false;
	if (!keys->has_frame_keys)
		return add_to_self(worker, row_table_get(&worker->rows, key, words), subject,
				   weight);

	const struct interned *prefix =
		string_table_add(&worker->frame_rows.prefixes, key, words * sizeof(*key));

	if (task)
		task->prefix = prefix;
	return prefix && add_to_frames(worker, keys, prefix, subject, weight);
}

void forget_frame_rows(struct aggregator *worker)
{
	struct frame_rows *known = &worker->frame_rows;

	string_table_free(&known->prefixes);
	idmap_free(&known->by_location);
	vec_free(&known->latest);
	known_chains_free(&known->chains);
	arena_free(&known->arena);
	known->size = 0;
	memset(worker->tasks, 0, sizeof(worker->tasks));
}
