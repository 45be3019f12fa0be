/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The records of a recording as parcels, in time order. On the way it follows threads and maps,
 * splits the samples of a group into their counters, and joins deferred call chains.
 */
#ifndef PTD_EVENTS_FEED_H
#define PTD_EVENTS_FEED_H

#include "events/parcel.h"
#include "session/order.h"

struct feed {
	struct event_run *run;

	/* Takes over a parcel that is ready. */
	int (*deliver)(void *ctx, struct parcel *parcel);
	void *ctx;

	struct order order;
	bool in_file_order;
	bool is_done;
	u64 time; /* of the last entry */
	struct parcel *filling;
	struct parcel *held, *last_held; /* until their call chains are whole */
	size_t held_count;
	struct idmap waiting;  /* from a thread to its samples that lack their user part */
	struct idmap counters; /* from an id to its last value */
	struct arena arena;
};

/* The first three members are set. Close the feed whatever this returns, after its parcels. */
int feed_open(struct feed *feed);

/* Reads on, until it has filled a parcel or `is_done`. */
int feed_advance(struct feed *feed);

/* Delivers what there is, however little. */
int feed_flush(struct feed *feed);

void feed_close(struct feed *feed);

/* Whether a record is of a kind that makes an event in this run. */
static inline bool feed_wants(const struct event_run *run, const struct ptd_record *record)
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
struct entry *feed_append(struct feed *feed, const struct ptd_record *record);
struct entry_extra *entry_extra(struct parcel *parcel, struct entry *entry);

#endif
