// SPDX-License-Identifier: GPL-2.0-only
#include "events/batch.h"

#include "base/heap.h"
#include "events/emit.h"

struct batch {
	struct job job;
	struct event_run *run;
	VEC(struct lane_span) spans;
	VEC(struct heap_entry) heap;
	struct buf out;
	int result;
	bool out_of_memory;
};

static u64 next_time(const struct lane_span *span)
{
	struct lane_view view = source_buffer_lane(span->buffer, span->lane);

	return lane_time(&view, span->next);
}

static int merge(struct batch *batch, const struct emitter *emitter)
{
	struct heap_entry *heap = batch->heap.items;
	size_t count = 0;
	int result = 0;

	vec_for_each(span, &batch->spans)
		heap[count++] = (struct heap_entry){ next_time(span),
						     span->buffer->rank + span->lane, span };
	heap_build(heap, count);
	while (count && !result) {
		const struct heap_entry *rival = heap_second(heap, count);
		struct lane_span *span = heap[0].value;

		result = emit_through(emitter, span,
				      rival ? rival->time - (rival->rank < heap[0].rank)
					    : UINT64_MAX);
		if (span->next >= span->end) {
			heap_pop(heap, &count);
		} else {
			heap[0].time = next_time(span);
			heap_sink(heap, count, 0);
		}
	}
	return result;
}

static void process(struct batch *batch, unsigned int worker)
{
	struct event_run *run = batch->run;
	const struct emitter emitter = { run, event_run_worker(run, worker), worker, &batch->out,
					 run->sink->row && run->trace.config.timed &&
						 !run->filter.by_time && !run->filter.by_place };

	batch->result = emitter.worker ? merge(batch, &emitter) : 0;
	batch->out_of_memory =
		!emitter.worker || emitter.worker->scratch.fields.failed || batch->out.failed;
}

static bool is_parallel(const struct event_run *run)
{
	return run->sink->parallel && !run->history;
}

static void process_if_parallel(struct job *job, unsigned int worker)
{
	struct batch *batch = container_of(job, struct batch, job);

	if (batch->spans.count && is_parallel(batch->run))
		process(batch, worker);
}

static void empty(struct batch *batch)
{
	vec_for_each(span, &batch->spans)
		source_buffer_drop(span->buffer);
	batch->spans.count = batch->out.size = 0;
}

static int retire(void *owner, struct job *job)
{
	struct event_run *run = owner;
	struct batch *batch = container_of(job, struct batch, job);

	if (!batch->spans.count)
		return 0;
	if (!is_parallel(run))
		process(batch, 0);

	int result = batch->out_of_memory ? error_nomem(run->err) : batch->result;

	if (!result && run->sink->write)
		result = run->sink->write(run->sink->ctx, &batch->out);
	empty(batch);
	return result;
}

static void release(void *owner UNUSED, struct job *job)
{
	struct batch *batch = container_of(job, struct batch, job);

	empty(batch);
	vec_free(&batch->spans);
	vec_free(&batch->heap);
	buf_free(&batch->out);
}

int batches_start(struct event_run *run)
{
	run->pool = pool_new(run->worker_count);
	run->jobs =
		(struct ordered_jobs){ run->pool, retire, run, .batch_size = sizeof(struct batch) };
	if (!run->pool || !ordered_jobs_init(&run->jobs, run->worker_count, process_if_parallel))
		return error_nomem(run->err);
	return 0;
}

int batch_take(struct event_run *run, struct source_buffer *buffer, enum lane lane, size_t count)
{
	struct batch *batch = ordered_jobs_current(&run->jobs);
	const struct lane_span span = { buffer, lane, buffer->taken[lane],
					buffer->taken[lane] + count };

	if (!vec_reserve(&batch->heap, batch->spans.count + 1) || !vec_push(&batch->spans, span))
		return error_nomem(run->err);
	batch->run = run;
	buffer->references++;
	buffer->taken[lane] = span.end;
	return 0;
}

void batches_stop(struct event_run *run)
{
	pool_free(run->pool);
	ordered_jobs_free(&run->jobs, release);
	run->pool = NULL;
	run->jobs = (struct ordered_jobs){ 0 };
}
