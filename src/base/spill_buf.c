// SPDX-License-Identifier: GPL-2.0-only
#include "base/spill_buf.h"

#include <stdlib.h>
#include <string.h>

/* Turning a page takes about as long as this many small reads or writes of the spool. */
#define MISSES_BEFORE_TURN 16

/* Whether to leave this page in the spool, as scattered accesses would each turn a whole one. */
static bool stays_in_spool(const struct spill_buf *buffer, struct spill_buf_page *page, u64 number)
{
	page->misses = page->missed == number ? page->misses + 1 : 1;
	page->missed = number;
	return page->misses <= MISSES_BEFORE_TURN &&
	       (number + 1) * SPILL_BUF_PAGE_SIZE <= buffer->size;
}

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
	page->misses = 0;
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
		bool in_spool = false;
		int result = 0;

		if (unlikely(!page->bytes || page->number != number)) {
			in_spool = stays_in_spool(buffer, page, number);
			if (!in_spool)
				result = turn_to(buffer, page, number, err);
			else if (target)
				result = spool_read(&buffer->spool, target + done, part,
						    offset + done, err);
			else
				result = spool_write(&buffer->spool, source + done, part,
						     offset + done, err);
		}
		if (result)
			return result;
		if (!in_spool && target) {
			memcpy(target + done, page->bytes + within, part);
		} else if (!in_spool) {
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
