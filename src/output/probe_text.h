/* SPDX-License-Identifier: GPL-2.0-only */
/* Probe hits as lines of text. */
#ifndef PTD_OUTPUT_PROBE_TEXT_H
#define PTD_OUTPUT_PROBE_TEXT_H

#include "aux/rows.h"
#include "output/printer.h"

/* In place of a tracepoint's print fmt, which knows nothing of casts: its fields, by name. */
void cast_trace_text(const struct ptd_event *event, struct buf *out);

print_event_fn probe_text;

/*
 * Its tuned twin, which makes no event and copies what probe_text() has left in the caches.
 * Returns the first item that it could not print.
 */
const struct aux_item *print_hit_row(struct printer *printer, const struct item_row *row,
				     struct buf *out);

#endif
