/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample or a PEBS record, as `perf script` prints it. */
#ifndef PTD_OUTPUT_SAMPLE_TEXT_H
#define PTD_OUTPUT_SAMPLE_TEXT_H

#include "output/printer.h"

void sample_text(struct printer *printer, const struct ptd_event *event, struct buf *out);

/* A line for each frame of a sample's call chain. */
void callchain_text(struct printer *printer, const struct ptd_event *event, u32 columns,
		    struct buf *out);

enum column_class column_class_of(const struct event_attr *attr);

#endif
