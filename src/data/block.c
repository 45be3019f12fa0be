// SPDX-License-Identifier: GPL-2.0-only
#include "data/block.h"

#include "data/record_index.h"

struct block *block_new(struct block_pool *pool)
{
	struct block *block = pool->spare ? pool->spare : calloc(1, sizeof(*block));

	if (!block)
		return NULL;
	pool->spare = block->next_spare;
	block->pool = pool;
	block->references = 1;
	return block;
}

void block_free_indexes(struct block *block)
{
	while (block->indexes) {
		struct record_index *index = block->indexes;

		block->indexes = index->next;
		free(index);
	}
}

void block_drop(struct block *block)
{
	if (!block || --block->references)
		return;
	block_free_indexes(block);
	block->next_spare = block->pool->spare;
	block->pool->spare = block;
}

void block_pool_free(struct block_pool *pool)
{
	while (pool->spare) {
		struct block *block = pool->spare;

		pool->spare = block->next_spare;
		free(block);
	}
}
