/* SPDX-License-Identifier: GPL-2.0-only */
/* What the printers of stacks share: a frame's names, at the speed of symbol_texts.h. */
#ifndef PTD_OUTPUT_STACK_NAMES_H
#define PTD_OUTPUT_STACK_NAMES_H

#include "output/printer.h"
#include "stacks/walk.h"
#include "symbols/dwarf/debug_info.h"

/* For the snippet of an inlined function, which may be NULL, or of a source file. */
static inline struct snippet_key source_name_key(const void *named)
{
	return (struct snippet_key){ SNIPPET_NAME, (uintptr_t)named, UINT64_MAX };
}

/* As symbol_text_at(), with the answer of stack_frame_locate(). */
static ALWAYS_INLINE const struct symbol_text *
symbol_text_of_frame(struct symbol_texts *cache, const struct ptd_event *event,
		     struct stack_frame frame, u64 *offset, render_names_fn *render)
{
	struct frame named = { frame.address - (frame.role == FRAME_UNWOUND_CALLER), frame.space };
	const struct symbol_text *names = symbol_text_at(cache, event, named, offset, render);
	const struct mapped_range *range = cache->ranges;

	/* Only at the edge of a symbol or a mapping can the address before have another name. */
	if (unlikely(!names || named.address - range->bias == names->first ||
		     named.address == range->first) &&
	    frame.role == FRAME_CHAINED_CALLER) {
		named.address = stack_frame_named_address(event, frame);
		names = symbol_text_at(cache, event, named, offset, render);
	}
	*offset += frame.address - named.address;
	return names;
}

/* The source of the frame that symbol_text_of_frame() has just found `names` and `offset` for. */
static ALWAYS_INLINE struct source_place source_of_named_frame(const struct symbol_texts *cache,
							       const struct symbol_text *names,
							       struct stack_frame frame, u64 offset,
							       bool with_lines)
{
	const struct mapped_range *range = cache->ranges;
	u64 address = stack_frame_instruction(frame, names->has_symbol && !offset);

	if (!range->binary)
		return (struct source_place){ 0 };
	return binary_find_source(range->binary, address - range->bias, with_lines);
}

/* False if it is certain that no calls are inlined there. */
static ALWAYS_INLINE bool may_have_inlines(const struct symbol_text *names)
{
	return names->sources != SOURCES_ABSENT && symbol_text_has_sources(names);
}

#endif
