// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/merge.h"

#include "base/heap.h"
#include "pipeline/batch.h"
#include "pipeline/seek.h"
#include "pipeline/source.h"

/* A batch's text should still be in its core's cache when it is written. */
#define BATCH_ELEMENTS 2048
#define FLOW_BATCH_ELEMENTS 1024
#define LANE_QUOTA_MIN 128

/* Batches draw on this many buffers of a source. Those behind them only wait. */
#define OPEN_BUFFERS 2

/* While a hit is open, everything after it waits. Past this many items, it waits in a spool. */
#define RESIDENT_ITEMS_MAX (24 * MIB / sizeof(struct aux_item))

struct ready_lane {
	struct source_buffer *buffer;
	enum lane lane;
	size_t count;
};

struct merge {
	struct pipeline *pipeline;
	struct record_source records;
	struct source *sources; /* the records, then the queues */
	size_t source_count;
	struct heap_entry *live; /* the sources with more to give, by horizon */
	size_t live_count;
	struct heap_entry *spans; /* room for ordering them */
	size_t fresh;		  /* elements that have come since the last release */
	size_t resident_items;
	u64 decoded_size; /* of the trace so far, counting what was skipped */
	struct spool spool;

	/* For the batch that is being filled. */
	VEC(struct ready_lane) lanes;
	struct source *blocked; /* whose closed buffers set its bound */
};

/* A place in the order of all elements. Those before it may be released. */
struct bound {
	u64 time;
	u64 rank;
	size_t index; /* within the lane that has that rank */
};

static bool bound_before(struct bound a, struct bound b)
{
	return a.time != b.time ? a.time < b.time : a.rank < b.rank;
}

static size_t element_count(const struct source_buffer *buffer)
{
	return buffer->chunk.items.count + buffer->chunk.pebs.count + buffer->entries.count;
}

static bool is_open(const struct source *source, const struct source_buffer *wanted)
{
	const struct source_buffer *buffer = source->first;

	for (int i = 0; i < OPEN_BUFFERS && buffer; i++, buffer = buffer->next)
		if (buffer == wanted)
			return true;
	return false;
}

static int spool_items(struct merge *merge, struct source_buffer *buffer)
{
	struct aux_items *items = &buffer->chunk.items;
	size_t count = items->count;

	buffer->spool_offset = merge->spool.size;

	int result = spool_append(&merge->spool, items->items, count * sizeof(struct aux_item),
				  merge->pipeline->err);

	if (result)
		return result;
	vec_free(items);
	items->count = count;
	buffer->is_spooled = true;
	merge->resident_items -= count;
	return 0;
}

static int fetch_items(struct merge *merge, struct source_buffer *buffer)
{
	struct aux_items *items = &buffer->chunk.items;
	size_t count = items->count;

	items->count = 0;
	if (!vec_reserve(items, count))
		return error_nomem(merge->pipeline->err);
	items->count = count;
	buffer->is_spooled = false;
	merge->resident_items += count;
	return spool_read(&merge->spool, items->items, count * sizeof(struct aux_item),
			  buffer->spool_offset, merge->pipeline->err);
}

/* Finds the source's next span that has items. Returns 1, 0 if there is none, or a failure. */
static int next_span(struct merge *merge, struct source *source, struct heap_entry *entry)
{
	for (struct source_buffer *buffer; (buffer = source->stitching);
	     source->stitching = buffer->next) {
		const struct aux_chunk *chunk = &buffer->chunk;

		for (; buffer->spans_stitched < chunk->spans.count; buffer->spans_stitched++) {
			const struct context_span *span =
				&chunk->spans.items[buffer->spans_stitched];

			if (span->first < context_span_end(chunk, span)) {
				*entry = (struct heap_entry){ span->time, buffer->rank, source };
				return 1;
			}
		}
		if (merge->resident_items > RESIDENT_ITEMS_MAX && chunk->items.count &&
		    !is_open(source, buffer)) {
			int result = spool_items(merge, buffer);

			if (result)
				return result;
		}
	}
	return 0;
}

