// SPDX-License-Identifier: GPL-2.0-only
#include "aux/chunk.h"

void aux_chunk_reset(struct aux_chunk *chunk, const struct aux_queue *queue, u64 start, u64 end)
{
	chunk->queue = queue;
	chunk->start = start;
	chunk->end = end;
	chunk->items.count = chunk->pebs.count = chunk->pebs_values.count = chunk->spans.count = 0;
	chunk->is_empty = true;
	chunk->last_ratio = 0;
	chunk->has_bits = false;
	chunk->start_time = chunk->end_time = chunk->skipped_bytes = chunk->broken_pebs_records = 0;
	arena_reset(&chunk->hits);
}

void aux_chunk_free(struct aux_chunk *chunk)
{
	vec_free(&chunk->items);
	vec_free(&chunk->pebs);
	vec_free(&chunk->pebs_values);
	vec_free(&chunk->spans);
	arena_free(&chunk->hits);
}
