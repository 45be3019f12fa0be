// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/hit.h"

enum word_place word_place_find(struct place_entry *entry, const struct context *context, u64 ip)
{
	const struct mapping *mapping = context_find(context, ip, false).mapping;

	*entry = (struct place_entry){ context->user, ip >> PLACE_PAGE_SHIFT, PLACE_UNKNOWN };
	if (mapping && mapping->is_probe_stub)
		entry->place = PLACE_STUB;
	else if (mapping && mapping->is_file)
		entry->place = PLACE_PROGRAM;
	return entry->place;
}

static bool fits_stub(const struct hit *hit, const struct ptw_stub *stub)
{
	u64 start = hit->words[0].ip - stub->words[0].offset;

	for (unsigned int i = 1; i < hit->count; i++) {
		const struct ptw_word *word = &stub->words[i];
		u64 offset = hit->words[i].ip - start;

		if (offset != word->offset && !(word->fixup_length && offset == word->fixup_offset))
			return false;
	}
	return true;
}

bool hit_is_verified(const struct hit *hit, const struct probe *probe)
{
	for (unsigned int i = 0; i < hit->count; i++)
		if (!hit->words[i].has_ip)
			return false;
	if (!probe || !probe->sites)
		return true;
	for (const struct probe_site *site = probe->sites; site; site = site->next)
		if (fits_stub(hit, &site->stubs[PTW_V2]) || fits_stub(hit, &site->stubs[PTW_V1]))
			return true;
	return false;
}

/* Whether the `count` items after a header are its arguments. If not, assembly marks them anew. */
static ALWAYS_INLINE bool mark_arguments(struct aux_item *header, unsigned int count,
					 const struct probe_set *probes)
{
	const struct probe *probe =
		header->has_ip ? NULL : header_probe(probes, header->word.payload);

	for (unsigned int i = 1; i <= count; i++) {
		struct aux_item *word = &header[i];

		if (word->kind != ITEM_WORD || word->has_ip != header->has_ip)
			return false;
		if (header->has_ip ? !follows_in_stub(word[-1].word.ip, i == 1, word->word.ip)
				   : !argument_size_fits(probe, i - 1, word->size))
			return false;
		word->role = WORD_ARGUMENT;
	}
	return true;
}

struct aux_item *hits_settle(struct aux_item *item, const struct aux_item *end,
			     const struct context *context, const struct probe_set *probes,
			     struct place_cache *places)
{
	for (; item < end && item->kind != ITEM_GAP; item++) {
		if (item->kind != ITEM_WORD)
			continue;

		enum word_place place =
			item->has_ip ? word_place(places, context, item->word.ip) : PLACE_UNKNOWN;
		unsigned int count = header_arguments(item->word.payload);

		if (place == PLACE_PROGRAM ||
		    (place == PLACE_UNKNOWN && !looks_like_header(item))) {
			item->role = WORD_OWN;
			continue;
		}
		if (!looks_like_header(item) || count >= end - item ||
		    !mark_arguments(item, count, probes))
			break;
		item->role = WORD_HIT;
		item += count;
	}
	return item;
}

void hits_settle_chunk(struct aux_chunk *chunk, const struct probe_set *probes)
{
	struct aux_item *items = chunk->items.items;
	struct place_cache places = { 0 };

	if (!chunk->items.count)
		return;
	vec_for_each(span, &chunk->spans) {
		struct aux_item *first = items + span->first,
				*end = items + context_span_end(chunk, span);

		span->unsettled =
			(u32)(hits_settle(first, end, &span->context, probes, &places) - items);
	}
}