static int stitch_before(struct merge *merge, struct bound limit)
{
	struct heap_entry *heap = merge->spans;
	size_t count = 0;

	for (size_t i = 0; i < merge->source_count; i++) {
		int found = next_span(merge, &merge->sources[i], &heap[count]);

		if (found < 0)
			return found;
		count += (size_t)found;
	}
	heap_build(heap, count);
	while (count && bound_before((struct bound){ heap->time, heap->rank, 0 }, limit)) {
		struct source *source = heap->value;
		struct source_buffer *buffer = source->stitching;

		if (!merge->pipeline->aux->stitch(
			    merge->pipeline->decoder, &buffer->chunk,
			    &buffer->chunk.spans.items[buffer->spans_stitched++]))
			return error_nomem(merge->pipeline->err);

		int found = next_span(merge, source, heap);

		if (found < 0)
			return found;
		if (found)
			heap_sink(heap, count, 0);
		else
			heap_pop(heap, &count);
	}
	return 0;
}

/* How many elements of a lane, beyond those taken, come before `bound`. */
static size_t count_before(const struct merge *merge, const struct source_buffer *buffer,
			   enum lane lane, struct bound bound)
{
	struct lane_view view = source_buffer_lane(buffer, lane);
	const struct aux_chunk *chunk = &buffer->chunk;
	u64 rank = buffer->rank + lane;
	size_t low = buffer->taken[lane], high = view.count;

	if (lane == LANE_ITEMS && merge->pipeline->plan.stitches &&
	    buffer->spans_stitched < chunk->spans.count)
		high = chunk->spans.items[buffer->spans_stitched].first;
	if (rank == bound.rank && bound.index)
		return bound.index - low;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (bound_before((struct bound){ lane_time(&view, middle), rank, 0 }, bound))
			low = middle + 1;
		else
			high = middle;
	}
	return low - buffer->taken[lane];
}

/* Lists the lanes that have elements before `*bound`, and lowers it to keep closed buffers out. */
static int list_lanes(struct merge *merge, struct bound *bound)
{
	merge->lanes.count = 0;
	merge->blocked = NULL;
	for (struct source *source = merge->sources; source < merge->sources + merge->source_count;
	     source++) {
		struct source_buffer *buffer = source->first;

		for (int i = 0; i < OPEN_BUFFERS && buffer; i++, buffer = buffer->next) {
			int result = buffer->is_spooled ? fetch_items(merge, buffer) : 0;

			if (result)
				return result;
			for (enum lane lane = 0; lane < LANES; lane++) {
				size_t count = count_before(merge, buffer, lane, *bound);

				if (count && !vec_push(&merge->lanes,
						       (struct ready_lane){ buffer, lane, count }))
					return error_nomem(merge->pipeline->err);
			}
		}
		if (buffer &&
		    bound_before((struct bound){ buffer->first_time, buffer->rank, 0 }, *bound)) {
			*bound = (struct bound){ buffer->first_time, buffer->rank, 0 };
			merge->blocked = source;
		}
	}
	return 0;
}

/* Lowers the bound until no lane gives more than its share of a batch. */
static struct bound limit_batch(const struct merge *merge, struct bound bound)
{
	size_t size = merge->pipeline->plan.has_branches ? FLOW_BATCH_ELEMENTS : BATCH_ELEMENTS;
	size_t total = 0;

	vec_for_each(ready, &merge->lanes)
		total += ready->count;
	if (total <= 2 * size)
		return bound;

	size_t quota = MAX(size / merge->lanes.count, LANE_QUOTA_MIN);

	vec_for_each(ready, &merge->lanes) {
		struct lane_view view = source_buffer_lane(ready->buffer, ready->lane);
		size_t index = ready->buffer->taken[ready->lane] + quota;

		if (ready->count <= quota)
			continue;

		struct bound own = { lane_time(&view, index), ready->buffer->rank + ready->lane,
				     index };

		if (bound_before(own, bound))
			bound = own;
	}
	return bound;
}

static void drop_spent_buffers(struct merge *merge, struct source *source)
{
	for (struct source_buffer *buffer; (buffer = source->first); source_shift(source)) {
		if (buffer->taken[LANE_ITEMS] + buffer->taken[LANE_PEBS] +
			    buffer->taken[LANE_ENTRIES] <
		    element_count(buffer))
			break;
		merge->resident_items -= buffer->chunk.items.count;
	}
}

