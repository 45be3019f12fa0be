/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A growing run of bytes that can be read and changed anywhere. A few megabytes stay in memory,
 * and the rest goes to a spool. A zeroed scroll is empty.
 */
#ifndef PTD_BASE_SCROLL_H
#define PTD_BASE_SCROLL_H

#include "base/spool.h"

#define SCROLL_PAGE_SIZE (64 * KIB)
#define SCROLL_PAGES 64

struct scroll {
	u64 size; /* may be set to zero, to start again */
	struct scroll_page {
		u8 *bytes;
		u64 number;
		bool is_dirty;
	} pages[SCROLL_PAGES];
	struct spool spool;
};

/* `offset` is at most the scroll's size. */
int scroll_write(struct scroll *scroll, const void *data, size_t size, u64 offset,
		 struct error *err);

/* Of bytes that have been written. */
int scroll_read(struct scroll *scroll, void *data, size_t size, u64 offset, struct error *err);

static inline int scroll_append(struct scroll *scroll, const void *data, size_t size,
				struct error *err)
{
	return scroll_write(scroll, data, size, scroll->size, err);
}

void scroll_free(struct scroll *scroll);

#endif
