// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/code_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

#define KEPT_OPEN_MAX 128

bool code_file_open(struct code_file *code, const struct elf_file *file, const char *path,
		    atomic_uint *kept)
{
	struct stat status;

	if (fstat(file->fd, &status))
		return false;
	*code = (struct code_file){
		.path = strdup(path),
		.fd = -1,
		.device = status.st_dev,
		.inode = status.st_ino,
		.size = (u64)status.st_size,
	};
	if (!code->path)
		return false;
	if (!*path || atomic_fetch_add(kept, 1) < KEPT_OPEN_MAX)
		code->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	return true;
}

void code_file_take_segments(struct code_file *code, struct elf_file *file, u64 shift)
{
	code->by_address = true;
	code->shift = shift;
	code->segments = file->segments.items;
	code->segment_count = file->segments.count;
	memset(&file->segments, 0, sizeof(file->segments));
}

static ssize_t reopen_and_read(const struct code_file *code, u64 offset, void *bytes, size_t size)
{
	int fd = open_regular(code->path);
	struct stat status;
	ssize_t got = -1;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && status.st_dev == code->device && status.st_ino == code->inode)
		got = read_at(fd, bytes, size, offset);
	close(fd);
	return got;
}

size_t code_file_read(const struct code_file *code, u64 position, void *bytes, size_t size)
{
	u64 offset = position;

	if (!code->path)
		return 0;
	if (code->by_address) {
		u64 address = position - code->shift;
		const struct segment *segment =
			segments_find(code->segments, code->segment_count, address);

		if (!segment || address - segment->address >= segment->file_size)
			return 0;
		offset = segment->offset + (address - segment->address);
		size = MIN(size, segment->file_size - (address - segment->address));
	}

	ssize_t got = code->fd >= 0 ? read_at(code->fd, bytes, size, offset)
				    : reopen_and_read(code, offset, bytes, size);

	return (size_t)MAX(got, 0);
}

void code_file_close(struct code_file *code)
{
	if (code->path && code->fd >= 0)
		close(code->fd);
	free(code->path);
	free(code->segments);
}
