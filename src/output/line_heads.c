// SPDX-License-Identifier: GPL-2.0-only
#include "output/line_heads.h"

#include "output/printer.h"

#define FRACTION_DIGITS_MAX 9

char *line_head_render(struct line_heads *heads, struct head_key key, render_head_fn *render,
		       struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	struct line_head *head =
		line_head_slot(heads, event->context->task, event->cpu, key.subject);
	size_t start = out->size;
	size_t time_end = render(printer, event, key.columns, out);
	size_t size = out->size - start;

	if (size <= sizeof(head->text) && !out->failed &&
	    columns_have_plain_heads(&printer->options->columns)) {
		head->task = event->context->task;
		head->subject = key.subject;
		head->second = event->time - event->time % NSEC_PER_SEC;
		head->columns = key.columns;
		head->cpu = event->cpu;
		head->pid = event->pid;
		head->tid = event->tid;
		head->size = (u32)size;
		/* Without a time, the patch lands past the head, and is written over. */
		head->time_end = (u32)(time_end == HEAD_HAS_NO_TIME ? size + FRACTION_DIGITS_MAX
								    : time_end - start);
		if (size)
			memcpy(head->text, out->data + start, size);
	}
	return buf_reserve(out, LINE_ROOM);
}
