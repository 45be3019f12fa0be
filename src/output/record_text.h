/* SPDX-License-Identifier: GPL-2.0-only */
/* A record in perf's words, from "PERF_RECORD_" on, escaped for a terminal. */
#ifndef PTD_OUTPUT_RECORD_TEXT_H
#define PTD_OUTPUT_RECORD_TEXT_H

#include "base/buf.h"
#include "data/record.h"

enum record_style {
	RECORD_AS_DUMP,	  /* perf report -D */
	RECORD_AS_SCRIPT, /* perf script --show-*-events, which words LOST differently */
};

/* "PERF_RECORD_" and the name of the type. */
void describe_record_type(struct buf *out, u32 type);

/*
 * Appends one or more whole lines. Where perf shows only the type, the fields follow on lines of
 * their own. Of a SAMPLE, only the type is shown.
 */
void describe_record(struct buf *out, const struct ptd_record *record, enum record_style style);

#endif
