/* SPDX-License-Identifier: GPL-2.0-only */
/* One worker of the aggregator: aggregator.c weighs its events, and rows_by_*.c find their rows. */
#ifndef PTD_REPORT_AGGREGATOR_STATE_H
#define PTD_REPORT_AGGREGATOR_STATE_H

#include "report/aggregator.h"
#include "report/known_chains.h"

#define TASK_CACHE_BITS 8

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
	struct idmap by_location; /* a row for each function, and then NULL */

	/*
	 * By the number of a location, for its last prefix. This is dense enough to stay in cache.
	 */
	VEC(struct location_rows) latest;
	struct known_chains chains;
	struct arena arena;
	size_t size;
};

/* What follows from a task and an event alone. */
struct task_keys {
	const struct task *task;
	const struct worker_event *event;
	const struct interned *comm;
	const struct interned *prefix; /* if the keys allow one here */
};

/* A stack's key is `words` from `first` on. */
struct stack_key {
	VEC(u32) words;
	size_t first;
	u64 hash;
	u64 weight;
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

	struct idmap events; /* by the address of their type or name */
	struct arena arena;
	struct task_keys tasks[1 << TASK_CACHE_BITS];

	struct stack_key stack, pending;
	struct buf text;
	struct spill_cursor switches;
};

/* These return false if memory ran out. */
bool add_by_keys(struct aggregator *worker, const struct worker_event *own,
		 const struct value_subject *subject, u64 weight);
bool add_by_stack(struct aggregator *worker, const struct worker_event *own,
		  const struct ptd_event *event, u64 weight);

/* A stack waits for the next, while its row is fetched from memory. This adds the last one. */
bool add_pending_stack(struct aggregator *worker);

/* For when the worker's rows are freed. */
void forget_frame_rows(struct aggregator *worker);

/* Its `comm` is NULL if memory ran out. */
static inline struct task_keys *keys_of_task(struct aggregator *worker,
					     const struct worker_event *own,
					     const struct ptd_event *event)
{
	const struct task *task = event->context->task;
	struct task_keys *known =
		&worker->tasks[hash_u64((uintptr_t)task + own->number) >> (64 - TASK_CACHE_BITS)];

	if (unlikely(known->task != task || known->event != own || !known->comm))
		*known = (struct task_keys){ .task = task,
					     .event = own,
					     .comm = code_cache_name(&worker->code, task->comm,
								     strlen(task->comm)) };
	return known;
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

#endif
