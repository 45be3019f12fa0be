/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records of a recording as buffers, in time order. On the way it follows threads and maps,
 * splits the samples of a group into their counters, and joins deferred call chains.
 */
#ifndef PTD_EVENTS_RECORD_SOURCE_H
#define PTD_EVENTS_RECORD_SOURCE_H

#include "events/source_buffer.h"
#include "session/order.h"

struct record_source {
	struct event_run *run;

	/* Takes over a buffer that is ready. */
	int (*deliver)(void *ctx, struct source_buffer *buffer);
	void *ctx;

	struct order order;
	bool in_file_order;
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

/* Delivers what there is, however little. */
int record_source_flush(struct record_source *records);

void record_source_close(struct record_source *records);

/* Whether a record is of a kind that makes an event in this run. */
static inline bool record_source_wants(const struct event_run *run, const struct ptd_record *record)
{
	switch (record->type) {
	case PTD_RECORD_SAMPLE:
		return !run->request->trace_only;
	case PTD_RECORD_LOST:
		return true;
	case PTD_RECORD_LOST_SAMPLES:
		/* Those with no time are perf's own, and repeat what LOST records said. */
		return record_time(record) || record->misc & MISC_LOST_SAMPLES_BPF;
	case PTD_RECORD_FINISHED_ROUND:
		return run->request->rounds;
	default:
		return record_is_from_kernel(record) && run->request->records & BIT(record->type);
	}
}

/* For deferred.c. NULL if memory ran out. */
struct entry *record_source_append(struct record_source *records, const struct ptd_record *record);
struct entry_extra *entry_extra(struct source_buffer *buffer, struct entry *entry);

#endif
