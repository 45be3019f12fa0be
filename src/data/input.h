/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One file or stream of a recording, read by offset. Files are read, not mapped: resident memory
 * then does not grow with the file, and one that shrinks under us raises no signal.
 */
#ifndef PTD_DATA_INPUT_H
#define PTD_DATA_INPUT_H

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

struct input {
	const char *name; /* for messages */
	int fd;
	bool owns_fd;
	bool seekable;
	u64 size; /* of a seekable input, when it was opened */

	/* A stream can be read again from its start while all that it gave is kept. */
	u64 position;
	struct buf kept;
	bool keeping;

	s64 grace_ends; /* for input_would_wait() */
};

void input_init(struct input *input, int fd, bool owns_fd, const char *name);
void input_close(struct input *input);

/*
 * Reads up to `size` bytes. A stream gives what it has, and waits only if that is nothing; its
 * `offset` must not be ahead of what it has given. Returns 0 at the end, or a negative result.
 */
ssize_t input_read(struct input *input, void *data, size_t size, u64 offset, struct error *err);

/* The same, but short only at the end. */
ssize_t input_read_fully(struct input *input, void *data, size_t size, u64 offset,
			 struct error *err);

/* Whether a read at `offset` would have to wait for the writer. */
bool input_would_wait(struct input *input, u64 offset);

static inline bool input_can_rewind(const struct input *input)
{
	return input->seekable || input->kept.size == input->position;
}

/* Makes a stream seekable by copying all of it to a temporary file. */
int input_spool(struct input *input, struct error *err);

#endif
