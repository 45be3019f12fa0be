// SPDX-License-Identifier: GPL-2.0-only
#include "base/spool.h"

#include <unistd.h>

#include "base/file.h"

int spool_write(struct spool *spool, const void *data, size_t size, u64 offset, struct error *err)
{
	if (!spool->is_open) {
		spool->fd = open_temporary(err);
		if (spool->fd < 0)
			return spool->fd;
		spool->is_open = true;
	}
	if (!write_all_at(spool->fd, data, size, offset))
		return error_errno(err, "cannot write a temporary file in $TMPDIR");
	spool->size = MAX(spool->size, offset + size);
	return 0;
}

int spool_append(struct spool *spool, const void *data, size_t size, struct error *err)
{
	return spool_write(spool, data, size, spool->size, err);
}

int spool_read(const struct spool *spool, void *data, size_t size, u64 offset, struct error *err)
{
	if (read_at(spool->fd, data, size, offset) != (ssize_t)size)
		return error_errno(err, SPOOL_READ_FAILED);
	return 0;
}

void spool_clear(struct spool *spool)
{
	if (spool->size && !ftruncate(spool->fd, 0))
		spool->size = 0;
}

void spool_close(struct spool *spool)
{
	if (spool->is_open)
		close(spool->fd);
	*spool = (struct spool){ 0 };
}
