// SPDX-License-Identifier: GPL-2.0-only
#include "data/input.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/spool.h"

void input_init(struct input *input, int fd, bool owns_fd, const char *name)
{
	struct stat status;

	*input = (struct input){ .name = name, .fd = fd, .owns_fd = owns_fd, .keeping = true };
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return;
	if (input_observer)
		input_observer(name, &status);
	/* A file that has been partly read is taken from where it stands, as a stream. */
	if (status.st_size && !lseek(fd, 0, SEEK_CUR)) {
		input->seekable = true;
		input->size = (u64)status.st_size;
	}
}

void input_close(struct input *input)
{
	if (input->owns_fd)
		close(input->fd);
	buf_free(&input->kept);
}

static bool poll_readable(int fd, int timeout)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, timeout) != 0;
}

static ssize_t read_stream(struct input *input, void *data, size_t size, struct error *err)
{
	for (;;) {
		ssize_t got = read(input->fd, data, size);

		if (got >= 0) {
			input->position += (u64)got;
			return got;
		}
		if (errno == EAGAIN)
			poll_readable(input->fd, -1);
		else if (errno != EINTR)
			return error_errno(err, "cannot read %s at offset %#jx", input->name,
					   (uintmax_t)input->position);
	}
}

ssize_t input_read(struct input *input, void *data, size_t size, u64 offset, struct error *err)
{
	if (input->seekable) {
		ssize_t got =
			offset < input->size
				? read_at(input->fd, data, MIN(size, input->size - offset), offset)
				: 0;

		if (got < 0)
			return error_errno(err, "cannot read %s at offset %#jx", input->name,
					   (uintmax_t)offset);
		return got;
	}
	if (offset < input->kept.size) {
		size = MIN(size, input->kept.size - offset);
		memcpy(data, input->kept.data + offset, size);
		return (ssize_t)size;
	}

	ssize_t got = read_stream(input, data, size, err);

	if (!input->keeping)
		buf_free(&input->kept);
	else if (got > 0)
		buf_append(&input->kept, data, (size_t)got);
	return input->kept.failed ? error_nomem(err) : got;
}

ssize_t input_read_fully(struct input *input, void *data, size_t size, u64 offset,
			 struct error *err)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = input_read(input, (u8 *)data + done, size - done, offset + done, err);

		if (got < 0)
			return got;
		if (!got)
			break;
		done += (size_t)got;
	}
	return (ssize_t)done;
}

static s64 milliseconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (s64)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool input_would_wait(struct input *input, u64 offset)
{
	/*
	 * A writer that is merely slower than us catches up within this many milliseconds. They are
	 * granted once, not for each read, or a steady trickle would never count as waiting.
	 */
	const s64 grace = 20;

	if (input->seekable || offset < input->kept.size)
		return false;

	s64 now = milliseconds_now();

	if (!input->grace_ends)
		input->grace_ends = now + grace;
	if (poll_readable(input->fd, (int)MAX(input->grace_ends - now, 0)))
		return false;
	input->grace_ends = 0;
	return true;
}

static int copy_stream(struct input *input, struct spool *spool, struct error *err)
{
	const size_t step = 256 * KIB;
	int result = spool_append(spool, input->kept.data, input->kept.size, err);

	input->kept.size = 0;
	if (!buf_has_room(&input->kept, step))
		return error_nomem(err);
	while (!result) {
		ssize_t got = read_stream(input, input->kept.data, step, err);

		if (got <= 0)
			return (int)got;
		result = spool_append(spool, input->kept.data, (size_t)got, err);
	}
	return result;
}

int input_spool(struct input *input, struct error *err)
{
	struct spool spool = { 0 };

	if (input->seekable)
		return 0;
	if (!input_can_rewind(input))
		return error_fail(err, PTD_E_ARGUMENT, "%s is a stream, and has been read already",
				  input->name);

	int result = copy_stream(input, &spool, err);

	if (result) {
		spool_close(&spool);
		return result;
	}
	input_close(input);
	input->fd = spool.fd;
	input->owns_fd = input->seekable = true;
	input->size = spool.size;
	return 0;
}
