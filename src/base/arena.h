/* SPDX-License-Identifier: GPL-2.0-only */
/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#ifndef PTD_BASE_ARENA_H
#define PTD_BASE_ARENA_H

#include "base/util.h"

struct arena {
	struct arena_page *page;
	size_t used; /* of the newest page */
};

/* Zeroed, and aligned for 64-bit values. NULL if memory ran out. */
void *arena_alloc(struct arena *arena, size_t size);

/* A copy of `size` bytes with a NUL after them. NULL if memory ran out. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);

/* Forgets every allocation, and keeps the newest page for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
