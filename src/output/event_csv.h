/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as rows of CSV (RFC 4180), with the columns of event_columns.h. */
#ifndef PTD_OUTPUT_EVENT_CSV_H
#define PTD_OUTPUT_EVENT_CSV_H

#include "output/printer.h"

void event_csv(struct printer *printer, const struct ptd_event *event, struct buf *out);

/* Appends " name=value" to the printer's `cell` for all that is neither a column nor a field. */
void append_details(struct printer *printer, const struct ptd_event *event);

#endif
