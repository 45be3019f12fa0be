// SPDX-License-Identifier: GPL-2.0-only
#include "inject/reach.h"

#include <inttypes.h>
#include <stdio.h>

#include "events/seek.h"

#define NO_REACH ((struct reach){ UINT64_MAX, 0 })

/* Room for a few hits nested in one another. A longer chain has lost a word somewhere. */
#define CHAIN_WORDS_MAX (4 * (1 + PTW_ARGS_MAX))

/* What the search returns to end its run early. */
#define SEARCH_IS_OVER 1

static void widen(struct reach *reach, u64 first, u64 last)
{
	reach->first = MIN(reach->first, first);
	reach->last = MAX(reach->last, last);
}

static struct reach wanted_time(const struct filter *filter)
{
	return filter->by_time ? (struct reach){ filter->window.first, filter->window.last }
			       : (struct reach){ 0, UINT64_MAX };
}

/* Adds what is wanted of the time that a thread had the queue, under each name that it bore. */
static void add_stay(const struct event_run *run, const struct thread *thread, struct reach stay,
		     struct reach *reach)
{
	const struct filter *filter = &run->filter;
	struct reach wanted = wanted_time(filter);
	u64 last = MIN(stay.last, wanted.last);

	for (u64 first = MAX(stay.first, wanted.first), until; first <= last; first = until) {
		until = UINT64_MAX;

		const struct task *task =
			machine_context(&run->machine, thread, first, &until).task;

		if (filter_accepts_thread(filter, task->pid, task->tid) &&
		    filter_accepts_comm(filter, task->comm))
			widen(reach, first, MIN(until, last));
		if (until == UINT64_MAX)
			break;
	}
}

static int add_stays(const struct event_run *run, const struct trace_queue *queue,
		     struct reach *reach)
{
	struct ledger_cursor cursor = { 0 };
	struct stay_row stay = { .thread = queue->thread };

	ledger_open(&cursor, &queue->stays);
	for (size_t i = 0; i < queue->stays.count; i++) {
		const struct stay_row *next = ledger_row(&cursor, i);

		if (cursor.failed)
			return ledger_error(run->err);
		/* The trace before the first stay may be taken for that thread's. */
		add_stay(run, i ? stay.thread : next->thread,
			 (struct reach){ stay.since, next->since }, reach);
		stay = *next;
	}
	add_stay(run, stay.thread, (struct reach){ stay.since, UINT64_MAX }, reach);
	return 0;
}

/* Whether --event may name something that comes from the trace. */
static bool wants_trace(const struct event_run *run)
{
	const struct filter *filter = &run->filter;

	vec_for_each(name, &filter->events.names) {
		const struct filter only = { .events.names = { name, 1, 1 } };
		bool is_sampled = false;

		vec_for_each(each, &run->recording->attrs) {
			const struct event_attr *attr = *each;

			if (!filter_accepts_event(&only, attr->name))
				continue;
			if (attr == run->trace.config.event || attr->wire.flags & ATTR_AUX_OUTPUT)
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

struct search {
	const struct event_run *cut;
	struct reach *reaches;
	struct idmap chains; /* by thread, while they are open */
	struct chain *spare;
	size_t wanted_open;
};

static void add_word(struct search *search, s32 tid, struct chain_word word)
{
	const struct trace_queue *queue = trace_queue_at(&search->cut->trace, word.cpu, tid);

	if (queue)
		widen(&search->reaches[queue->number], word.time, word.time);
}

static void close_chain(struct search *search, s32 tid)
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

static struct chain *open_chain(struct search *search, s32 tid)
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

static int follow_word(void *ctx, const struct ptd_event *event, unsigned int worker UNUSED,
		       struct buf *out UNUSED)
{
	struct search *search = ctx;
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
static int add_split_hits(const struct event_run *cut, struct reach *reaches)
{
	struct search search = { .cut = cut, .reaches = reaches };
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
	struct event_run run;

	snprintf(from_start, sizeof(from_start), "%" PRIu64 ".%09" PRIu64 ",", start / NSEC_PER_SEC,
		 start % NSEC_PER_SEC);

	int result = event_run_open(&run, cut->recording, &request, cut->err);

	if (!result)
		result = event_run_deliver(&run, &sink);
	event_run_close(&run);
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

int reach_find(const struct event_run *run, struct reach *reaches)
{
	const struct trace *trace = &run->trace;
	bool is_timed = trace_stamps_are_times(trace), is_wanted = wants_trace(run);
	/* Without times, there is no telling where a hit went on. */
	bool needs_every_cpu = !is_timed && trace->config.ptwrite;
	int result = 0;

	vec_for_each(each, &trace->queues) {
		const struct trace_queue *queue = *each;
		struct reach *reach = &reaches[queue->number];

		*reach = NO_REACH;
		if (result || !is_wanted ||
		    !(filter_accepts_cpu(&run->filter, queue->cpu) || needs_every_cpu))
			continue;
		if (queue->cpu < 0 || (is_timed && trace->has_switches))
			result = add_stays(run, queue, reach);
		else
			*reach = wanted_time(&run->filter);
		if (!is_timed && !reach_is_empty(*reach))
			*reach = (struct reach){ 0, UINT64_MAX };
	}
	if (result || !is_wanted || !is_timed || !trace->config.ptwrite)
		return result;
	return run->filter.by_time || run->filter.by_place ? add_split_hits(run, reaches) : 0;
}
