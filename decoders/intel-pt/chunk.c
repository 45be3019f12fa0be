// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/chunk.h"

void aux_chunk_reset(struct aux_chunk *chunk, const struct aux_queue *queue, u64 start, u64 end)
{
	chunk->queue = queue;
	chunk->start = start;
	chunk->end = end;
	chunk->items.count = chunk->pebs.count = chunk->pebs_values.count = chunk->spans.count = 0;
	chunk->is_empty = true;
	chunk->last_ratio = 0;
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

const char *gap_reason_name(enum gap_reason reason)
{
	static const char *const names[GAP_REASONS] = {
		[GAP_NONE] = "none",	       [GAP_OVERFLOW] = "overflow",
		[GAP_TRUNCATED] = "truncated", [GAP_SNAPSHOT] = "snapshot",
		[GAP_MISSING] = "missing",     [GAP_UNDECODABLE] = "undecodable",
	};

	return names[reason];
}

const char *trace_error_text(enum trace_error code)
{
	switch (code) {
	case TRACE_ERROR_BAD_PACKET:
		return "Bad packet";
	case TRACE_ERROR_NO_CODE:
		return "Failed to get instruction";
	case TRACE_ERROR_MISMATCH:
		return "Trace doesn't match instruction";
	case TRACE_ERROR_LOOP:
		return "Never-ending loop";
	case TRACE_ERROR_OVERFLOW:
		return "Overflow packet";
	case TRACE_ERROR_LOST:
		return "Lost trace data";
	}
	return "Unknown error";
}
