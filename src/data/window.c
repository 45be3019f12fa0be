// SPDX-License-Identifier: GPL-2.0-only
#include "data/window.h"

#include "data/wire.h"

/* Below this much room, a fetch is not worth its system call. */
#define FETCH_MIN (16 * KIB)

/* How many of the bytes that were read already to keep, if `wanted` are to fit after them. */
static size_t marked_size(const struct window *window, size_t wanted)
{
	u64 behind = window->offset - window->mark;

	if (behind > RECORD_SIZE_MAX || behind > BLOCK_SIZE - wanted)
		return 0;
	return window_reaches(window, window->mark) ? behind : 0;
}

static int move_to_front(struct window *window, size_t kept, struct error *err)
{
	struct block *old = window->block;
	struct block *block =
		old && old->references == 1 ? block_hold(old) : block_new(window->blocks);
	size_t size = kept + window_size(window);

	if (!block)
		return error_nomem(err);
	if (old)
		memmove(block->bytes, window_bytes(window) - kept, size);
	block_drop(old);
	block_free_indexes(block);
	window->block = block;
	window->first = 0;
	window->next = kept;
	window->filled = size;
	return 0;
}

int window_fill(struct window *window, size_t size, struct error *err)
{
	if (window->block && window_size(window) >= size)
		return 0;
	if (window->replace && window->replace(window->source, size))
		return 0;
	if (!window->block || BLOCK_SIZE - window->next < MAX(size, FETCH_MIN)) {
		int result = move_to_front(window, marked_size(window, size), err);

		if (result)
			return result;
	}
	while (window_size(window) < size) {
		size_t room = BLOCK_SIZE - window->filled;
		long got = window->fetch(window->source, window->block->bytes + window->filled,
					 window->read_ahead ? MIN(window->read_ahead, room) : room,
					 window->offset + window_size(window));

		if (got <= 0)
			return (int)got;
		window->read_ahead = MIN(4 * window->read_ahead, BLOCK_SIZE);
		window->filled += (size_t)got;
	}
	return 0;
}

void window_close(struct window *window)
{
	block_drop(window->block);
	window->block = NULL;
	window->first = window->next = window->filled = 0;
}
