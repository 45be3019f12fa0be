/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records of a recording as buffers, in time order. On the way it follows threads and maps,
 * splits the samples of a group into their counters, and joins deferred call chains.
 */
#ifndef PTD_PIPELINE_RECORD_SOURCE_H
#define PTD_PIPELINE_RECORD_SOURCE_H

#include "pipeline/source_buffer.h"
#include "session/loop.h"

struct record_source {
	struct pipeline *pipeline;

	/* Takes over a buffer that is ready. */
	int (*deliver)(void *ctx, struct source_buffer *buffer);
	void *ctx;

	struct record_loop loop;
	int stop; /* what the sink ended the run with while the stream paused */
	bool is_done;
	u64 time; /* of the last entry */
	struct source_buffer *filling;
	struct source_buffer *held, *last_held; /* until their call chains are whole */
	size_t held_count;
	struct idmap waiting;  /* from a thread to its samples that lack their user part */
	struct idmap counters; /* from an id to its last value */
	struct arena arena;
};

/* The first three members are set. Close the source whatever this returns, after its buffers. */
int record_source_open(struct record_source *records);

/* Reads on, until it has filled a buffer or `is_done`. */
int record_source_advance(struct record_source *records);

void record_source_close(struct record_source *records);

bool record_type_makes_events(const struct event_request *request, u32 type);

/* For deferred.c. NULL if memory ran out. */
struct entry *record_source_append(struct record_source *records, const struct ptd_record *record);
struct entry_extra *entry_extra(struct source_buffer *buffer, struct entry *entry);

#endif
