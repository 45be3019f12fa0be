// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/source.h"

struct source source_new(const struct aux_queue *queue, u64 number)
{
	return (struct source){ .queue = queue, .next_rank = number << 46 };
}

void source_append(struct source *source, struct source_buffer *buffer)
{
	buffer->first_time = UINT64_MAX;
	for (enum lane lane = 0; lane < LANES; lane++) {
		struct lane_view view = source_buffer_lane(buffer, lane);

		if (view.count)
			buffer->first_time = MIN(buffer->first_time, lane_time(&view, 0));
	}
	buffer->rank = source->next_rank;
	source->next_rank += LANES;
	*(source->first ? &source->last->next : &source->first) = buffer;
	source->last = buffer;
	if (!source->stitching)
		source->stitching = buffer;
}

static void decode(struct job *job, unsigned int number)
{
	struct source_buffer *buffer = container_of(job, struct source_buffer, job);
	const struct pipeline *pipeline = buffer->pipeline;

	buffer->result =
		pipeline->aux->decode(pipeline->decoder, number, &buffer->chunk, &buffer->error);
}

int source_order_ahead(struct source *source, struct pipeline *pipeline)
{
	while (source->ordered_count < source->ordered_max &&
	       source->position < queue_size(source->queue)) {
		struct source_buffer *buffer = source_buffer_new(pipeline);

		if (!buffer)
			return error_nomem(pipeline->err);
		aux_chunk_reset(&buffer->chunk, source->queue, source->position,
				source->position + pipeline->plan.chunk_size);
		source->position += pipeline->plan.chunk_size;
		*(source->ordered ? &source->last_ordered->next : &source->ordered) = buffer;
		source->last_ordered = buffer;
		source->ordered_count++;
		buffer->job.run = decode;
		pool_submit(pipeline->batches.pool, &buffer->job);
	}
	return 0;
}

/* The rest of a chunk comes before those that were ordered after it. */
static int order_rest(struct source *source, struct pipeline *pipeline, struct aux_chunk *chunk)
{
	struct source_buffer *buffer = source_buffer_new(pipeline);

	if (!buffer)
		return error_nomem(pipeline->err);
	aux_chunk_reset(&buffer->chunk, chunk->queue, chunk->start, chunk->end);
	buffer->chunk.start_time = chunk->start_time;
	buffer->chunk.rest = chunk->rest;
	chunk->rest = NULL;
	buffer->next = source->ordered;
	if (!source->ordered)
		source->last_ordered = buffer;
	source->ordered = buffer;
	source->ordered_count++;
	buffer->job.run = decode;
	pool_submit(pipeline->batches.pool, &buffer->job);
	return 0;
}

int source_receive(struct source *source, struct pipeline *pipeline)
{
	struct source_buffer *buffer = source->ordered;
	struct aux_chunk *chunk = &buffer->chunk;

	pool_wait(pipeline->batches.pool, &buffer->job);
	if (buffer->result) {
		*pipeline->err = buffer->error;
		return buffer->result;
	}
	source->ordered = buffer->next;
	source->ordered_count--;
	buffer->next = NULL;
	pipeline->setup->counts.skipped_bytes += chunk->skipped_bytes;
	pipeline->setup->counts.broken_pebs += chunk->broken_pebs_records;
	pipeline->aux->receive(pipeline->decoder, chunk);

	int result = chunk->rest ? order_rest(source, pipeline, chunk) : 0;

	if (!chunk->is_empty)
		source->horizon =
			pipeline->plan.has_late_items ? chunk->start_time : chunk->end_time;
	if (chunk->items.count || chunk->pebs.count)
		source_append(source, buffer);
	else
		source_buffer_drop(buffer);
	return result ? result : source_order_ahead(source, pipeline);
}

static void drop_first(struct source_buffer **list)
{
	struct source_buffer *buffer = *list;

	*list = buffer->next;
	source_buffer_drop(buffer);
}

void source_shift(struct source *source)
{
	if (source->stitching == source->first)
		source->stitching = source->first->next;
	drop_first(&source->first);
}

void source_close(struct source *source)
{
	while (source->first)
		drop_first(&source->first);
	while (source->ordered)
		drop_first(&source->ordered);
}
