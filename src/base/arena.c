// SPDX-License-Identifier: GPL-2.0-only
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_MIN (1 * KIB)
#define PAGE_MAX (256 * KIB)

struct arena_page {
	struct arena_page *older;
	size_t capacity;
	u64 bytes[];
};

static bool add_page(struct arena *arena, size_t wanted)
{
	size_t usual = arena->page ? MIN(2 * arena->page->capacity, PAGE_MAX) : PAGE_MIN;
	size_t capacity = MAX(wanted, usual);
	struct arena_page *page = malloc(sizeof(*page) + capacity);

	if (!page)
		return false;
	page->older = arena->page;
	page->capacity = capacity;
	*arena = (struct arena){ .page = page };
	return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = align_up(size, sizeof(u64));
	if ((!arena->page || size > arena->page->capacity - arena->used) && !add_page(arena, size))
		return NULL;
	arena->used += size;
	return memset((char *)arena->page->bytes + arena->used - size, 0, size);
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

static void free_pages(struct arena_page *page)
{
	while (page) {
		struct arena_page *older = page->older;

		free(page);
		page = older;
	}
}

void arena_reset(struct arena *arena)
{
	if (arena->page && arena->page->older) {
		free_pages(arena->page->older);
		arena->page->older = NULL;
	}
	arena->used = 0;
}

void arena_free(struct arena *arena)
{
	free_pages(arena->page);
	*arena = (struct arena){ 0 };
}
