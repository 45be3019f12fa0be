// SPDX-License-Identifier: GPL-2.0-only
#include "inject/keep_range.h"

#include <inttypes.h>
#include <stdio.h>

#include "pipeline/seek.h"

#define EMPTY_RANGE ((struct keep_range){ UINT64_MAX, 0 })

/* Room for a few hits nested in one another. A longer chain has lost a word somewhere. */
#define CHAIN_WORDS_MAX (4 * (1 + PTW_ARGS_MAX))

/* What the search returns to end its run early. */
#define SEARCH_IS_OVER 1

static void widen(struct keep_range *range, u64 first, u64 last)
{
	range->first = MIN(range->first, first);
	range->last = MAX(range->last, last);
}

static struct keep_range wanted_time(const struct filter *filter)
{
	return filter->by_time ? (struct keep_range){ filter->window.first, filter->window.last }
			       : (struct keep_range){ 0, UINT64_MAX };
}

/* Adds what is wanted of the time that a thread had the queue, under each name that it bore. */
static void add_sched_row(const struct event_setup *setup, const struct thread *thread,
			  struct keep_range sched, struct keep_range *range)
{
	const struct filter *filter = &setup->filter;
	struct keep_range wanted = wanted_time(filter);
	u64 last = MIN(sched.last, wanted.last);

	for (u64 first = MAX(sched.first, wanted.first), until; first <= last; first = until) {
		until = UINT64_MAX;

		const struct task *task =
			machine_context(&setup->machine, thread, first, &until).task;

		if (filter_accepts_thread(filter, task->pid, task->tid) &&
		    filter_accepts_comm(filter, task->comm))
			widen(range, first, MIN(until, last));
		if (until == UINT64_MAX)
			break;
	}
}

static int add_sched_rows(const struct event_setup *setup, const struct aux_queue *queue,
			  struct keep_range *range)
{
	struct spill_cursor cursor = { 0 };
	struct sched_row sched = { .thread = queue->thread };

	spill_cursor_open(&cursor, &queue->sched_rows);
	for (size_t i = 0; i < queue->sched_rows.count; i++) {
		const struct sched_row *next = spill_row(&cursor, i);

		if (cursor.failed)
			return spill_error(setup->err);
		/* The trace before the first switch may be taken for that thread's. */
		add_sched_row(setup, i ? sched.thread : next->thread,
			      (struct keep_range){ sched.since, next->since }, range);
		sched = *next;
	}
	add_sched_row(setup, sched.thread, (struct keep_range){ sched.since, UINT64_MAX }, range);
	return 0;
}

/* Whether --event may name something that comes from the trace. */
static bool wants_trace(const struct event_setup *setup)
{
	const struct filter *filter = &setup->filter;

	vec_for_each(name, &filter->events.names) {
		atomic_bool has_matched = false;
		const struct filter only = { .events = { .names = { name, 1, 1 },
							 .has_matched = &has_matched } };
		bool is_sampled = false;

		vec_for_each(each, &setup->recording->attrs) {
			const struct event_attr *attr = *each;

			if (!filter_accepts_event(&only, attr->name))
				continue;
			if (attr == setup->trace->config.event ||
			    attr->wire.flags & ATTR_AUX_OUTPUT)
				return true;
			is_sampled = true;
		}
		if (!is_sampled || strchr(*name, '*'))
			return true;
	}
	return !filter->events.names.count;
}

/* The words of one thread from a header on, until no hit is open. */
struct chain {
	unsigned int owed;
	unsigned int count;
	bool is_wanted;
	struct chain_word {
		u64 time;
		s32 cpu;
	} words[CHAIN_WORDS_MAX];
};

struct hit_search {
	const struct event_setup *cut;
	struct keep_range *ranges;
	struct idmap chains; /* by thread, while they are open */
	struct chain *spare;
	size_t wanted_open;
};

static void add_word(struct hit_search *search, s32 tid, struct chain_word word)
{
	const struct aux_queue *queue = aux_queue_at(search->cut->trace, word.cpu, tid);

	if (queue)
		widen(&search->ranges[queue->number], word.time, word.time);
}

static void close_chain(struct hit_search *search, s32 tid)
{
	struct chain *chain = idmap_remove(&search->chains, (u32)tid);

	if (!chain)
		return;
	for (size_t i = 0; chain->is_wanted && i < chain->count; i++)
		add_word(search, tid, chain->words[i]);
	search->wanted_open -= chain->is_wanted;
	free(search->spare);
	search->spare = chain;
}

