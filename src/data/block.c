// SPDX-License-Identifier: GPL-2.0-only
#include "data/block.h"

#include <stdlib.h>

struct block *block_new(struct block_pool *pool)
{
	struct block *block = pool->spare ? pool->spare : calloc(1, sizeof(*block));

	if (!block)
		return NULL;
	pool->spare = block->next_spare;
	pool->in_use++;
	block->pool = pool;
	block->references = 1;
	return block;
}

void block_drop(struct block *block)
{
	if (!block || --block->references)
		return;
	block->next_spare = block->pool->spare;
	block->pool->spare = block;
	block->pool->in_use--;
}

void block_pool_free(struct block_pool *pool)
{
	while (pool->spare) {
		struct block *block = pool->spare;

		pool->spare = block->next_spare;
		free(block);
	}
}
