// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/batch.h"

#include "base/heap.h"
#include "pipeline/emit_records.h"

/* The low bits of an event's order count within its batch. */
#define BATCH_ORDER_BITS 28

/* A part of one lane of a buffer. */
struct lane_span {
	struct source_buffer *buffer;
	enum lane lane;
	size_t next;
	size_t end;
};

struct batch {
	struct job job;
	struct pipeline *pipeline;
	u64 number;
	VEC(struct lane_span) spans;
	VEC(struct heap_entry) heap;
	struct buf out;
	int result;
};

static u64 next_time(const struct lane_span *span)
{
	struct lane_view view = source_buffer_lane(span->buffer, span->lane);

	return lane_time(&view, span->next);
}

/* Takes the span's next element, and any after it up to `through`. Returns as the sink does. */
static ALWAYS_INLINE int emit_through(const struct pipeline *pipeline, struct lane_span *span,
				      u64 through, struct emitter *to)
{
	const struct source_buffer *buffer = span->buffer;
	int result;

	if (span->lane == LANE_ENTRIES) {
		const struct entry *first = buffer->entries.items, *next = first + span->next;

		result = emit_entries(pipeline->setup, buffer, &next, first + span->end, through,
				      to);
		span->next = (size_t)(next - first);
	} else {
		const struct aux_item *first = span->lane == LANE_PEBS ? buffer->chunk.pebs.items
								       : buffer->chunk.items.items;
		struct aux_slice items = { &buffer->chunk, first + span->next, first + span->end };

		result = pipeline->aux->emit(pipeline->decoder, &items, through, to);
		span->next = (size_t)(items.next - first);
	}
	return result;
}

static int emit_in_order(struct batch *batch, struct emitter *to)
{
	struct heap_entry *heap = batch->heap.items;
	size_t count = 0;
	int result = 0;

	vec_for_each(span, &batch->spans)
		heap[count++] = (struct heap_entry){ next_time(span),
						     span->buffer->rank + span->lane, span };
	heap_build(heap, count);
	while (count && !result) {
		struct lane_span *span = heap[0].value;

		result = emit_through(batch->pipeline, span, heap_lead(heap, count), to);
		if (span->next >= span->end) {
			heap_pop(heap, &count);
		} else {
			heap[0].time = next_time(span);
			heap_sink(heap, count, 0);
		}
	}
	return result;
}

static void take_output(struct pipeline *pipeline, struct buf *out)
{
	pthread_mutex_lock(&pipeline->outputs_lock);
	if (pipeline->spare_outputs.count)
		*out = pipeline->spare_outputs.items[--pipeline->spare_outputs.count];
	pthread_mutex_unlock(&pipeline->outputs_lock);
}

static void return_output(struct pipeline *pipeline, struct buf *out)
{
	out->size = 0;
	pthread_mutex_lock(&pipeline->outputs_lock);
	if (!vec_push(&pipeline->spare_outputs, *out))
		buf_free(out);
	pthread_mutex_unlock(&pipeline->outputs_lock);
	*out = (struct buf){ 0 };
}

static void process(struct batch *batch, unsigned int worker)
{
	struct emitter *to;

	batch->result = pipeline_emitter(batch->pipeline, worker, &to);
	if (batch->result)
		return;
	take_output(batch->pipeline, &batch->out);
	to->out = &batch->out;
	to->scratch.order = batch->number << BATCH_ORDER_BITS;
	batch->result = emit_in_order(batch, to);
	if (!batch->result && batch->pipeline->sink->end_batch)
		batch->result = batch->pipeline->sink->end_batch(
			batch->pipeline->workers[worker]->sink_state, to->out);
	if (event_scratch_failed(&to->scratch) || batch->out.failed)
		batch->result = PTD_E_NOMEM;
}

static bool is_parallel(const struct pipeline *pipeline)
{
	return pipeline->sink->parallel && !pipeline->plan.emits_in_order;
}

static void process_if_parallel(struct job *job, unsigned int worker)
{
	struct batch *batch = container_of(job, struct batch, job);

	if (batch->spans.count && is_parallel(batch->pipeline))
		process(batch, worker);
}

static void empty(struct batch *batch)
{
	vec_for_each(span, &batch->spans)
		source_buffer_drop(span->buffer);
	batch->spans.count = 0;
}

static int retire(void *owner, struct job *job)
{
	struct pipeline *pipeline = owner;
	struct batch *batch = container_of(job, struct batch, job);

	if (!batch->spans.count)
		return 0;
	if (!is_parallel(pipeline))
		process(batch, 0);

	int result = batch->result;

	if (!result && pipeline->sink->write)
		result = pipeline->sink->write(pipeline->sink->ctx, &batch->out);
	return_output(pipeline, &batch->out);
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

int batches_start(struct pipeline *pipeline)
{
	pipeline->batches = (struct ordered_jobs){ pool_new(pipeline->worker_count), retire,
						   pipeline, .batch_size = sizeof(struct batch) };
	if (!pipeline->batches.pool ||
	    !ordered_jobs_init(&pipeline->batches, pipeline->worker_count, process_if_parallel))
		return error_nomem(pipeline->err);
	return 0;
}

int batch_take(struct pipeline *pipeline, struct source_buffer *buffer, enum lane lane,
	       size_t count)
{
	struct batch *batch = ordered_jobs_current(&pipeline->batches);
	const struct lane_span span = { buffer, lane, buffer->taken[lane],
					buffer->taken[lane] + count };

	if (!vec_reserve(&batch->heap, batch->spans.count + 1) || !vec_push(&batch->spans, span))
		return error_nomem(pipeline->err);
	batch->pipeline = pipeline;
	batch->number = pipeline->batches.submitted;
	buffer->references++;
	buffer->taken[lane] = span.end;
	return 0;
}

void batches_stop(struct pipeline *pipeline)
{
	pool_free(pipeline->batches.pool);
	ordered_jobs_free(&pipeline->batches, release);
	pipeline->batches = (struct ordered_jobs){ 0 };
	vec_for_each(out, &pipeline->spare_outputs)
		buf_free(out);
	vec_free(&pipeline->spare_outputs);
}
