// SPDX-License-Identifier: GPL-2.0-only
#include "base/scroll.h"

#include <stdlib.h>
#include <string.h>

static NOINLINE int turn_to(struct scroll *scroll, struct scroll_page *page, u64 number,
			    struct error *err)
{
	int result = 0;

	if (!page->bytes)
		page->bytes = calloc(1, SCROLL_PAGE_SIZE);
	if (!page->bytes)
		return error_nomem(err);
	if (page->is_dirty)
		result = spool_write(&scroll->spool, page->bytes, SCROLL_PAGE_SIZE,
				     page->number * SCROLL_PAGE_SIZE, err);
	if (!result && number * SCROLL_PAGE_SIZE < scroll->size)
		result = spool_read(&scroll->spool, page->bytes, SCROLL_PAGE_SIZE,
				    number * SCROLL_PAGE_SIZE, err);
	page->number = number;
	page->is_dirty = false;
	return result;
}

/* Copies from `source` into the scroll, or else from the scroll to `target`. */
static ALWAYS_INLINE int transfer(struct scroll *scroll, const u8 *source, u8 *target, size_t size,
				  u64 offset, struct error *err)
{
	for (size_t done = 0; done < size;) {
		u64 number = (offset + done) / SCROLL_PAGE_SIZE;
		size_t within = (offset + done) % SCROLL_PAGE_SIZE;
		size_t part = MIN(size - done, SCROLL_PAGE_SIZE - within);
		struct scroll_page *page = &scroll->pages[number % SCROLL_PAGES];
		int result = likely(page->bytes && page->number == number)
				     ? 0
				     : turn_to(scroll, page, number, err);

		if (result)
			return result;
		if (target) {
			memcpy(target + done, page->bytes + within, part);
		} else {
			memcpy(page->bytes + within, source + done, part);
			page->is_dirty = true;
			scroll->size = MAX(scroll->size, offset + done + part);
		}
		done += part;
	}
	return 0;
}

int scroll_write(struct scroll *scroll, const void *data, size_t size, u64 offset,
		 struct error *err)
{
	return transfer(scroll, data, NULL, size, offset, err);
}

int scroll_read(struct scroll *scroll, void *data, size_t size, u64 offset, struct error *err)
{
	return data ? transfer(scroll, NULL, data, size, offset, err) : 0;
}

void scroll_free(struct scroll *scroll)
{
	for (size_t i = 0; i < SCROLL_PAGES; i++)
		free(scroll->pages[i].bytes);
	spool_close(&scroll->spool);
}
