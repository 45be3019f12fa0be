/* SPDX-License-Identifier: GPL-2.0-only */
/* What `dump` and `info` need of a kind of AUX trace. pipeline/aux_decoders.c lists the kinds. */
#ifndef PTD_AUX_DUMPER_H
#define PTD_AUX_DUMPER_H

#include "base/simd.h"
#include "data/recording.h"

/* This many bytes after a run can be read. */
#define PACKET_RUN_SLACK 16

/* Runs are at least this long, except the last of a buffer. */
#define PACKET_RUN_MIN (8 * KIB)
#define PACKET_RUN_MAX (2 * PACKET_RUN_MIN + 2 * (size_t)PACKET_RUN_SLACK)

/* Whole packets of a trace buffer, which read the same on their own as in the buffer. */
struct packet_run {
	struct span bytes;
	u64 offset;	    /* in the buffer */
	unsigned int state; /* the dumper's own; zero at the start of a buffer */
};

/* Any thread may call these. */
struct aux_dumper {
	const char *format; /* in `info` */
	const char *title;  /* perf's, over a buffer's packets */

	/* How long the first run of PACKET_RUN_MAX bytes or more is. Sets the state after it. */
	size_t (*measure_run)(struct span bytes, unsigned int *state, const struct simd *simd);

	void (*list_packets)(struct buf *out, const struct packet_run *run, bool as_json,
			     const struct simd *simd);
	u64 (*count_overflows)(const struct packet_run *run, const struct simd *simd);

	/* The lines under an AUXTRACE_INFO record, from the record's fields. */
	void (*describe_info)(struct buf *out, const struct field_list *fields);

	/* Adds a field for each setting with which the trace was recorded. */
	void (*list_settings)(const struct recording *recording, struct field_list *fields);
};

#endif
