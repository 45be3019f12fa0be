/* SPDX-License-Identifier: GPL-2.0-only */
/* One sorted supply of parcels for the timeline: a queue of the trace, or the feed of records. */
#ifndef PTD_EVENTS_SOURCE_H
#define PTD_EVENTS_SOURCE_H

#include "events/feed.h"

struct source {
	const struct trace_queue *queue; /* NULL for the feed */
	u64 next_rank;
	u64 horizon; /* nothing that is still to come from it is earlier */

	struct parcel *first, *last; /* ready, and not yet all in batches */
	struct parcel *assembling;   /* the first of those with stints left to assemble */

	u64 position;			       /* of the next chunk to ask for */
	struct parcel *ordered, *last_ordered; /* chunks that the workers have been asked for */
	size_t ordered_count;
	size_t ordered_max;
	u64 chunk_size;
	u8 core_ratio; /* the last that --itrace=p showed */
};

/* Ties in time go to the source with the lower `number`. */
struct source source_new(const struct trace_queue *queue, u64 number);

/* Takes over a parcel that is ready. */
void source_append(struct source *source, struct parcel *parcel);

/* Asks the workers for chunks ahead of need. */
int source_order_ahead(struct source *source, struct event_run *run);

/* Waits for the next chunk, and appends it unless it is empty. There is one on order. */
int source_receive(struct source *source, struct event_run *run);

/* Drops the first parcel. */
void source_shift(struct source *source);

/* After the workers have stopped. */
void source_close(struct source *source);

#endif
