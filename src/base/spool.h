/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A temporary file for what does not fit in memory, created on first use. A zeroed spool is
 * empty. One thread appends; any thread may read what has been appended.
 */
#ifndef PTD_BASE_SPOOL_H
#define PTD_BASE_SPOOL_H

#include "base/error.h"

#define SPOOL_READ_FAILED "cannot read back a temporary file in $TMPDIR"

struct spool {
	int fd;
	bool is_open;
	u64 size;
};

/* The bytes land at the offset that `spool->size` held before the call. */
int spool_append(struct spool *spool, const void *data, size_t size, struct error *err);
int spool_write(struct spool *spool, const void *data, size_t size, u64 offset, struct error *err);
int spool_read(const struct spool *spool, void *data, size_t size, u64 offset, struct error *err);

/* Gives the space back, once nothing in the spool is needed any more. */
void spool_clear(struct spool *spool);
void spool_close(struct spool *spool);

#endif
