/* SPDX-License-Identifier: GPL-2.0-only */
/* Encodes the events of a trace as records, on the workers. */
#ifndef PTD_INJECT_SYNTH_RECORDS_H
#define PTD_INJECT_SYNTH_RECORDS_H

#include "event/sink.h"
#include "inject/synth_events.h"

/* What a run can end with besides the usual failures. Workers leave no message. */
enum synth_failure {
	SYNTH_SCATTERED_IDS = 1,
	SYNTH_TOO_LARGE,
};

/* The context of the sink. */
struct synth_encoding {
	struct synth_events *events;
	bool swap, swaps_payloads;
};

/* One for each record of a batch, so that the writing thread need not look at the records. */
struct synth_mark {
	u64 stamp; /* the highest in the batch so far */
	size_t end;
	bool is_timed;
	struct synth_event *undeclared; /* if the sample still lacks that event's id */
};

/* The end of a batch's output, after its records and its marks. */
struct synth_batch {
	size_t count;
	bool has_undeclared;
	u64 first_time, last_time; /* of its samples, or zero */
};

/* A sink with all but its `write`. */
struct event_sink synth_records_sink(struct synth_encoding *encoding);

static inline const struct synth_batch *synth_batch_in(const struct buf *out)
{
	return (const struct synth_batch *)(out->data + out->size) - 1;
}

static inline const struct synth_mark *synth_marks_of(const struct synth_batch *batch)
{
	return (const struct synth_mark *)batch - batch->count;
}

/* Declares the event of a sample that was encoded without its id, and fills that in. */
int synth_record_complete(const struct synth_encoding *encoding, struct synth_event *event,
			  u8 *record);

#endif
