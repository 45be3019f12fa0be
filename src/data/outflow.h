/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes of a recording on their way to a destination. */
#ifndef PTD_DATA_OUTFLOW_H
#define PTD_DATA_OUTFLOW_H

#include "base/bytes.h"
#include "base/spool.h"
#include "data/destination.h"

struct outflow {
	struct destination *destination;
	struct error *err;
	u64 position;
	u8 *buffer;
	size_t buffered;

	bool is_spooled; /* its start is still to be rewritten, and the destination cannot seek */
	struct spool spool;
};

/* Close the outflow whatever this returns. */
int outflow_open(struct outflow *out, struct destination *destination, bool rewrites_start,
		 struct error *err);
void outflow_close(struct outflow *out);

int outflow_put(struct outflow *out, struct span bytes);

/* Sends on what is buffered. */
int outflow_flush(struct outflow *out);

/* Sends on the rest, with `start` in place of the first bytes that were put. */
int outflow_finish(struct outflow *out, struct span start);

#endif
