/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Workers read and index the blocks of a file before the reader comes to them.
 *
 * Blocks start at fixed offsets and overlap, so that a record across the end of one lies whole in
 * the next. A worker has to guess where its block's first record is. A wrong guess costs only time:
 * the reader uses an index from where it has itself come to one of the index's records.
 */
#ifndef PTD_DATA_READ_AHEAD_H
#define PTD_DATA_READ_AHEAD_H

#include "base/pool.h"
#include "data/block.h"
#include "data/recording.h"

struct block_read {
	struct job job;
	const struct read_ahead *ahead;
	struct recording_file *file;
	struct block *block;
	u64 offset;
	size_t size; /* that was read; none after a failure, which the reader then meets itself */
};

/* Zero it and set the first five members. */
struct read_ahead {
	const struct recording *recording;
	struct block_pool *blocks;
	struct pool *pool;
	size_t depth; /* how many blocks are read at once */
	bool indexes;

	struct block_read *reads; /* a ring, by the number of the block */
	struct recording_file *file;
	u64 first, end; /* the numbers of the blocks in the ring */
};

/*
 * Takes the block that has the `size` bytes at `offset` of a seekable file, with its reference.
 * False if there is none.
 */
bool read_ahead_take(struct read_ahead *ahead, struct recording_file *file, u64 offset, size_t size,
		     struct block_read *taken);

/* Before the recording's events change: waits for the workers, and drops the indexes they made. */
void read_ahead_forget_indexes(struct read_ahead *ahead);

/* After pool_free(). */
void read_ahead_close(struct read_ahead *ahead);

#endif
