/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts the pieces in which a trace buffer arrives into runs of whole packets. */
#ifndef PTD_DUMP_PACKET_RUN_H
#define PTD_DUMP_PACKET_RUN_H

#include "aux/dumper.h"

/* Zero it and set the first group of members. */
struct run_cutter {
	const struct aux_dumper *dumper;
	const struct simd *simd;
	int (*take)(void *ctx, const struct packet_run *run); /* it is valid during the call */
	void *ctx;
	struct error *err;

	struct buf bytes;
	struct packet_run rest; /* the end of `bytes`, which is in no run yet */
	u64 received;		/* of this buffer */
};

/* For a tool's `trailing_data`. It ignores that of any record but AUXTRACE. */
int run_cutter_add(struct run_cutter *cutter, const struct ptd_record *record);

/* Passes on the rest of a buffer that the recording ends in. */
int run_cutter_finish(struct run_cutter *cutter);

/* Makes one run of `bytes`, by copying them to `scratch`. It is empty if memory ran out. */
struct packet_run packet_run_copy(struct buf *scratch, struct span bytes);

#endif
