/* SPDX-License-Identifier: GPL-2.0-only */
/* Why part of a trace is missing, or could not be decoded. */
#ifndef PTD_EVENT_TRACE_LOSS_H
#define PTD_EVENT_TRACE_LOSS_H

enum gap_reason {
	GAP_NONE,
	GAP_OVERFLOW,  /* the CPU's internal buffer overflowed */
	GAP_TRUNCATED, /* the AUX buffer filled */
	GAP_SNAPSHOT,  /* between snapshots, or AUX samples */
	GAP_MISSING,   /* the file lacks a part of the stream */
	GAP_UNDECODABLE,
	GAP_REASONS,
};

/* perf's numbers for the errors in decoding a trace. */
enum trace_error {
	TRACE_ERROR_BAD_PACKET = 3,
	TRACE_ERROR_NO_CODE = 5,
	TRACE_ERROR_MISMATCH = 6,
	TRACE_ERROR_OVERFLOW = 7,
	TRACE_ERROR_LOST = 8,
	TRACE_ERROR_LOOP = 10,
};

const char *gap_reason_name(enum gap_reason reason);
const char *trace_error_text(enum trace_error code);

#endif
