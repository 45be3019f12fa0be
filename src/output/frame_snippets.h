/* SPDX-License-Identifier: GPL-2.0-only */
/* The frames of a stack whose text, in any format, is rendered once and then copied. */
#ifndef PTD_OUTPUT_FRAME_SNIPPETS_H
#define PTD_OUTPUT_FRAME_SNIPPETS_H

#include "output/printer.h"
#include "stacks/walk.h"

/* Appends the text of a frame, and says whether it has a symbol. */
typedef bool render_frame_fn(struct printer *printer, const struct ptd_event *event,
			     struct stack_frame frame, u32 style, struct buf *out);

/*
 * Only callers with a name are kept: programs call from few places, but are sampled at very many.
 * The second frame is not looked for, since without frame pointers it is an arbitrary number.
 */
static ALWAYS_INLINE void append_frame(struct printer *printer, const struct ptd_event *event,
				       struct stack_frame frame, size_t depth, u32 style,
				       render_frame_fn *render, struct buf *out)
{
	const struct space_maps space =
		frame_maps(event->context, (struct frame){ frame.address, frame.space });
	const struct snippet_key key = { (uintptr_t)space.maps | SNIPPET_FRAME, frame.address,
					 (u64)style << 32 | frame.role };
	const bool may_repeat = depth >= 2 && frame.role != FRAME_EXACT && !space.eventual;
	const size_t start = out->size;

	if (may_repeat && snippet_replay(&printer->snippets, key, out))
		return;
	if (render(printer, event, frame, style, out) && may_repeat)
		snippet_keep(&printer->snippets, key, out, start);
}

#endif
