/* SPDX-License-Identifier: GPL-2.0-only */
/* A pipeline while it runs. Nothing outside this folder sees it. */
#ifndef PTD_PIPELINE_STATE_H
#define PTD_PIPELINE_STATE_H

#include <pthread.h>

#include "base/ordered_jobs.h"
#include "pipeline/pipeline.h"
#include "stacks/walk.h"
#include "values/value_filter.h"

struct pipeline_worker {
	struct emitter emitter;
	void *sink_state;
	struct field_list values; /* what ptd_event_value() has returned for the current event */
	struct value_filter value_filter;
	struct stack_walker stack_walker;
};

struct pipeline {
	struct event_setup *setup;
	const struct event_sink *sink;
	struct error *err;

	const struct aux_decoder *aux; /* NULL without a trace */
	void *decoder;
	struct aux_plan plan;
	struct thread_stacks *stacks; /* NULL if no event needs them */

	unsigned int worker_count;
	struct pipeline_worker *workers[WORKERS_MAX]; /* each made by its own thread */
	struct ordered_jobs batches;
	struct source_buffer *spare_buffers;

	/* A batch needs room for its output only from when it starts, so few such buffers exist. */
	VEC(struct buf) spare_outputs;
	pthread_mutex_t outputs_lock;
};

/* Makes the worker on first use. Returns what the sink's `worker_open` does, or PTD_E_NOMEM. */
int pipeline_emitter(struct pipeline *pipeline, unsigned int number, struct emitter **emitter);

#endif
