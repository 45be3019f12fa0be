// SPDX-License-Identifier: GPL-2.0-only
#include "events/source_buffer.h"

struct source_buffer *source_buffer_new(struct event_run *run)
{
	struct source_buffer *buffer =
		run->spare_buffers ? run->spare_buffers : calloc(1, sizeof(*buffer));

	if (!buffer)
		return NULL;
	run->spare_buffers = buffer->next;
	buffer->run = run;
	buffer->next = NULL;
	buffer->references = 1;
	buffer->record_bytes = buffer->unresolved = buffer->spans_assembled =
		buffer->entries.count = 0;
	buffer->is_spooled = false;
	memset(buffer->taken, 0, sizeof(buffer->taken));
	aux_chunk_reset(&buffer->chunk, NULL, 0, 0);
	arena_reset(&buffer->extras);
	return buffer;
}

void source_buffer_drop(struct source_buffer *buffer)
{
	if (--buffer->references)
		return;
	scan_drop_rest(&buffer->chunk);
	vec_for_each(block, &buffer->blocks)
		block_drop(*block);
	buffer->blocks.count = 0;
	buffer->next = buffer->run->spare_buffers;
	buffer->run->spare_buffers = buffer;
}

void source_buffers_free_spare(struct event_run *run)
{
	while (run->spare_buffers) {
		struct source_buffer *buffer = run->spare_buffers;

		run->spare_buffers = buffer->next;
		aux_chunk_free(&buffer->chunk);
		vec_free(&buffer->entries);
		vec_free(&buffer->blocks);
		arena_free(&buffer->extras);
		free(buffer);
	}
}
