/* SPDX-License-Identifier: GPL-2.0-only */
/* What a run over the events of a recording is asked for, and what it hands them to. */
#ifndef PTD_EVENTS_REQUEST_H
#define PTD_EVENTS_REQUEST_H

#include "events/event.h"
#include "events/filter.h"

struct event_run;

/* A zeroed request asks for every event that needs no traced code. */
struct event_request {
	struct filter_spec filter;
	const char *itrace;
	const char *engine;
	const char *probes;
	const char *symfs;
	const char *kallsyms;
	const char *const *fetches;
	size_t fetch_count;
	unsigned int jobs;
	bool words;	  /* every PTWRITE word, and no hits */
	bool call_depths; /* branches have their `depth` */
	bool call_flow;	  /* all branches, and errors, whatever `itrace` says */
	bool trace_only;  /* no samples from records */

	/* Side-band records to deliver as events: BIT() of each kernel type. */
	u64 records;
	bool rounds; /* FINISHED_ROUND records too */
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

/* Branches of one thread that follow each other, and have passed the filters. */
struct branch_row {
	struct ptd_event *event; /* has all that they share */
	const struct aux_item *items;
	size_t count;
};

/* Makes the row's event that of one of its items. */
static inline const struct ptd_event *branch_row_event(const struct branch_row *row,
						       const struct aux_item *item)
{
	struct ptd_event *event = row->event;

	event->stamp = item->time;
	event->time = event->timed ? item->time : 0;
	event->branch.from = item->branch.from;
	event->branch.to = item->branch.to;
	event->branch.flags = item->flags;
	event->branch.return_to = item->branch.from + item->length;
	return event;
}

/* Timed items of one chunk, of any threads, that no filter by time or place applies to. */
struct item_row {
	const struct aux_chunk *chunk;
	const struct aux_item *first; /* a PEBS record, or the header of a plain hit */
	const struct aux_item *end;
	u64 through;				    /* the latest time that belongs to the row */
	const struct event_type *const *pebs_types; /* by attr_index */
	struct event_scratch *scratch;
	struct event_counts *counts; /* for the sink to add to */
};

/* Each function returns 0, or what the run is to end with. Only `event` is required. */
struct event_sink {
	void *ctx;

	/*
	 * If set, `event` runs on the workers, for many events at once, and appends to `out`;
	 * `write` then gets all that was appended, in order, on the calling thread. Otherwise
	 * `event` runs on the calling thread in order, as worker 0, and `write` after each batch.
	 */
	bool parallel;

	/* Once the recording's events and probes are known, and before any event. */
	int (*start)(void *ctx, const struct event_run *run);
	int (*event)(void *ctx, const struct ptd_event *event, unsigned int worker,
		     struct buf *out);
	int (*write)(void *ctx, struct buf *out);

	/* If set, it takes the place of `event` for most branches. */
	int (*branches)(void *ctx, const struct branch_row *row, unsigned int worker,
			struct buf *out);

	/* If set, it is offered such items before `event`. It returns the first that it leaves. */
	const struct aux_item *(*row)(void *ctx, const struct item_row *row, unsigned int worker,
				      struct buf *out);
};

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
