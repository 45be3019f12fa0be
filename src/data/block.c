// SPDX-License-Identifier: GPL-2.0-only
#include "data/block.h"

#include "data/record_index.h"

struct block *block_new(struct block_pool *pool)
{
	struct block *block = pool->spare;

	/*
	 * The bytes are left untouched, so that their pages fault in the thread that reads into
	 * them.
	 */
	if (block)
		pool->spare = block->next_spare;
	else if (!(block = malloc(sizeof(*block))))
		return NULL;
	block->waiting_runs = 0;
	block->indexes = NULL;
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