static struct chain *open_chain(struct hit_search *search, s32 tid)
{
	if (!search->spare)
		search->spare = malloc(sizeof(*search->spare));

	struct chain *chain = search->spare;

	if (!chain || !idmap_put(&search->chains, (u32)tid, chain))
		return NULL;
	search->spare = NULL;
	chain->owed = chain->count = 0;
	chain->is_wanted = false;
	return chain;
}

static int follow_word(void *ctx, const struct ptd_event *event, struct buf *out UNUSED)
{
	struct hit_search *search = ctx;
	const struct filter *filter = &search->cut->filter;
	struct chain *chain = idmap_get(&search->chains, (u32)event->tid);
	bool is_word = event->kind == PTD_EVENT_PTWRITE;
	bool is_header = is_word && payload_is_header(event->ptwrite.word.payload);

	if (event->time > wanted_time(filter).last && !search->wanted_open)
		return SEARCH_IS_OVER;
	if (!chain && !is_header)
		return 0;
	if (!chain && !(chain = open_chain(search, event->tid)))
		return error_nomem(search->cut->err);
	if (!chain->is_wanted && event_passes(filter, event)) {
		chain->is_wanted = true;
		search->wanted_open++;
	}
	chain->words[chain->count++] = (struct chain_word){ event->time, event->cpu };
	chain->owed += is_header ? header_arguments(event->ptwrite.word.payload) : -1U;
	if (!is_word || !chain->owed || chain->count == CHAIN_WORDS_MAX)
		close_chain(search, event->tid);
	return 0;
}

/*
 * A thread can be preempted inside a probe hit, and finish it at any time on any CPU. Only the
 * words themselves tell where, so they are decoded: a hit with one word wanted is kept whole.
 */
static int add_split_hits(const struct event_setup *cut, struct keep_range *ranges)
{
	struct hit_search search = { .cut = cut, .ranges = ranges };
	const struct event_sink sink = { .ctx = &search, .event = follow_word };
	u64 start = seek_time(cut);
	char from_start[2 * DIGITS_MAX];
	const struct event_request request = {
		.filter.time = start ? from_start : NULL,
		.itrace = "we",
		.jobs = cut->request->jobs,
		.words = true,
		.trace_only = true,
	};
	struct event_setup setup;

	snprintf(from_start, sizeof(from_start), "%" PRIu64 ".%09" PRIu64 ",", start / NSEC_PER_SEC,
		 start % NSEC_PER_SEC);

	int result = event_setup_open(&setup, cut->recording, &request, cut->err);

	if (!result)
		result = pipeline_run(&setup, &sink);
	event_setup_close(&setup);
	idmap_for_each(slot, &search.chains) {
		struct chain *chain = slot->value;

		for (size_t i = 0; chain->is_wanted && i < chain->count; i++)
			add_word(&search, (s32)slot->key, chain->words[i]);
		free(chain);
	}
	idmap_free(&search.chains);
	free(search.spare);
	return MIN(result, 0);
}

int keep_ranges_find(const struct event_setup *setup, struct keep_range *ranges)
{
	const struct aux_index *trace = setup->trace;
	bool is_timed = aux_stamps_are_times(trace), is_wanted = wants_trace(setup);
	/* Without times, there is no telling where a hit went on. */
	bool needs_every_cpu = !is_timed && trace->config.ptwrite;
	int result = 0;

	vec_for_each(each, &trace->queues) {
		const struct aux_queue *queue = *each;
		struct keep_range *range = &ranges[queue->number];

		*range = EMPTY_RANGE;
		if (result || !is_wanted ||
		    !(filter_accepts_cpu(&setup->filter, queue->cpu) || needs_every_cpu))
			continue;
		if (queue->cpu < 0 || (is_timed && trace->has_switches))
			result = add_sched_rows(setup, queue, range);
		else
			*range = wanted_time(&setup->filter);
		if (!is_timed && !keep_range_is_empty(*range))
			*range = (struct keep_range){ 0, UINT64_MAX };
	}
	if (result || !is_wanted || !is_timed || !trace->config.ptwrite)
		return result;
	return setup->filter.by_time || setup->filter.by_place ? add_split_hits(setup, ranges) : 0;
}
