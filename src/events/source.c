// SPDX-License-Identifier: GPL-2.0-only
#include "events/source.h"

struct source source_new(const struct trace_queue *queue, u64 number)
{
	return (struct source){ .queue = queue, .next_rank = number << 46 };
}

void source_append(struct source *source, struct parcel *parcel)
{
	parcel->first_time = UINT64_MAX;
	for (enum lane lane = 0; lane < LANES; lane++) {
		struct lane_view view = parcel_lane(parcel, lane);

		if (view.count)
			parcel->first_time = MIN(parcel->first_time, lane_time(&view, 0));
	}
	parcel->rank = source->next_rank;
	source->next_rank += LANES;
	*(source->first ? &source->last->next : &source->first) = parcel;
	source->last = parcel;
	if (!source->assembling)
		source->assembling = parcel;
}

static void decode(struct job *job, unsigned int number)
{
	struct parcel *parcel = container_of(job, struct parcel, job);
	struct event_worker *worker = event_run_worker(parcel->run, number);

	parcel->result = worker ? scan_chunk(&worker->scan, &parcel->chunk, &parcel->error)
				: error_nomem(&parcel->error);
}

int source_order_ahead(struct source *source, struct event_run *run)
{
	while (source->ordered_count < source->ordered_max &&
	       source->position < queue_size(source->queue)) {
		struct parcel *parcel = parcel_new(run);

		if (!parcel)
			return error_nomem(run->err);
		chunk_reset(&parcel->chunk, source->queue, source->position,
			    source->position + source->chunk_size);
		source->position += source->chunk_size;
		*(source->ordered ? &source->last_ordered->next : &source->ordered) = parcel;
		source->last_ordered = parcel;
		source->ordered_count++;
		parcel->job.run = decode;
		pool_submit(run->pool, &parcel->job);
	}
	return 0;
}

/* The rest of a chunk comes before those that were ordered after it. */
static int order_rest(struct source *source, struct event_run *run, struct chunk *chunk)
{
	struct parcel *parcel = parcel_new(run);

	if (!parcel)
		return error_nomem(run->err);
	chunk_reset(&parcel->chunk, chunk->queue, chunk->start, chunk->end);
	parcel->chunk.start_time = chunk->start_time;
	parcel->chunk.rest = chunk->rest;
	chunk->rest = NULL;
	parcel->next = source->ordered;
	if (!source->ordered)
		source->last_ordered = parcel;
	source->ordered = parcel;
	source->ordered_count++;
	parcel->job.run = decode;
	pool_submit(run->pool, &parcel->job);
	return 0;
}

/* Every PSB repeats the core's clock ratio, and a chunk cannot know whether its first is news. */
static void hide_repeated_ratio(struct source *source, struct chunk *chunk)
{
	for (size_t i = 0; i < chunk->items.count; i++) {
		struct item *item = &chunk->items.items[i];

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
	struct parcel *parcel = source->ordered;
	struct chunk *chunk = &parcel->chunk;

	pool_wait(run->pool, &parcel->job);
	if (parcel->result) {
		*run->err = parcel->error;
		return parcel->result;
	}
	source->ordered = parcel->next;
	source->ordered_count--;
	parcel->next = NULL;
	run->counts.skipped_bytes += chunk->skipped_bytes;
	run->counts.broken_pebs += chunk->broken_pebs_records;
	if (chunk->last_ratio)
		hide_repeated_ratio(source, chunk);

	int result = chunk->rest ? order_rest(source, run, chunk) : 0;

	/* A PEBS record is written some time after its event, perhaps in the next chunk. */
	if (!chunk->is_empty)
		source->horizon = run->has_pebs ? chunk->start_time : chunk->end_time;
	if (chunk->items.count || chunk->pebs.count)
		source_append(source, parcel);
	else
		parcel_drop(parcel);
	return result ? result : source_order_ahead(source, run);
}

static void drop_first(struct parcel **list)
{
	struct parcel *parcel = *list;

	*list = parcel->next;
	parcel_drop(parcel);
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
