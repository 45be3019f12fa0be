/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The text of the symbol and binary around an address. A large program has too many addresses for
 * snippets, and each process has its own; this is kept by position in the binary.
 */
#ifndef PTD_OUTPUT_SYMBOL_TEXTS_H
#define PTD_OUTPUT_SYMBOL_TEXTS_H

#include "base/idmap.h"
#include "event/locate.h"
#include "output/snippets.h"

#define SYMBOL_TEXT_SLOTS (1 << 18)
#define SYMBOL_TEXT_GRAIN 16 /* bytes of code for each slot; functions are aligned to this */
#define RECENT_RANGES 12
#define SYMBOL_TEXT_COPY 64
#define SYMBOL_TEXT_MARGIN 256 /* that a line may have around it */

enum __attribute__((packed)) sources_state {
	SOURCES_UNASKED,
	SOURCES_ABSENT,
	SOURCES_PRESENT,
};

struct symbol_text {
	struct binary *binary;
	u64 first; /* the positions that it holds for */
	u64 span;
	u64 symbol_start;
	u32 symbol_size, dso_size;
	bool has_symbol;
	enum sources_state sources; /* see symbol_text_has_sources() */
	char text[];		    /* the symbol's, and then the binary's */
};

/* A zeroed one is empty. It serves one `render` function. */
struct symbol_texts {
	struct mapped_range {
		const struct maps *maps;
		u64 first;
		u64 span;
		u64 bias;
		u64 slot_bias;
		u64 slot_mask; /* zero if the binary has no symbols, and so needs one slot */
		const struct mapping *mapping;
		struct binary *binary;
	} ranges[2]; /* the latest first */
	struct recent_ranges {
		struct mapped_range list[RECENT_RANGES];
		unsigned int added;
	} recent[32];			/* by maps */
	const struct symbol_text *last; /* most branches stay in their function */
	const struct symbol_text *slots[SYMBOL_TEXT_SLOTS];
	struct idmap by_symbol;
	struct arena arena;
	size_t bytes;
	struct buf symbol, dso;
};

typedef void render_names_fn(struct location location, struct buf *symbol, struct buf *dso);

void symbol_texts_free(struct symbol_texts *cache);

/* Whether DWARF describes it. Asking may load that, so it is not done until a stack needs it. */
bool symbol_text_has_sources(const struct symbol_text *names);

static ALWAYS_INLINE bool holds(const struct symbol_text *names, const struct binary *binary,
				u64 position)
{
	return likely(names) && !(((uintptr_t)names->binary ^ (uintptr_t)binary) |
				  (position - names->first > names->span));
}

/* Supposing that `address` is in the latest range. */
static ALWAYS_INLINE const struct symbol_text **symbol_text_slot(struct symbol_texts *cache,
								 u64 address)
{
	const struct mapped_range *range = cache->ranges;
	u64 grain = (address - range->bias) / SYMBOL_TEXT_GRAIN & range->slot_mask;

	return &cache->slots[(grain + range->slot_bias) % SYMBOL_TEXT_SLOTS];
}

/* The two halves of symbol_text_at(), for when it misses. */
void symbol_texts_find_range(struct symbol_texts *cache, const struct ptd_event *event,
			     struct frame frame);
const struct symbol_text *symbol_texts_find(struct symbol_texts *cache, u64 position,
					    render_names_fn *render);

/* Sets `*offset` to that in the symbol. Valid until the next call. NULL if memory ran out. */
static ALWAYS_INLINE const struct symbol_text *symbol_text_at(struct symbol_texts *cache,
							      const struct ptd_event *event,
							      struct frame frame, u64 *offset,
							      render_names_fn *render)
{
	const struct mapped_range *range = cache->ranges;
	u64 address = frame.address;

	if (unlikely(address - range->first >= range->span ||
		     range->maps != frame_maps(event, frame)))
		symbol_texts_find_range(cache, event, frame);

	u64 position = address - range->bias;
	const struct symbol_text *names = cache->last;

	if (frame.space != SPACE_EITHER || !holds(names, range->binary, position)) {
		const struct symbol_text **slot = symbol_text_slot(cache, address);

		if (unlikely(!holds(*slot, range->binary, position)))
			*slot = symbol_texts_find(cache, position, render);
		names = cache->last = *slot;
	}
	*offset = likely(names) ? position - names->symbol_start : 0;
	return names;
}

/* The same, only if it is at hand, in the latest range. Else NULL. */
static ALWAYS_INLINE const struct symbol_text *
symbol_text_known(struct symbol_texts *cache, const struct maps *maps, u64 address)
{
	const struct mapped_range *range = cache->ranges;

	if (unlikely(address - range->first >= range->span || range->maps != maps))
		return NULL;

	const struct symbol_text *names = *symbol_text_slot(cache, address);

	return holds(names, range->binary, address - range->bias) ? names : NULL;
}

/* Room for its text and what surrounds that. NULL, with `out` failed, if memory ran out. */
static ALWAYS_INLINE char *symbol_text_reserve(const struct symbol_text *names, struct buf *out)
{
	if (likely(names &&
		   buf_has_room(out, names->symbol_size + names->dso_size + SYMBOL_TEXT_MARGIN)))
		return out->data + out->size;
	buf_fail(out);
	return NULL;
}

/* Lengths vary too much to predict, so one copy serves all but the longest. */
static ALWAYS_INLINE char *put_name(char *out, const char *text, size_t size)
{
	memcpy(out, text, SYMBOL_TEXT_COPY);
	if (unlikely(size > SYMBOL_TEXT_COPY))
		put_in_steps(out + SYMBOL_TEXT_COPY, text + SYMBOL_TEXT_COPY,
			     size - SYMBOL_TEXT_COPY);
	return out + size;
}

static ALWAYS_INLINE char *put_symbol_name(char *out, const struct symbol_text *names)
{
	return put_name(out, names->text, names->symbol_size);
}

static ALWAYS_INLINE char *put_dso_name(char *out, const struct symbol_text *names)
{
	return put_name(out, names->text + names->symbol_size, names->dso_size);
}

#endif
