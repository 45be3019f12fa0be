// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/source_buffer.h"

struct source_buffer *source_buffer_new(struct pipeline *pipeline)
{
	struct source_buffer *buffer =
		pipeline->spare_buffers ? pipeline->spare_buffers : calloc(1, sizeof(*buffer));

	if (!buffer)
		return NULL;
	pipeline->spare_buffers = buffer->next;
	buffer->pipeline = pipeline;
	buffer->next = NULL;
	buffer->references = 1;
	buffer->load = buffer->unresolved = 0;
	buffer->spans_stitched = buffer->entries.count = buffer->samples.count = 0;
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
	if (buffer->chunk.rest)
		buffer->pipeline->aux->drop_rest(&buffer->chunk);
	vec_for_each(block, &buffer->blocks)
		block_drop(*block);
	buffer->blocks.count = 0;
	buffer->next = buffer->pipeline->spare_buffers;
	buffer->pipeline->spare_buffers = buffer;
}

void source_buffers_free_spare(struct pipeline *pipeline)
{
	while (pipeline->spare_buffers) {
		struct source_buffer *buffer = pipeline->spare_buffers;

		pipeline->spare_buffers = buffer->next;
		aux_chunk_free(&buffer->chunk);
		vec_free(&buffer->entries);
		vec_free(&buffer->samples);
		vec_free(&buffer->blocks);
		arena_free(&buffer->extras);
		free(buffer);
	}
}
