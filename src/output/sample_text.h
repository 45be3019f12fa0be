/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample or a PEBS record, as `perf script` prints it. */
#ifndef PTD_OUTPUT_SAMPLE_TEXT_H
#define PTD_OUTPUT_SAMPLE_TEXT_H

#include "output/printer.h"

void sample_text(struct printer *printer, const struct ptd_event *event, struct buf *out);

enum column_class column_class_of(const struct event_attr *attr);

/* For its line head. It stays even, unlike that of a probe without a definition. */
static inline u64 sample_subject(const struct event_type *type, enum ptd_event_kind kind)
{
	return (uintptr_t)type | (kind == PTD_EVENT_PEBS ? 2 : 0);
}

/* Whether nothing follows the head but an address with its symbol. */
static inline bool is_plain_sample(u32 columns)
{
	const u32 optional = COLUMNS_OF_THREAD | COLUMN_TIME | COLUMN_PERIOD | COLUMN_EVENT |
			     COLUMN_SYMOFF | COLUMN_DSO;

	return (columns & ~optional) == (COLUMN_IP | COLUMN_SYM);
}

#endif
