// SPDX-License-Identifier: GPL-2.0-only
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE_MIN (1 * KIB)
#define PAGE_MAX (256 * KIB)
#define HUGE_PAGE (2 * MIB)
#define HUGE_PAGES_FROM (8 * MIB)

struct arena_page {
	struct arena_page *older;
	size_t capacity;
	size_t total; /* with the older pages */
	u64 bytes[];
};

/* Reads all over a large arena otherwise spend most of their time on TLB misses. */
static struct arena_page *new_huge_page(void)
{
	struct arena_page *page = aligned_alloc(HUGE_PAGE, HUGE_PAGE);

	if (page)
		madvise(page, HUGE_PAGE, MADV_HUGEPAGE);
	return page;
}

static bool add_page(struct arena *arena, size_t wanted)
{
	size_t total = arena->page ? arena->page->total : 0;
	size_t usual = arena->page ? MIN(2 * arena->page->capacity, PAGE_MAX) : PAGE_MIN;
	bool is_huge = total >= HUGE_PAGES_FROM && wanted <= usual;
	size_t capacity = is_huge ? HUGE_PAGE - sizeof(struct arena_page) : MAX(wanted, usual);
	struct arena_page *page = is_huge ? new_huge_page() : malloc(sizeof(*page) + capacity);

	if (!page)
		return false;
	page->total = total + capacity;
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
		arena->page->total = arena->page->capacity;
	}
	arena->used = 0;
}

void arena_free(struct arena *arena)
{
	free_pages(arena->page);
	*arena = (struct arena){ 0 };
}
