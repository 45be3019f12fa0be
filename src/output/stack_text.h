/* SPDX-License-Identifier: GPL-2.0-only */
/* Stacks and source lines as `perf script` prints them. */
#ifndef PTD_OUTPUT_STACK_TEXT_H
#define PTD_OUTPUT_STACK_TEXT_H

#include "output/printer.h"
#include "stacks/walk.h"

/* A line for each frame and inlined function, and with COLUMN_SRCLINE another under it. */
void stack_text(struct printer *printer, const struct ptd_event *event, u32 columns,
		struct buf *out);

/* What follows the location of an event without a stack: a newline and "  file:line". */
void srcline_text(struct printer *printer, const struct ptd_event *event, struct stack_frame frame,
		  struct buf *out);

#endif