/* Damage has put a source's first buffer later than those behind it. Let it go out of order. */
static int unblock(struct merge *merge, struct source *source)
{
	struct source_buffer *buffer = source->first;
	struct aux_chunk *chunk = &buffer->chunk;
	int result = 0;

	for (; merge->pipeline->plan.stitches && buffer->spans_stitched < chunk->spans.count;
	     buffer->spans_stitched++)
		if (!merge->pipeline->aux->stitch(merge->pipeline->decoder, chunk,
						  &chunk->spans.items[buffer->spans_stitched]))
			return error_nomem(merge->pipeline->err);
	merge->pipeline->aux->waits(merge->pipeline->decoder, UINT64_MAX, &(u64){ 0 });
	for (enum lane lane = 0; lane < LANES && !result; lane++)
		if (buffer->taken[lane] < source_buffer_lane(buffer, lane).count)
			result = batch_take(merge->pipeline, buffer, lane,
					    source_buffer_lane(buffer, lane).count -
						    buffer->taken[lane]);
	return result;
}

/* Fills one batch with elements before `limit`. Returns 1, 0 if there were none, or a failure. */
static int fill_batch(struct merge *merge, struct bound limit)
{
	int result = list_lanes(merge, &limit);
	bool is_empty = true;

	limit = limit_batch(merge, limit);
	vec_for_each(ready, &merge->lanes) {
		size_t count = result ? 0 : count_before(merge, ready->buffer, ready->lane, limit);

		if (count)
			result = batch_take(merge->pipeline, ready->buffer, ready->lane, count);
		is_empty &= !count;
	}
	if (!result && is_empty && merge->blocked)
		result = unblock(merge, merge->blocked);
	return result ? result : !is_empty || merge->blocked;
}

/* Submits all elements before `*limit`, after lowering it to the first that is not yet whole. */
static int release(struct merge *merge, struct bound *limit)
{
	int result = merge->pipeline->plan.stitches ? stitch_before(merge, *limit) : 0;
	u64 now = merge->live_count ? MIN(limit->time, UINT64_MAX - 1) : UINT64_MAX;
	u64 waits_since;

	if (merge->pipeline->aux->waits(merge->pipeline->decoder, now, &waits_since) &&
	    waits_since <= limit->time)
		*limit = (struct bound){ waits_since, 0, 0 };
	merge->fresh = 0;
	while (!result && (result = fill_batch(merge, *limit)) > 0) {
		for (size_t i = 0; i < merge->source_count; i++)
			drop_spent_buffers(merge, &merge->sources[i]);
		result = ordered_jobs_submit(&merge->pipeline->batches);
	}
	return result;
}

static int receive_records(void *ctx, struct source_buffer *buffer)
{
	struct merge *merge = ctx;

	if (!buffer->entries.count) {
		source_buffer_drop(buffer);
		return 0;
	}
	merge->sources[0].horizon = vec_last(&buffer->entries)->time;
	merge->fresh += BATCH_ELEMENTS;
	source_append(&merge->sources[0], buffer);
	return 0;
}

static void tell_progress(struct merge *merge)
{
	const struct pipeline *pipeline = merge->pipeline;

	merge->decoded_size += pipeline->plan.chunk_size;
	if (pipeline->setup->recording->progress)
		pipeline->setup->recording->progress(PROGRESS_DECODING, merge->decoded_size,
						     pipeline->setup->trace->size);
}

/* Gets more from the source that the others are waiting for. */
static int advance(struct merge *merge)
{
	struct source *source = merge->live->value;
	u64 rank = source->next_rank;
	int result = source->queue ? source_receive(source, merge->pipeline)
				   : record_source_advance(&merge->records);

	if (source->queue)
		tell_progress(merge);
	if (source->queue && source->next_rank != rank) {
		merge->fresh += element_count(source->last);
		merge->resident_items += source->last->chunk.items.count;
	}
	*merge->live = (struct heap_entry){ source->horizon, source->next_rank, source };
	if (source->queue ? source->ordered_count : !merge->records.is_done)
		heap_sink(merge->live, merge->live_count, 0);
	else
		heap_pop(merge->live, &merge->live_count);
	return result;
}

