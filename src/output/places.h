/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The text that goes with an address: its symbol before the offset, and its binary after. That is
 * rendered once for each symbol, and found again by ranges of addresses, so that printing does
 * not depend on the same addresses coming back.
 */
#ifndef PTD_OUTPUT_PLACES_H
#define PTD_OUTPUT_PLACES_H

#include "base/idmap.h"
#include "events/locate.h"
#include "output/snippets.h"

#define PLACE_SLOT_BITS 12
#define PLACE_FINE_SHIFT 4 /* functions are aligned to this, so two seldom share a slot */
#define PLACE_COARSE_SHIFT 12

/* `text` is the symbol's part, then the binary's, then SNIPPET_STEP spare bytes. */
struct place_text {
	const struct binary *binary;
	u32 style;
	u32 symbol_size;
	u32 dso_size;
	bool has_offset;
	struct place_text *next; /* for the same symbol, or without one the same binary */
	char text[];
};

struct place {
	u64 space; /* which maps, which style */
	u64 style;
	u64 first;
	u64 span;
	u64 symbol_start;
	const struct place_text *text;
};

/* Appends the text for `style`. Returns the size of the symbol's part, and whether an offset
 * follows it. */
typedef size_t place_render_fn(struct location location, u32 style, bool *has_offset,
			       struct buf *out);

/* A zeroed cache is empty. */
struct places {
	struct place fine[1 << PLACE_SLOT_BITS];
	struct place coarse[1 << PLACE_SLOT_BITS];
	struct idmap texts; /* by symbol or binary */
	struct arena arena;
	struct buf scratch;
};

/* What is asked for. `style` tells renderers and their settings apart. */
struct place_query {
	const struct ptd_event *event;
	struct frame frame;
	u32 style;
	bool with_symbol;
	place_render_fn *render;
};

/* The maps that an address is looked up in, and `style`, stand for its symbol and its text. */
static inline struct snippet_key frame_key(const struct ptd_event *event, struct frame frame,
					   u64 style)
{
	const struct context *context = event->context;
	bool in_kernel = frame_is_in_kernel(frame);

	if (unlikely(context->eventual && !in_kernel))
		style ^= (u64)(uintptr_t)context->eventual << 16;
	return (struct snippet_key){ (uintptr_t)(in_kernel ? context->kernel : context->user) | 1,
				     frame.address, style << 2 | frame.space };
}

static inline struct place *place_slot(struct place *slots, struct snippet_key key,
				       unsigned int shift)
{
	return &slots[((key.first >> shift) + key.owner) * 0x9e3779b97f4a7c15 >>
		      (64 - PLACE_SLOT_BITS)];
}

static inline bool place_matches(const struct place *place, struct snippet_key key)
{
	return !((place->space ^ key.owner) | (place->style ^ key.second)) &&
	       key.first - place->first <= place->span;
}

const struct place *places_fill(struct places *places, struct place_query query,
				struct place *slot);

/* Makes room in `out` for the place's text and two numbers. NULL if memory ran out. */
static ALWAYS_INLINE const struct place *places_find(struct places *places,
						     struct place_query query, struct buf *out)
{
	struct snippet_key key = frame_key(query.event, query.frame, query.style);
	struct place *slot = place_slot(places->fine, key, PLACE_FINE_SHIFT);
	const struct place *place =
		likely(place_matches(slot, key)) ? slot : places_fill(places, query, slot);

	if (likely(place && buf_has_room(out, (size_t)place->text->symbol_size +
						      place->text->dso_size + 4 * DIGITS_MAX)))
		return place;
	buf_fail(out);
	return NULL;
}

static inline char *put_place_symbol(char *out, const struct place *place)
{
	return put_in_steps(out, place->text->text, place->text->symbol_size);
}

static inline char *put_place_dso(char *out, const struct place *place)
{
	return put_in_steps(out, place->text->text + place->text->symbol_size,
			    place->text->dso_size);
}

void places_free(struct places *places);

#endif
