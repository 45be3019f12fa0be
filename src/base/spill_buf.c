// SPDX-License-Identifier: GPL-2.0-only
#include "base/spill_buf.h"

#include <stdlib.h>
#include <string.h>

static NOINLINE int turn_to(struct spill_buf *buffer, struct spill_buf_page *page, u64 number,
			    struct error *err)
{
	int result = 0;

	if (!page->bytes)
		page->bytes = calloc(1, SPILL_BUF_PAGE_SIZE);
	if (!page->bytes)
		return error_nomem(err);
	if (page->is_dirty)
		result = spool_write(&buffer->spool, page->bytes, SPILL_BUF_PAGE_SIZE,
				     page->number * SPILL_BUF_PAGE_SIZE, err);
	if (!result && number * SPILL_BUF_PAGE_SIZE < buffer->size)
		result = spool_read(&buffer->spool, page->bytes, SPILL_BUF_PAGE_SIZE,
				    number * SPILL_BUF_PAGE_SIZE, err);
	page->number = number;
	page->is_dirty = false;
	return result;
}

/* Copies from `source` into the buffer, or else from the buffer to `target`. */
static ALWAYS_INLINE int transfer(struct spill_buf *buffer, const u8 *source, u8 *target,
				  size_t size, u64 offset, struct error *err)
{
	for (size_t done = 0; done < size;) {
		u64 number = (offset + done) / SPILL_BUF_PAGE_SIZE;
		size_t within = (offset + done) % SPILL_BUF_PAGE_SIZE;
		size_t part = MIN(size - done, SPILL_BUF_PAGE_SIZE - within);
		struct spill_buf_page *page = &buffer->pages[number % SPILL_BUF_PAGES];
		int result = likely(page->bytes && page->number == number)
				     ? 0
				     : turn_to(buffer, page, number, err);

		if (result)
			return result;
		if (target) {
			memcpy(target + done, page->bytes + within, part);
		} else {
			memcpy(page->bytes + within, source + done, part);
			page->is_dirty = true;
			buffer->size = MAX(buffer->size, offset + done + part);
		}
		done += part;
	}
	return 0;
}

int spill_buf_write(struct spill_buf *buffer, const void *data, size_t size, u64 offset,
		    struct error *err)
{
	return transfer(buffer, data, NULL, size, offset, err);
}

int spill_buf_read(struct spill_buf *buffer, void *data, size_t size, u64 offset, struct error *err)
{
	return data ? transfer(buffer, NULL, data, size, offset, err) : 0;
}

void spill_buf_free(struct spill_buf *buffer)
{
	for (size_t i = 0; i < SPILL_BUF_PAGES; i++)
		free(buffer->pages[i].bytes);
	spool_close(&buffer->spool);
}
