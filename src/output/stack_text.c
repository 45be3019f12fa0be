// SPDX-License-Identifier: GPL-2.0-only
#include "output/stack_text.h"

#include "base/escape.h"
#include "output/text_parts.h"

void stack_text(struct printer *printer, const struct ptd_event *event, u32 columns,
		bool with_lines UNUSED, struct buf *out)
{
	struct stack_walk walk = stack_walk_start(event);
	struct stack_frame frame;

	for (size_t left = printer->options->max_frames; left && stack_walk_next(&walk, &frame);
	     left--) {
		char *at = put_literal(buf_reserve(out, LINE_ROOM), "\t");

		at = put_place(at, printer, event, (struct frame){ frame.address, frame.space },
			       columns, out);
		buf_commit(out, put_literal(at, "\n"));
	}
}

void srcline_text(struct printer *printer UNUSED, const struct ptd_event *event,
		  struct stack_frame frame, struct buf *out)
{
	struct source_line line = stack_frame_line(event, frame);

	buf_puts(out, "\n  ");
	buf_text_string(out, line.file ?: "??");
	buf_putc(out, ':');
	buf_unsigned(out, line.line);
}
