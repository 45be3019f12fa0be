/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as rows for a Parquet table, with the columns of event_columns.h. */
#ifndef PTD_OUTPUT_EVENT_PARQUET_H
#define PTD_OUTPUT_EVENT_PARQUET_H

#include "output/printer.h"

void event_parquet(struct printer *printer, const struct ptd_event *event, struct buf *out);

#endif
