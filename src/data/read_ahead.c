// SPDX-License-Identifier: GPL-2.0-only
#include "data/read_ahead.h"

#include "data/identify.h"
#include "data/record_index.h"

/* Holds a sample with perf's default stack dump. The reader itself reads a larger record. */
#define OVERLAP (9 * KIB)
#define STRIDE (BLOCK_SIZE - OVERLAP)

static void read_and_index(struct job *job, unsigned int worker UNUSED)
{
	struct block_read *read = container_of(job, struct block_read, job);
	const u8 *bytes = read->block->bytes;
	struct error ignored;
	ssize_t got = input_read_fully(&read->file->input, read->block->bytes,
				       MIN(BLOCK_SIZE, read->file->data_end - read->offset),
				       read->offset, &ignored);

	read->size = (size_t)MAX(got, 0);
	for (size_t at = 0; read->ahead->indexes && at < MIN(read->size, OVERLAP);
	     at += sizeof(u64)) {
		if (records_plausible(read->ahead->recording,
				      (struct span){ bytes + at, read->size - at }, false)) {
			read->block->indexes = record_index_new(read->ahead->recording, bytes, at,
								read->size, false);
			break;
		}
	}
}

static struct block_read *read_numbered(const struct read_ahead *ahead, u64 number)
{
	return &ahead->reads[number % ahead->depth];
}

static struct block_read take_first(struct read_ahead *ahead)
{
	struct block_read *read = read_numbered(ahead, ahead->first++);

	pool_wait(ahead->pool, &read->job);
	return *read;
}

static void submit_reads(struct read_ahead *ahead)
{
	struct recording_file *file = ahead->file;

	for (; ahead->end - ahead->first < ahead->depth; ahead->end++) {
		u64 offset = file->data_start + ahead->end * STRIDE;
		struct block *block = offset < MIN(file->data_end, file->input.size)
					      ? block_new(ahead->blocks)
					      : NULL;
		struct block_read *read = read_numbered(ahead, ahead->end);

		if (!block)
			return;
		*read = (struct block_read){
			{ .run = read_and_index }, ahead, file, block, offset, 0
		};
		pool_submit(ahead->pool, &read->job);
	}
}

bool read_ahead_take(struct read_ahead *ahead, struct recording_file *file, u64 offset, size_t size,
		     struct block_read *taken)
{
	u64 number = (offset - file->data_start) / STRIDE;

	if (!ahead->reads && !(ahead->reads = calloc(ahead->depth, sizeof(*ahead->reads))))
		return false;
	if (file == ahead->file && number < ahead->first)
		return false;
	while (ahead->first < ahead->end && (file != ahead->file || ahead->first < number))
		block_drop(take_first(ahead).block);
	if (ahead->first == ahead->end)
		ahead->first = ahead->end = number;
	ahead->file = file;
	submit_reads(ahead);
	if (ahead->first == ahead->end)
		return false;
	*taken = take_first(ahead);
	if (offset + size <= taken->offset + taken->size)
		return true;
	block_drop(taken->block);
	return false;
}

void read_ahead_forget_indexes(struct read_ahead *ahead)
{
	for (u64 number = ahead->first; number < ahead->end; number++) {
		pool_wait(ahead->pool, &read_numbered(ahead, number)->job);
		block_free_indexes(read_numbered(ahead, number)->block);
	}
}

void read_ahead_close(struct read_ahead *ahead)
{
	for (; ahead->first < ahead->end; ahead->first++)
		block_drop(read_numbered(ahead, ahead->first)->block);
	free(ahead->reads);
	ahead->reads = NULL;
}
