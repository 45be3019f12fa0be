/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Records are read into shared blocks, so that ordering and formatting them copies nothing.
 * Only the thread that reads takes and drops references; workers merely look at the bytes.
 */
#ifndef PTD_DATA_BLOCK_H
#define PTD_DATA_BLOCK_H

#include "base/util.h"

/* Holds the largest record twice over, and is small enough to stay in a core's cache. */
#define BLOCK_SIZE (144 * KIB)

/* Vector code may read this far past the last byte of a record. */
#define BLOCK_SLACK 32

struct block_pool {
	struct block *spare;
};

struct block {
	struct block_pool *pool;
	struct block *next_spare;
	size_t references;
	size_t waiting_runs; /* of its records, that are being put in time order */
	struct record_index *indexes;
	u8 bytes[BLOCK_SIZE + BLOCK_SLACK];
};

/* A block with one reference. NULL if memory ran out. */
struct block *block_new(struct block_pool *pool);

static inline struct block *block_hold(struct block *block)
{
	block->references++;
	return block;
}

/* Its bytes are about to be replaced. */
void block_free_indexes(struct block *block);

/* Accepts NULL. */
void block_drop(struct block *block);

/* Every block must have been dropped. */
void block_pool_free(struct block_pool *pool);

#endif
