/* SPDX-License-Identifier: GPL-2.0-only */
/* A view of the next bytes of a file, or of a zstd stream, that moves forward through blocks. */
#ifndef PTD_DATA_WINDOW_H
#define PTD_DATA_WINDOW_H

#include "base/error.h"
#include "data/block.h"

struct window {
	struct block_pool *blocks;
	struct block *block;
	size_t first;  /* the first valid byte of the block */
	size_t next;   /* the first unread one */
	size_t filled; /* the end of the valid ones */
	u64 offset;    /* of `next`, in the source */
	u64 mark;      /* an offset that stays in reach, while it is at most a record behind */

	size_t read_ahead; /* if not zero, the most to fetch next; it grows with each fetch */

	/* Fetches up to `size` bytes from `offset` on. Returns how many, or a failure. */
	long (*fetch)(void *source, u8 *data, size_t size, u64 offset);

	/*
	 * If set, it is asked first, to put a block with `size` bytes in view. False if it has
	 * none.
	 */
	bool (*replace)(void *source, size_t size);
	void *source;
};

static inline size_t window_size(const struct window *window)
{
	return window->filled - window->next;
}

static inline const u8 *window_bytes(const struct window *window)
{
	return window->block->bytes + window->next;
}

static inline void window_advance(struct window *window, size_t size)
{
	window->next += size;
	window->offset += size;
}

/* Forgets what is in view, and goes to `offset`. */
static inline void window_restart(struct window *window, u64 offset)
{
	window->first = window->next = window->filled;
	window->offset = offset;
}

/* Whether going to `offset` would need no fetch. */
static inline bool window_reaches(const struct window *window, u64 offset)
{
	return offset < window->offset ? window->offset - offset <= window->next - window->first
				       : offset - window->offset <= window_size(window);
}

/* Goes to any offset that is in reach, or that the source can fetch from. */
static inline void window_seek(struct window *window, u64 offset)
{
	if (!window_reaches(window, offset))
		window_restart(window, offset);
	window->next += (size_t)(offset - window->offset);
	window->offset = offset;
}

/*
 * Tries to have `size` bytes in view, at most BLOCK_SIZE; the source may have fewer. Bytes that
 * were in view before stay where they are only in a block that someone else holds.
 */
int window_fill(struct window *window, size_t size, struct error *err);

void window_close(struct window *window);

#endif
