/* SPDX-License-Identifier: GPL-2.0-only */
/* A sink receives events, and an emitter is how a worker passes them to one. */
#ifndef PTD_EVENT_SINK_H
#define PTD_EVENT_SINK_H

#include "event/event.h"
#include "event/filter.h"

struct aux_item;
struct branch_row;
struct item_row;

/* Each function returns 0, or what the run is to end with. Only `event` is required. */
struct event_sink {
	void *ctx;

	/*
	 * If set, `event` runs on the workers, for many events at once. Otherwise, and where an
	 * event depends on all before it, it runs on the calling thread, in order.
	 */
	bool parallel;

	/* A worker's own state, made on its thread before its first event. The default is `ctx`. */
	int (*worker_open)(void *ctx, void **worker);
	int (*event)(void *worker, const struct ptd_event *event, struct buf *out);

	/* Where `event` ran: after the last event of each batch. */
	int (*end_batch)(void *worker, struct buf *out);

	/* On the calling thread: after each batch, in order, with what was appended to `out`. */
	int (*write)(void *ctx, struct buf *out);

	/* On the calling thread: for each state that was made, at the end of any run. */
	int (*worker_close)(void *ctx, void *worker);

	/* If set, it takes the place of `event` for most branches. See aux/rows.h. */
	int (*branches)(void *worker, const struct branch_row *row, struct buf *out);

	/* If set, it is offered such items before `event`. It returns the first that it leaves. */
	const struct aux_item *(*row)(void *worker, const struct item_row *row, struct buf *out);
};

/* Of the events that passed the filters on time and place. */
struct event_counts {
	u64 samples;
	u64 unknown_samples; /* with an id that no event has */
	u64 lost_samples;
	u64 pebs;
	u64 unattributed_pebs;
	u64 broken_pebs;
	u64 hits;
	u64 undefined_hits;
	u64 misdefined_hits; /* the definition with their id does not fit them */
	u64 unverified_hits;
	u64 incomplete_hits;
	u64 ptwrites;
	u64 suspect_ptwrites;
	u64 gaps[GAP_REASONS];
	u64 errors;
	u64 skipped_bytes;
};

struct emitter {
	struct event_sink sink;
	void *state; /* the sink's, for this worker */
	struct buf *out;
	unsigned int worker;
	struct event_counts counts;
	struct event_scratch scratch;
};

static ALWAYS_INLINE int emit(struct emitter *to, const struct ptd_event *event)
{
	to->scratch.fields_of = NULL;
	to->scratch.order++;
	return to->sink.event(to->state, event, to->out);
}

/* By its time and place. Slices go by the order of events, in which a record can be late. */
static ALWAYS_INLINE bool event_passes(const struct filter *filter, const struct ptd_event *event)
{
	if (filter->by_time &&
	    !(filter->slices ? filter_accepts_time(filter, event->stamp)
			     : event->timed && filter_accepts_time(filter, event->time)))
		return false;
	return filter_accepts_place(filter, event->cpu, event->pid, event->tid,
				    event->context->task->comm);
}

#endif
