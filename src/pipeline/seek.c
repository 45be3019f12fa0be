// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/seek.h"

/* A hit can be preempted more than once. */
#define DEPARTURES_KEPT 3

/* What a thread did around the window. */
struct departures {
	u64 times[DEPARTURES_KEPT]; /* its last ones before it, latest first */
	bool runs_in_window;
};

static void note_departure(struct departures *departures, u64 time)
{
	for (size_t i = 0; i < DEPARTURES_KEPT; i++) {
		u64 earlier = MIN(departures->times[i], time);

		departures->times[i] = MAX(departures->times[i], time);
		time = earlier;
	}
}

static bool note_sched_rows(const struct aux_queue *queue, struct time_range window,
			    struct idmap *threads, struct arena *arena)
{
	struct spill_cursor cursor = { 0 };

	spill_cursor_open(&cursor, &queue->sched_rows);
	for (size_t i = 0; i < queue->sched_rows.count; i++) {
		struct sched_row sched = *(const struct sched_row *)spill_row(&cursor, i);
		u64 left = i + 1 < queue->sched_rows.count
				   ? ((const struct sched_row *)spill_row(&cursor, i + 1))->since
				   : UINT64_MAX;
		struct departures *departures = idmap_get(threads, (uintptr_t)sched.thread);

		if (sched.since > window.last)
			break;
		if (!departures) {
			departures = arena_alloc(arena, sizeof(*departures));
			if (!departures || !idmap_put(threads, (uintptr_t)sched.thread, departures))
				return false;
		}
		if (left < window.first)
			note_departure(departures, left);
		else
			departures->runs_in_window = true;
	}
	return !cursor.failed;
}

/* A thread's first words in the window may end a hit that it began before it last left a CPU. */
u64 seek_time(const struct event_setup *setup)
{
	const struct aux_index *trace = setup->trace;
	u64 time = setup->filter.by_time && trace->config.timed ? setup->filter.window.first : 0;
	struct idmap threads = { 0 };
	struct arena arena = { 0 };

	if (!time || !setup->itrace.ptwrite || !trace->config.ptwrite)
		return time;
	vec_for_each(queue, &trace->queues)
		if (!note_sched_rows(*queue, setup->filter.window, &threads, &arena))
			time = 0;
	idmap_for_each(slot, &threads) {
		const struct departures *departures = slot->value;

		for (size_t i = 0;
		     i < DEPARTURES_KEPT && departures->runs_in_window && departures->times[i]; i++)
			time = MIN(time, departures->times[i]);
	}
	idmap_free(&threads);
	arena_free(&arena);
	return time;
}

int seek_queue(const struct event_setup *setup, const struct aux_queue *queue, u64 time,
	       u64 chunk_size, u64 *position)
{
	u64 low = 0, high = time ? queue_size(queue) / chunk_size + 1 : 0, found = 0;

	while (low + 1 < high) {
		u64 middle = low + (high - low) / 2, psb;
		int result = setup->trace->decoder->sync_time(
			setup->trace, queue, middle * chunk_size, &psb, setup->err);

		if (result)
			return result;
		*(psb < time ? &low : &high) = middle;
		found = psb < time ? psb : found;
	}

	/* A segment can be longer than a chunk, so go back until the PSB is an earlier one. */
	for (u64 step = 1, psb = found; low && psb >= found; step *= 2) {
		low -= MIN(step, low);

		int result = setup->trace->decoder->sync_time(setup->trace, queue, low * chunk_size,
							      &psb, setup->err);

		if (result)
			return result;
	}
	*position = low * chunk_size;
	return 0;
}
