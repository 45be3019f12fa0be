// SPDX-License-Identifier: GPL-2.0-only
#include "events/source.h"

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
	if (!source->assembling)
		source->assembling = buffer;
}

static void decode(struct job *job, unsigned int number)
{
	struct source_buffer *buffer = container_of(job, struct source_buffer, job);
	struct event_worker *worker = event_run_worker(buffer->run, number);

	buffer->result = worker ? scan_chunk(&worker->scan, &buffer->chunk, &buffer->error)
				: error_nomem(&buffer->error);
}

int source_order_ahead(struct source *source, struct event_run *run)
{
	while (source->ordered_count < source->ordered_max &&
	       source->position < queue_size(source->queue)) {
		struct source_buffer *buffer = source_buffer_new(run);

		if (!buffer)
			return error_nomem(run->err);
		aux_chunk_reset(&buffer->chunk, source->queue, source->position,
				source->position + source->chunk_size);
		source->position += source->chunk_size;
		*(source->ordered ? &source->last_ordered->next : &source->ordered) = buffer;
		source->last_ordered = buffer;
		source->ordered_count++;
		buffer->job.run = decode;
		pool_submit(run->pool, &buffer->job);
	}
	return 0;
}

/* The rest of a chunk comes before those that were ordered after it. */
static int order_rest(struct source *source, struct event_run *run, struct aux_chunk *chunk)
{
	struct source_buffer *buffer = source_buffer_new(run);

	if (!buffer)
		return error_nomem(run->err);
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
	pool_submit(run->pool, &buffer->job);
	return 0;
}

/* Every PSB repeats the core's clock ratio, and a chunk cannot know whether its first is news. */
static void hide_repeated_ratio(struct source *source, struct aux_chunk *chunk)
{
	for (size_t i = 0; i < chunk->items.count; i++) {
		struct aux_item *item = &chunk->items.items[i];

		if (item->kind != ITEM_POWER || item->packet != PACKET_CBR)
			continue;
		if ((u8)item->power.payload == source->core_ratio)
			item->packet = PACKET_PAD;
		break;
	}
	source->core_ratio = chunk->last_ratio;
}

int source_receive(struct source *source, struct event_run *run)
{
	struct source_buffer *buffer = source->ordered;
	struct aux_chunk *chunk = &buffer->chunk;

	pool_wait(run->pool, &buffer->job);
	if (buffer->result) {
		*run->err = buffer->error;
		return buffer->result;
	}
	source->ordered = buffer->next;
	source->ordered_count--;
	buffer->next = NULL;
	run->counts.skipped_bytes += chunk->skipped_bytes;
	run->counts.broken_pebs += chunk->broken_pebs_records;
	if (chunk->last_ratio)
		hide_repeated_ratio(source, chunk);

	int result = chunk->rest ? order_rest(source, run, chunk) : 0;

	/* A PEBS record is written some time after its event, perhaps in the next chunk. */
	if (!chunk->is_empty)
		source->horizon = run->has_pebs ? chunk->start_time : chunk->end_time;
	if (chunk->items.count || chunk->pebs.count)
		source_append(source, buffer);
	else
		source_buffer_drop(buffer);
	return result ? result : source_order_ahead(source, run);
}

static void drop_first(struct source_buffer **list)
{
	struct source_buffer *buffer = *list;

	*list = buffer->next;
	source_buffer_drop(buffer);
}

void source_shift(struct source *source)
{
	if (source->assembling == source->first)
		source->assembling = source->first->next;
	drop_first(&source->first);
}

void source_close(struct source *source)
{
	while (source->first)
		drop_first(&source->first);
	while (source->ordered)
		drop_first(&source->ordered);
}
