/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes of a recording on their way to a destination. */
#ifndef PTD_DATA_OUT_STREAM_H
#define PTD_DATA_OUT_STREAM_H

#include "base/bytes.h"
#include "base/destination.h"
#include "base/spool.h"

struct out_stream {
	struct destination *destination;
	struct error *err;
	u64 position;
	u8 *buffer;
	size_t buffered;

	bool is_spooled; /* its start is still to be rewritten, and the destination cannot seek */
	struct spool spool;
};

/* Refuses a terminal. Close the stream whatever this returns. */
int out_stream_open(struct out_stream *out, struct destination *destination, bool rewrites_start,
		    struct error *err);
void out_stream_close(struct out_stream *out);

int out_stream_put(struct out_stream *out, struct span bytes);

/* Sends on what is buffered. */
int out_stream_flush(struct out_stream *out);

/* Sends on the rest, with `start` in place of the first bytes that were put. */
int out_stream_finish(struct out_stream *out, struct span start);

#endif