static bool is_needed(const struct pipeline *pipeline, const struct aux_queue *queue)
{
	return queue_size(queue) &&
	       (pipeline->plan.follows_threads || pipeline->plan.emits_in_order ||
		filter_accepts_cpu(&pipeline->setup->filter, queue->cpu));
}

static int add_queues(struct merge *merge)
{
	struct pipeline *pipeline = merge->pipeline;
	u64 start_time = pipeline->plan.emits_in_order ? 0 : seek_time(pipeline->setup);
	int result = 0;

	for (size_t i = 0; i < pipeline->setup->trace->queues.count && !result; i++) {
		const struct aux_queue *queue = pipeline->setup->trace->queues.items[i];

		if (!is_needed(pipeline, queue))
			continue;

		struct source *source = &merge->sources[merge->source_count++];

		*source = source_new(queue, i + 1);
		source->ordered_max =
			pipeline->worker_count == 1
				? 1
				: 1 + 3 * pipeline->worker_count /
						  pipeline->setup->trace->queues.count;
		result = seek_queue(pipeline->setup, queue, start_time, pipeline->plan.chunk_size,
				    &source->position);
	}
	for (size_t i = 1; i < merge->source_count && !result; i++) {
		struct source *source = &merge->sources[i];

		merge->decoded_size += source->position;
		result = source_order_ahead(source, pipeline);
		if (source->ordered_count)
			merge->live[merge->live_count++] =
				(struct heap_entry){ 0, source->next_rank, source };
	}
	return result;
}

static int merge_sources(struct merge *merge)
{
	struct pipeline *pipeline = merge->pipeline;
	size_t worth_releasing = MAX(BATCH_ELEMENTS / 2, 32 * merge->source_count);
	struct bound limit;

	do {
		int result = 0;

		while (!result && merge->live_count && merge->fresh < worth_releasing)
			result = advance(merge);
		limit = merge->live_count
				? (struct bound){ merge->live->time, merge->live->rank, 0 }
				: (struct bound){ UINT64_MAX, UINT64_MAX, 0 };
		if (!result)
			result = release(merge, &limit);
		if (result)
			return result;
	} while (merge->live_count && !(pipeline->setup->trace->config.timed &&
					limit.time > pipeline->setup->filter.window.last));
	return ordered_jobs_drain(&pipeline->batches);
}

/* Whether any record of the traced recording is to be an event. */
static bool has_record_events(const struct event_setup *setup)
{
	for (u32 type = 0; type < RECORD_TYPES; type++)
		if (setup->trace->has_type[type] && record_type_makes_events(setup->request, type))
			return true;
	return false;
}

int merge_run(struct pipeline *pipeline)
{
	size_t room = 1 + pipeline->setup->trace->queues.count;
	struct merge merge = {
		.pipeline = pipeline,
		.records = { .pipeline = pipeline, .deliver = receive_records, .ctx = &merge },
		.sources = calloc(room, sizeof(struct source)),
		.live = calloc(room, sizeof(struct heap_entry)),
		.spans = calloc(room, sizeof(struct heap_entry)),
	};
	int result = merge.sources && merge.live && merge.spans ? 0 : error_nomem(pipeline->err);

	if (!result) {
		merge.sources[merge.source_count++] = source_new(NULL, 0);
		result = record_source_open(&merge.records);
		merge.records.loop.order.reader.progress = NULL;
	}
	if (!result && has_record_events(pipeline->setup))
		merge.live[merge.live_count++] = (struct heap_entry){ .value = merge.sources };
	if (!result)
		result = add_queues(&merge);
	if (!result)
		result = merge_sources(&merge);

	batches_stop(pipeline);
	for (size_t i = 0; i < merge.source_count; i++)
		source_close(&merge.sources[i]);
	record_source_close(&merge.records);
	spool_close(&merge.spool);
	vec_free(&merge.lanes);
	free(merge.sources);
	free(merge.live);
	free(merge.spans);
	return result;
}
