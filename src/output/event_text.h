/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as lines of text: perf's lines where perf has them, and lines like those elsewhere. */
#ifndef PTD_OUTPUT_EVENT_TEXT_H
#define PTD_OUTPUT_EVENT_TEXT_H

#include "output/printer.h"

void event_text(struct printer *printer, const struct ptd_event *event, struct buf *out);

/* What follows the name in the line of a PTWRITE or a loss: " name=value", for each detail. */
void event_details_text(const struct ptd_event *event, struct buf *out);

#endif
