/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A growing run of bytes that can be read and changed anywhere. A few megabytes stay in memory,
 * and the rest goes to a spool. A zeroed buffer is empty.
 */
#ifndef PTD_BASE_SPILL_BUF_H
#define PTD_BASE_SPILL_BUF_H

#include "base/spool.h"

#define SPILL_BUF_PAGE_SIZE (64 * KIB)
#define SPILL_BUF_PAGES 64

struct spill_buf {
	u64 size; /* may be set to zero, to start again */
	struct spill_buf_page {
		u8 *bytes;
		u64 number;
		bool is_dirty;
		u32 misses;
		u64 missed; /* the page that was wanted here that many times in a row */
	} pages[SPILL_BUF_PAGES];
	struct spool spool;
};

/* `offset` is at most the buffer's size. */
int spill_buf_write(struct spill_buf *buffer, const void *data, size_t size, u64 offset,
		    struct error *err);

/* Of bytes that have been written. */
int spill_buf_read(struct spill_buf *buffer, void *data, size_t size, u64 offset,
		   struct error *err);

static inline int spill_buf_append(struct spill_buf *buffer, const void *data, size_t size,
				   struct error *err)
{
	return spill_buf_write(buffer, data, size, buffer->size, err);
}

void spill_buf_free(struct spill_buf *buffer);

#endif
