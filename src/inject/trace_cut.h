/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Cuts an Intel PT trace. Of each queue, one part is kept, from PSB to PSB, along with the
 * records that decoding it takes.
 */
#ifndef PTD_INJECT_TRACE_CUT_H
#define PTD_INJECT_TRACE_CUT_H

#include "inject/copier.h"
#include "pipeline/pipeline.h"

/* A place in a queue's stream, by two of its measures. */
struct trace_place {
	u64 file_offset;
	u64 aux_offset;
};

struct queue_cut {
	bool is_kept;
	struct trace_place begin, end;
	u64 first_buffer_end; /* in the file, without its padding */

	/* The records that say which thread ran are needed between these times. */
	u64 since, until;
	u64 begin_time; /* of its first PSB */
};

struct trace_cut {
	const struct aux_index *trace;
	struct queue_cut *queues; /* by their numbers */
	u64 until;		  /* the latest of theirs */
};

/* Decides what to keep for the run's filter. Free the cut whatever this returns. */
int trace_cut_plan(struct trace_cut *cut, const struct event_setup *setup);
void trace_cut_free(struct trace_cut *cut);

/* What is kept of the queue that a record is about. NULL if that is nothing. */
const struct queue_cut *trace_cut_of(const struct trace_cut *cut, const struct ptd_record *record);

/* Each passes on as much of such a record as is kept. The first gives its data to the copier. */
int trace_cut_auxtrace(const struct trace_cut *cut, const struct ptd_record *record,
		       const struct bound_tool *next, struct copier *copier);
int trace_cut_aux(const struct trace_cut *cut, const struct ptd_record *record,
		  const struct bound_tool *next);

#endif
