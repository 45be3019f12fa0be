// SPDX-License-Identifier: GPL-2.0-only
#include "data/out_stream.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

/* Small enough to stay in a core's cache. */
#define BUFFER_SIZE (256 * KIB)

/* Copying this much costs more than a system call. */
#define DIRECT_MIN (32 * KIB)

int out_stream_open(struct out_stream *out, struct destination *destination, bool rewrites_start,
		    struct error *err)
{
	*out = (struct out_stream){
		.destination = destination,
		.err = err,
		.buffer = malloc(BUFFER_SIZE),
		.is_spooled = rewrites_start && !destination->seekable,
	};
	if (isatty(destination->fd))
		return error_fail(
			err, PTD_E_ARGUMENT,
			"%s is a terminal, and a recording is binary; write it to a file or a pipe",
			destination->path);
	return out->buffer ? 0 : error_nomem(err);
}

void out_stream_close(struct out_stream *out)
{
	free(out->buffer);
	spool_close(&out->spool);
}

static int write_now(struct out_stream *out, const void *data, size_t size)
{
	return destination_write(out->destination, data, size, out->err);
}

static int send_on(struct out_stream *out, const void *data, size_t size)
{
	return out->is_spooled ? spool_append(&out->spool, data, size, out->err)
			       : write_now(out, data, size);
}

int out_stream_flush(struct out_stream *out)
{
	size_t size = out->buffered;

	out->buffered = 0;
	return send_on(out, out->buffer, size);
}

int out_stream_put(struct out_stream *out, struct span bytes)
{
	int result = 0;

	out->position += bytes.size;
	/* A file is the exception: it takes whole, aligned buffers much faster. */
	if (!out->destination->replaces && bytes.size >= DIRECT_MIN) {
		result = out_stream_flush(out);
		return result ? result : send_on(out, bytes.data, bytes.size);
	}
	for (size_t done = 0, step; done < bytes.size && !result; done += step) {
		step = MIN(bytes.size - done, BUFFER_SIZE - out->buffered);
		memcpy(out->buffer + out->buffered, bytes.data + done, step);
		out->buffered += step;
		if (out->buffered == BUFFER_SIZE)
			result = out_stream_flush(out);
	}
	return result;
}

static int send_spooled(struct out_stream *out, struct span start)
{
	int result = write_now(out, start.data, start.size);

	for (u64 at = start.size, step; at < out->spool.size && !result; at += step) {
		step = MIN(out->spool.size - at, BUFFER_SIZE);
		result = spool_read(&out->spool, out->buffer, step, at, out->err);
		if (!result)
			result = write_now(out, out->buffer, step);
	}
	return result;
}

int out_stream_finish(struct out_stream *out, struct span start)
{
	int result = out_stream_flush(out);

	if (result || out->is_spooled)
		return result ? result : send_spooled(out, start);
	return write_all_at(out->destination->fd, start.data, start.size, 0)
		       ? 0
		       : error_errno(out->err, "cannot write to %s", out->destination->path);
}
