// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/batch.h"
#include "pipeline/merge.h"
#include "pipeline/record_source.h"
#include "stacks/thread_stack.h"

int pipeline_emitter(struct pipeline *pipeline, unsigned int number, struct emitter **emitter)
{
	const struct event_sink *sink = pipeline->sink;
	const struct event_request *request = pipeline->setup->request;
	struct pipeline_worker *worker = pipeline->workers[number];

	if (likely(worker)) {
		*emitter = &worker->emitter;
		return 0;
	}
	worker = calloc(1, sizeof(*worker));
	if (!worker)
		return PTD_E_NOMEM;
	worker->sink_state = sink->ctx;

	int result = sink->worker_open ? sink->worker_open(sink->ctx, &worker->sink_state) : 0;

	if (result) {
		free(worker);
		return result;
	}
	pipeline->workers[number] = worker;
	*emitter = &worker->emitter;
	worker->emitter.sink = *sink;
	worker->emitter.state = worker->sink_state;
	worker->emitter.worker = number;
	worker->emitter.scratch.binaries = pipeline->setup->machine.binaries;
	worker->emitter.scratch.fetches = &pipeline->setup->fetches;
	if (pipeline->setup->casts.list.count)
		worker->emitter.scratch.casts = &pipeline->setup->casts;
	worker->emitter.scratch.arch = pipeline->setup->arch;
	worker->emitter.scratch.memory_is_big_endian =
		recording_memory_is_big_endian(pipeline->setup->recording);
	mapped_ranges_init(&worker->emitter.scratch.ranges);
	worker->emitter.scratch.stack_walker = &worker->stack_walker;
	worker->stack_walker.options =
		(struct stack_options){ request->max_stack, request->no_inline, request->srcline };
	value_filter_attach(&worker->value_filter, &pipeline->setup->filter, pipeline->setup->where,
			    *emitter);
	if (pipeline->stacks)
		thread_stacks_attach(pipeline->stacks, *emitter);
	return 0;
}

static void add_counts(struct event_counts *total, const struct event_counts *part)
{
	for (size_t at = 0; at < sizeof(*total); at += sizeof(u64))
		store_u64((u8 *)total + at,
			  load_u64((u8 *)total + at, false) +
				  load_u64((const u8 *)part + at, false),
			  false);
}

/* Returns `result`, or else the first failure of the sink. */
static int close_workers(struct pipeline *pipeline, int result)
{
	const struct event_sink *sink = pipeline->sink;

	for (unsigned int i = 0; i < pipeline->worker_count; i++) {
		struct pipeline_worker *worker = pipeline->workers[i];

		if (!worker)
			continue;

		int closed =
			sink->worker_close ? sink->worker_close(sink->ctx, worker->sink_state) : 0;

		if (!stack_walker_close(&worker->stack_walker, &pipeline->setup->stack_ends))
			closed = closed ? closed : PTD_E_NOMEM;
		result = result ? result : closed;
		add_counts(&pipeline->setup->counts, &worker->emitter.counts);
		field_list_free(&worker->values);
		mapped_ranges_flush(&worker->emitter.scratch.ranges);
		event_scratch_free(&worker->emitter.scratch);
		free(worker);
	}
	return result;
}

static int send_records(void *ctx, struct source_buffer *buffer)
{
	struct pipeline *pipeline = ctx;
	int result = buffer->entries.count
			     ? batch_take(pipeline, buffer, LANE_ENTRIES, buffer->entries.count)
			     : 0;

	source_buffer_drop(buffer);
	return result ? result : ordered_jobs_submit(&pipeline->batches);
}

/* Without a trace there is one source, and it may be a live stream. */
static int run_records(struct pipeline *pipeline)
{
	struct record_source records = { .pipeline = pipeline,
					 .deliver = send_records,
					 .ctx = pipeline };
	int result = record_source_open(&records);

	while (!result && !records.is_done)
		result = record_source_advance(&records);
	if (!result)
		result = ordered_jobs_drain(&pipeline->batches);
	batches_stop(pipeline);
	record_source_close(&records);
	return result;
}

static int run_trace(struct pipeline *pipeline)
{
	const struct event_setup *setup = pipeline->setup;
	const struct itrace *itrace = &setup->itrace;
	const struct aux_setup aux = {
		setup->trace,
		&setup->catalog,
		&setup->filter,
		itrace,
		pipeline->worker_count,
		.whole_flow = itrace_needs_flow(itrace, setup->trace->config.branches) &&
			      (setup->request->call_depths || itrace_follows_calls(itrace)),
	};
	struct thread_stacks stacks = { .filter = &setup->filter, .itrace = itrace };

	pipeline->aux = setup->trace->decoder;
	pipeline->stacks = aux.whole_flow ? &stacks : NULL;

	int result = pipeline->aux->open(&aux, &pipeline->plan, &pipeline->decoder, pipeline->err);

	pipeline->plan.emits_in_order |= aux.whole_flow;
	if (!result)
		result = merge_run(pipeline);
	if (pipeline->decoder)
		pipeline->aux->close(pipeline->decoder);
	pipeline->stacks = NULL;
	thread_stacks_free(&stacks);
	return result;
}

int pipeline_run(struct event_setup *setup, const struct event_sink *sink)
{
	struct pipeline pipeline = { .setup = setup,
				     .sink = sink,
				     .err = setup->err,
				     .outputs_lock = PTHREAD_MUTEX_INITIALIZER,
				     .worker_count = worker_count(setup->request->jobs) };
	int result = batches_start(&pipeline);

	if (!result)
		result = setup->trace ? run_trace(&pipeline) : run_records(&pipeline);
	batches_stop(&pipeline);
	source_buffers_free_spare(&pipeline);
	result = close_workers(&pipeline, result);
	if (!result && binaries_out_of_memory(setup->machine.binaries))
		result = PTD_E_NOMEM;
	/* Workers have no message of their own to leave. */
	return result == PTD_E_NOMEM ? error_nomem(setup->err) : result;
}
