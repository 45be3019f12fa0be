// SPDX-License-Identifier: GPL-2.0-only
#include "output/places.h"

#define TEXTS_MAX 32768

static const struct place_text *text_for(struct places *places, struct place_query query,
					 struct location location)
{
	const struct binary *binary = location.mapping ? location.mapping->binary : NULL;
	const void *subject = location.symbol ? (const void *)location.symbol : binary;
	struct place_text *first = idmap_get(&places->texts, (uintptr_t)subject);

	for (const struct place_text *text = first; text; text = text->next)
		if (text->style == query.style && text->binary == binary)
			return text;

	struct buf *rendered = &places->scratch;
	bool has_offset = false;

	rendered->size = 0;

	size_t symbol_size = query.render(location, query.style, &has_offset, rendered);
	struct place_text *text =
		arena_alloc(&places->arena, sizeof(*text) + rendered->size + SNIPPET_STEP);

	if (!text || rendered->failed || !idmap_put(&places->texts, (uintptr_t)subject, text))
		return NULL;
	*text = (struct place_text){ binary,	       query.style,
				     (u32)symbol_size, (u32)(rendered->size - symbol_size),
				     has_offset,       first };
	if (rendered->size)
		memcpy(text->text, rendered->data, rendered->size);
	return text;
}

const struct place *places_fill(struct places *places, struct place_query query, struct place *slot)
{
	struct snippet_key key = frame_key(query.event, query.frame, query.style);
	struct place *coarse = place_slot(places->coarse, key, PLACE_COARSE_SHIFT);

	if (!place_matches(coarse, key)) {
		/* The texts are only a cache too: start afresh rather than grow with the program.
		 */
		if (places->texts.count >= TEXTS_MAX) {
			places_free(places);
			memset(places, 0, sizeof(*places));
		}

		struct location_range range = event_locate_range(
			query.event, query.frame.address, query.frame.space, query.with_symbol);
		const struct place_text *text = text_for(places, query, range.location);

		if (!text)
			return NULL;
		*coarse = (struct place){ key.owner,
					  key.second,
					  range.first,
					  range.last - range.first,
					  query.frame.address - range.location.offset,
					  text };
	}
	*slot = *coarse;
	return slot;
}

void places_free(struct places *places)
{
	idmap_free(&places->texts);
	arena_free(&places->arena);
	buf_free(&places->scratch);
}
