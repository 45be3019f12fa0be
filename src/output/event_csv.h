/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as rows of CSV (RFC 4180). */
#ifndef PTD_OUTPUT_EVENT_CSV_H
#define PTD_OUTPUT_EVENT_CSV_H

#include "output/printer.h"

void event_csv_header(const struct print_options *options, struct buf *out);
void event_csv(struct printer *printer, const struct ptd_event *event, struct buf *out);

#endif
