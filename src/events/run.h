/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One run over the events of a recording.
 *
 * Sources make buffers: feed.c from records, and the workers from chunks of a trace. timeline.c
 * cuts the buffers of all sources into batches by time, and batch.c, in the workers again, merges
 * each batch and hands its events to the sink. Where the cuts fall depends on the recording
 * alone, so the result does not depend on the number of workers.
 */
#ifndef PTD_EVENTS_RUN_H
#define PTD_EVENTS_RUN_H

#include "base/ordered_jobs.h"
#include "events/catalog.h"
#include "events/itrace.h"
#include "events/request.h"
#include "intel-pt/flow/blocks.h"
#include "intel-pt/flow/flow.h"
#include "intel-pt/scan.h"

struct event_worker {
	struct event_scratch scratch;
	struct event_counts counts;
	struct packet_scan scan;
	struct blocks blocks;
};

/* An event that the flow makes, and the recording does not have. */
struct flow_type {
	struct event_type type;
	struct event_attr attr;
	char name[24];
};

struct event_run {
	struct recording *recording;
	const struct event_request *request;
	const struct event_sink *sink;
	struct error *err;

	enum arch arch;
	struct filter filter;
	struct itrace itrace;
	struct catalog catalog;
	struct fetch_set fetches;
	struct binaries *binaries;
	struct machine machine;

	bool has_trace;
	bool has_pebs;
	bool has_records; /* that would be events; with a trace, the index found out */
	struct aux_index trace;
	struct trace_options trace_options;
	const struct event_type **pebs_types; /* a copy of the catalog's, which may yet grow */

	struct flow_options flow_options;
	struct flow_type branch_type, instruction_type;
	u32 shown_branches;	      /* those with any of these flags */
	struct flow_history *history; /* NULL if no event needs one */

	unsigned int worker_count;
	struct event_worker **workers; /* each made by its own thread, on first use */
	struct pool *pool;
	struct ordered_jobs jobs;
	struct source_buffer *spare_buffers;
	struct event_counts counts; /* complete once the run is over */
};

/* Prepares a run, which must not move afterwards. Close it whatever this returns. */
int event_run_open(struct event_run *run, struct recording *recording,
		   const struct event_request *request, struct error *err);

/* Fails with PTD_E_ARGUMENT if the recording's events have no times. */
int event_run_require_times(const struct event_run *run);

/* Once for each run. */
int event_run_deliver(struct event_run *run, const struct event_sink *sink);
void event_run_close(struct event_run *run);

/* NULL if memory ran out. */
struct event_worker *event_run_worker(struct event_run *run, unsigned int number);

#endif
