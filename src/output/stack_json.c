// SPDX-License-Identifier: GPL-2.0-only
#include "output/stack_json.h"

#include "output/event_json.h"

void stack_json(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	if (!printer->options->callchains || !event_has_stack(event))
		return;

	struct stack_walk walk = stack_walk_start(event);
	struct stack_frame frame;
	size_t count = 0;

	json_key(out, "callchain");
	buf_putc(out, '[');
	for (; count < printer->options->max_frames && stack_walk_next(&walk, &frame); count++)
		json_place(printer, event, ((struct frame){ frame.address, frame.space }), "{",
			   "ip", "", "},", out);
	out->size -= count && !out->failed;
	buf_putc(out, ']');
}
