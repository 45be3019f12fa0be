/* SPDX-License-Identifier: GPL-2.0-only */
/* A buffer holds what one source gave next: some records, or a decoded chunk of a trace. */
#ifndef PTD_PIPELINE_SOURCE_BUFFER_H
#define PTD_PIPELINE_SOURCE_BUFFER_H

#include "pipeline/state.h"
#include "session/order.h"

/* A record that is to be an event, with what the events before it have made true. */
struct entry {
	u64 time; /* for ordering: never lower than that of the entry before */
	struct ptd_record record;
	struct context context;
	const struct event_type *type;
	struct entry_extra *extra; /* rarely set */

	/*
	 * If there are any, it stands for these elements of its buffer's `samples`, and no record.
	 */
	u32 first_samples, samples_count;
};

struct entry_extra {
	bool is_withdrawn; /* it has moved to a later buffer */
	bool is_counter;   /* it stands for one counter of the sample's group: */
	u64 id;
	u64 period;
	struct words deferred;
	const char *cgroup;
};

/* Plain samples of one thread, from a run that the next element goes on with unless `is_last`. */
struct thread_samples {
	struct sorted_run run;
	struct context context;
	bool is_last;
};

/* Each lane is sorted by time. Equal times go by source, then buffer, then lane. */
enum lane {
	LANE_ITEMS,
	LANE_PEBS,
	LANE_ENTRIES,
	LANES,
};

struct source_buffer {
	struct job job; /* decodes `chunk` */
	struct pipeline *pipeline;
	struct source_buffer *next;
	size_t references;
	int result;
	struct error error;

	struct aux_chunk chunk;
	VEC(struct entry) entries;
	VEC(struct thread_samples) samples;
	VEC(struct block *) blocks; /* that the entries point into */
	struct arena extras;
	size_t load;	   /* see record_load() */
	size_t unresolved; /* entries that wait for the rest of their call chain */

	/* The merge's progress through it. */
	u64 rank;
	u64 first_time;
	size_t taken[LANES];
	size_t spans_stitched;
	bool is_spooled;
	u64 spool_offset;
};

/* An empty buffer with one reference. NULL if memory ran out. */
struct source_buffer *source_buffer_new(struct pipeline *pipeline);
void source_buffer_drop(struct source_buffer *buffer);
void source_buffers_free_spare(struct pipeline *pipeline);

/* The elements of a lane all start with their time. */
struct lane_view {
	const char *elements;
	size_t size;
	size_t count;
};

static inline struct lane_view source_buffer_lane(const struct source_buffer *buffer,
						  enum lane lane)
{
	const struct aux_items *items =
		lane == LANE_ITEMS ? &buffer->chunk.items : &buffer->chunk.pebs;

	if (lane == LANE_ENTRIES)
		return (struct lane_view){ (const char *)buffer->entries.items,
					   sizeof(struct entry), buffer->entries.count };
	return (struct lane_view){ (const char *)items->items, sizeof(struct aux_item),
				   items->count };
}

static inline u64 lane_time(const struct lane_view *view, size_t index)
{
	return load_u64(view->elements + index * view->size, false);
}

#endif
