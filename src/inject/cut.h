/* SPDX-License-Identifier: GPL-2.0-only */
/* Passes on the records that a filter accepts, and those without which they would read wrongly. */
#ifndef PTD_INJECT_CUT_H
#define PTD_INJECT_CUT_H

#include "inject/held_records.h"
#include "inject/trace_cut.h"

struct cut {
	struct event_setup *setup;
	struct copier *copier;
	bool needs_time_order; /* of the records that it is given */

	bool cuts_trace;
	bool keeps_trace; /* whole, as it is not Intel PT */
	struct trace_cut trace;

	u64 horizon;	/* no later name or mapping matters */
	u64 last_round; /* the writer's count of records after it */
	struct held_records
		counts; /* by counter: the sample that the next one's period starts from */
	struct held_records
		hw_ids; /* by queue: the assignments in force before the part that is kept */
	struct idmap unresolved; /* the threads whose kept samples await their call chains */
};

/* Without `cuts_trace`, the caller sees to an Intel PT trace. Close the cut whatever happens. */
int cut_open(struct cut *cut, struct event_setup *setup, struct copier *copier, bool cuts_trace);
void cut_close(struct cut *cut);

/* Copies what is to be kept of a record. With `cuts_trace`, that includes its trailing data. */
int cut_record(struct cut *cut, const struct ptd_record *record);

/* Writes a FINISHED_ROUND record, unless it would be pointless or untrue. */
int cut_end_round(struct cut *cut);

/* After the last record. */
int cut_finish(struct cut *cut);

#endif
