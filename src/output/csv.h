/* SPDX-License-Identifier: GPL-2.0-only */
/* CSV cells. Each is written with a comma before it, and is empty if its value is not known. */
#ifndef PTD_OUTPUT_CSV_H
#define PTD_OUTPUT_CSV_H

#include "base/escape.h"
#include "event/event.h"

static inline void text_cell(struct buf *out, const char *text)
{
	buf_putc(out, ',');
	if (text)
		buf_escape_csv(out, text, strlen(text));
}

static inline void number_cell(struct buf *out, bool is_known, u64 value)
{
	buf_putc(out, ',');
	if (is_known)
		buf_unsigned(out, value);
}

static inline void hex_cell(struct buf *out, bool is_known, u64 value)
{
	buf_putc(out, ',');
	if (is_known)
		buf_0x(out, value);
}

static inline void render_thread_cells(const struct ptd_event *event, struct buf *out)
{
	number_cell(out, event->cpu >= 0, (u64)event->cpu);
	number_cell(out, event->pid >= 0, (u64)event->pid);
	number_cell(out, event->tid >= 0, (u64)event->tid);
	text_cell(out, event->context->task->comm);
}

#endif
