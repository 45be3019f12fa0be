// SPDX-License-Identifier: GPL-2.0-only
/* Calls as rows by stack. They are paired in order, so they go straight to the shared table. */
#include "report/aggregation.h"

#define CALLS_EVENT "calls"

struct call_weights {
	struct aggregation *aggregation;
	struct report_event *event;
	enum side side;
	struct idmap children; /* rows, by their parent's number and their function's */
	VEC(u32) key;
	bool has_failed;
	struct error *err;
};

/* The row of a thread's name alone, which stands for the caller of its outermost calls. */
static struct row *thread_row(struct call_weights *weights, const struct task *task)
{
	struct aggregation *aggregation = weights->aggregation;
	const struct interned *comm =
		code_table_name(&aggregation->code, task->comm, strlen(task->comm));

	return comm ? row_table_get(&aggregation->rows,
				    (const u32[]){ weights->event->number, comm->number },
				    KEY_LOCATIONS)
		    : NULL;
}

static struct row *add_child(struct call_weights *weights, const struct row *parent,
			     const struct function *function)
{
	struct aggregation *aggregation = weights->aggregation;
	const struct interned *location = code_table_function(
		&aggregation->code, function->name, function->is_syscall ? CODE_KERNEL : CODE_USER);
	size_t words = parent->words;

	if (!location || !vec_reserve(&weights->key, words + 1))
		return NULL;

	u32 *key = memcpy(weights->key.items, parent->key, KEY_LOCATIONS * sizeof(u32));

	key[KEY_LOCATIONS] = location->number;
	memcpy(key + KEY_LOCATIONS + 1, parent->key + KEY_LOCATIONS,
	       (words - KEY_LOCATIONS) * sizeof(u32));
	return row_table_get(&aggregation->rows, key, words + 1);
}

/* A call's note is the number of its row. */
static int enter(void *ctx, struct call *call, const struct call *caller)
{
	struct call_weights *weights = ctx;
	struct aggregation *aggregation = weights->aggregation;
	const struct row *parent = caller ? aggregation->rows.rows.items[caller->note]
					  : thread_row(weights, call->task);
	u64 id = parent ? (u64)parent->number << 32 | call->function->number : 0;
	struct row *row = parent ? idmap_get(&weights->children, id) : NULL;

	if (unlikely(!row)) {
		row = parent ? add_child(weights, parent, call->function) : NULL;
		weights->has_failed = true;
		if (!row || !idmap_put(&weights->children, id, row))
			return error_nomem(weights->err);
		if (!aggregation_fits(aggregation))
			return PTD_E_LIMIT;
		weights->has_failed = false;
	}
	call->note = row->number;
	return 0;
}

static int leave(void *ctx, const struct call *call)
{
	struct call_weights *weights = ctx;
	struct aggregation *aggregation = weights->aggregation;
	u64 weight = call->timed ? call->span - call->in_callees : 1;

	if (!call->wanted || weights->has_failed)
		return 0;
	weights->event->is_timer |= call->timed;
	weight_total_add(&weights->event->sides[weights->side],
			 &(const struct weight_total){ .samples = 1,
						       .weight = weight,
						       .lightest = weight,
						       .heaviest = weight,
						       .has_stacks = true });
	row_weights_add(&aggregation->rows.rows.items[call->note]->sides[weights->side],
			&(const struct row_weights){ 1, weight, weight });
	return 0;
}

int aggregate_calls(struct aggregation *aggregation, struct pairing *pairing, enum side side)
{
	const struct report_event draft = {
		.name = code_table_name(&aggregation->code, CALLS_EVENT, strlen(CALLS_EVENT)),
	};
	struct call_weights weights = {
		.aggregation = aggregation,
		.event = draft.name ? report_events_get(&aggregation->events, &draft, side) : NULL,
		.side = side,
		.err = pairing->setup.err,
	};
	const struct call_sink sink = { .ctx = &weights, .enter = enter, .leave = leave };
	int result = weights.event ? pairing_deliver(pairing, &sink) : error_nomem(weights.err);

	aggregation->of_calls |= side == SIDE_CURRENT;
	idmap_free(&weights.children);
	vec_free(&weights.key);
	return aggregation_finish(aggregation, &pairing->setup, side, result);
}
