// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void (*input_observer)(const char *name, const struct stat *status);

static bool stat_directory_of(const char *path, struct stat *status)
{
	char directory[PATH_MAX];

	snprintf(directory, sizeof(directory), "%.*s.", (int)(basename(path) - path), path);
	return !stat(directory, status);
}

bool in_same_directory(const char *a, const char *b)
{
	struct stat first, second;

	return stat_directory_of(a, &first) && stat_directory_of(b, &second) &&
	       is_same_file(&first, &second);
}

static bool is_regular(const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
	return S_ISREG(status->st_mode);
}

int open_regular(const char *path)
{
	struct stat status;

	/* Merely opening a device can have effects, so look first; then again, against a swap. */
	if (stat(path, &status) || !is_regular(&status))
		return -1;

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd >= 0 && (fstat(fd, &status) || !is_regular(&status))) {
		close(fd);
		return -1;
	}
	if (fd >= 0 && input_observer)
		input_observer(path, &status);
	return fd;
}

int open_temporary(struct error *err)
{
	const char *dir = getenv("TMPDIR");
	char path[PATH_MAX];

	if (!dir || !*dir)
		dir = "/tmp";

	int fd = open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "%s/ptdump-XXXXXX", dir);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return error_errno(err, "cannot create a temporary file in %s", dir);
	unlink(path);
	return fd;
}

ssize_t read_at(int fd, void *data, size_t size, u64 offset)
{
	size_t done = 0;

	while (done < size && offset <= (u64)INT64_MAX - size) {
		ssize_t got = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));

		if (!got)
			break;
		if (got > 0)
			done += (size_t)got;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

bool write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const char *)data + done, size - done);

		if (put >= 0)
			done += (size_t)put;
		else if (errno == EAGAIN) /* some parents leave their pipes non-blocking */
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return false;
	}
	return true;
}

bool write_all_at(int fd, const void *data, size_t size, u64 offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t put =
			pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done));

		if (put >= 0)
			done += (size_t)put;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

static int read_to_end(int fd, const char *path, size_t limit, struct buf *out, struct error *err)
{
	const size_t step = 64 * KIB;

	for (size_t total = 0; total <= limit;) {
		if (!buf_has_room(out, step))
			return error_nomem(err);

		ssize_t got = read(fd, out->data + out->size, step);

		if (!got)
			return 0;
		if (got < 0 && errno != EINTR)
			return error_errno(err, "cannot read %s", path);
		out->size += (size_t)MAX(got, 0);
		total += (size_t)MAX(got, 0);
	}
	return error_fail(err, PTD_E_LIMIT, "%s is larger than the limit of %zu bytes", path,
			  limit);
}

int read_whole_file(const char *path, size_t limit, struct buf *out, struct error *err)
{
	int fd = open_regular(path);

	if (fd < 0 && errno == EINVAL)
		return error_fail(err, PTD_E_IO, "%s is not a regular file", path);
	if (fd < 0)
		return error_errno(err, "cannot open %s", path);

	int result = read_to_end(fd, path, limit, out, err);

	close(fd);
	return result;
}
