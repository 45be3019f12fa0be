// SPDX-License-Identifier: GPL-2.0-only
#include "report/aggregator_state.h"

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
		span->outermost = worker->stack.words.count;
		span->innermost = span->innermost ?: span->outermost;
	}
	return vec_push(&worker->stack.words, location->number);
}

static bool in_one_function(const struct ptd_event *event, struct stack_frame a,
			    struct stack_frame b)
{
	if (a.address == b.address)
		return true;

	const struct location first = location_of(stack_frame_locate(event, a));
	const struct location second = location_of(stack_frame_locate(event, b));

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

bool add_pending_stack(struct aggregator *worker)
{
	struct stack_key *pending = &worker->pending;

	if (!pending->words.count)
		return true;

	struct row *row =
		row_table_get_hashed(&worker->rows, pending->words.items + pending->first,
				     pending->words.count - pending->first, pending->hash);

	pending->words.count = 0;
	if (row)
		row_weights_add(&row->sides[worker->setup->side],
				&(const struct row_weights){ 1, pending->weight, pending->weight });
	return row;
}

bool add_by_stack(struct aggregator *worker, const struct worker_event *own,
		  const struct ptd_event *event, u64 weight)
{
	const struct aggregation *aggregation = worker->aggregation;
	const struct interned *root =
		aggregation->function ?: keys_of_task(worker, own, event)->comm;
	struct stack_key *stack = &worker->stack;
	struct function_span span = { 0 };

	row_table_prefetch_row(&worker->rows, worker->pending.hash);
	stack->words.count = 0;
	if (!root || !vec_reserve(&stack->words, KEY_LOCATIONS))
		return false;
	stack->words.count = KEY_LOCATIONS;
	if (!list_stack(worker, event, &span))
		return false;
	if (aggregation->function && !span.innermost)
		return true;
	if (aggregation->request.grouping == GROUP_BY_CALLEES)
		stack->words.count = span.outermost + 1;
	stack->first = aggregation->request.grouping == GROUP_BY_CALLERS
			       ? span.innermost - KEY_LOCATIONS
			       : 0;

	u32 *key = stack->words.items + stack->first;

	key[KEY_EVENT] = own->number;
	key[KEY_THREAD] = root->number;
	stack->hash = row_key_hash(key, stack->words.count - stack->first);
	stack->weight = weight;
	row_table_prefetch_slot(&worker->rows, stack->hash);
	if (!add_pending_stack(worker))
		return false;

	const struct stack_key spare = worker->pending;

	worker->pending = *stack;
	*stack = spare;
	return true;
}
