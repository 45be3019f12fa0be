// SPDX-License-Identifier: GPL-2.0-only
#include "output/symbol_texts.h"

#include "symbols/dwarf/debug_info.h"

#define SYMBOL_TEXT_BYTES_MAX (4 * MIB)

void symbol_texts_free(struct symbol_texts *cache)
{
	idmap_free(&cache->by_symbol);
	vec_free(&cache->store);
	buf_free(&cache->symbol);
	buf_free(&cache->dso);
}

bool symbol_text_has_sources(const struct symbol_text *names)
{
	if (names->sources == SOURCES_UNASKED)
		((struct symbol_text *)names)->sources =
			names->binary && binary_has_sources(names->binary, names->first,
							    names->first + names->span)
				? SOURCES_PRESENT
				: SOURCES_ABSENT;
	return names->sources == SOURCES_PRESENT;
}

static NOINLINE struct mapped_range look_up_range(const struct ptd_event *event, struct frame frame)
{
	const struct maps *maps = frame_maps(event, frame);
	struct mapping_range found = { 0 };

	if (frame.space != SPACE_FOREIGN)
		found = context_find(event->context, frame.address, frame_is_in_kernel(frame));

	const struct mapping *mapping = found.mapping;

	/* What is mapped only later, or never, can differ between threads with these maps. */
	bool lasts = maps && (!event->context->eventual ||
			      (mapping && maps_find(maps, frame.address).mapping == mapping));

	return (struct mapped_range){
		.maps = maps,
		.first = found.first,
		.span = lasts ? found.last - found.first + 1 : 0,
		.bias = mapping ? mapping->bias : 0,
		.key_bias =
			mapping ? (hash_u64((uintptr_t)mapping->binary) >> 32) * SYMBOL_TEXT_PAGE -
					  mapping->bias
				: 0,
		.key_mask = mapping ? UINT64_MAX : 0,
		.mapping = mapping,
		.binary = mapping ? mapping->binary : NULL,
	};
}

static NOINLINE void learn_range(struct known_ranges *known, const struct mapped_range *range)
{
	if (!range->span)
		return;
	if (known->maps != range->maps || known->count == KNOWN_RANGES) {
		known->maps = range->maps;
		known->count = 0;
		memset(known->order, 0, sizeof(known->order));
		memset(known->firsts, 0xff, sizeof(known->firsts));
	}

	unsigned int at = known->count;

	for (; at && known->firsts[at - 1] > range->first; at--) {
		known->firsts[at] = known->firsts[at - 1];
		known->order[at] = known->order[at - 1];
	}
	known->firsts[at] = range->first;
	known->order[at] = (u8)known->count;
	known->list[known->count++] = *range;
}

void symbol_texts_find_range(struct symbol_texts *cache, const struct ptd_event *event,
			     struct frame frame)
{
	const struct maps *maps = frame_maps(event, frame);
	struct known_ranges *known =
		&cache->spaces[(hash_u64((uintptr_t)maps) >> 32) % ARRAY_SIZE(cache->spaces)];
	size_t at = 0;

	/* Which one it is cannot be predicted, so the search has no branch. */
#pragma GCC unroll 8
	for (size_t step = KNOWN_RANGES / 2; step; step /= 2)
		at += step * (known->firsts[at + step] <= frame.address);

	const struct mapped_range *range = &known->list[known->order[at]];

	if (likely(range->maps == maps && frame.address - range->first < range->span)) {
		*cache->ranges = *range;
		return;
	}
	*cache->ranges = look_up_range(event, frame);
	learn_range(known, cache->ranges);
}

static struct symbol_text *text_at(const struct symbol_texts *cache, size_t index)
{
	return (struct symbol_text *)(cache->store.items + index);
}

/* Renders it at the end of the store. False if memory ran out. */
static bool add_text(struct symbol_texts *cache, struct symbol_range found, render_names_fn *render)
{
	cache->symbol.size = cache->dso.size = 0;
	render((struct location){ cache->ranges->mapping, found.symbol, 0 }, &cache->symbol,
	       &cache->dso);

	const char *symbol = buf_string(&cache->symbol), *dso = buf_string(&cache->dso);
	const size_t size = sizeof(struct symbol_text) + cache->symbol.size + cache->dso.size;
	const size_t words = align_up(size, sizeof(u64)) / sizeof(u64);

	/* Texts are read past their ends, and the last has no other after it. */
	if (cache->symbol.failed || cache->dso.failed ||
	    !vec_reserve(&cache->store, words + SYMBOL_TEXT_COPY / sizeof(u64)))
		return false;

	struct symbol_text *names = text_at(cache, cache->store.count);

	memset(names, 0, words * sizeof(u64) + SYMBOL_TEXT_COPY);
	*names = (struct symbol_text){
		.binary = cache->ranges->binary,
		.first = found.first,
		.span = found.last - found.first,
		.symbol_start = found.symbol ? found.symbol->start : 0,
		.symbol_size = (u32)cache->symbol.size,
		.dso_size = (u32)cache->dso.size,
		.has_symbol = found.symbol,
	};
	put_bytes(put_bytes(names->text, symbol, names->symbol_size), dso, names->dso_size);
	cache->store.count += words;
	return true;
}

/* Enters the part of a text that is in the page of `address`. */
static void enter_text(struct symbol_texts *cache, u64 address, size_t index)
{
	const struct symbol_text *names = text_at(cache, index);
	const u64 key = symbol_text_key(cache, address);
	const u64 into_text = address - cache->ranges->bias - names->first;
	const u64 before = MIN(into_text, key % SYMBOL_TEXT_PAGE);
	const u64 after = MIN(names->span - into_text, ~key % SYMBOL_TEXT_PAGE);
	struct symbol_text_set *set = symbol_text_slot(cache, address);
	unsigned int way = 0;

	while (way < SYMBOL_TEXT_WAYS && set->size[way])
		way++;
	if (way == SYMBOL_TEXT_WAYS)
		way = (unsigned int)(hash_u64(++cache->evictions) >> 32) % SYMBOL_TEXT_WAYS;
	set->first[way] = (u16)(key - before);
	set->size[way] = (u16)(before + 1 + after);
	set->text[way] = (u32)index;
}

const struct symbol_text *symbol_texts_find(struct symbol_texts *cache, u64 address,
					    render_names_fn *render)
{
	struct binary *binary = cache->ranges->binary;
	const u64 position = address - cache->ranges->bias;
	const struct symbol_range found = binary ? binary_find_symbol(binary, position)
						 : (struct symbol_range){ .last = UINT64_MAX };
	const u64 key = hash_u64((uintptr_t)binary) + found.first;
	size_t index = (uintptr_t)idmap_get(&cache->by_symbol, key) - 1;

	if (index == SIZE_MAX || !holds(text_at(cache, index), binary, position)) {
		if (cache->store.count > SYMBOL_TEXT_BYTES_MAX / sizeof(u64)) {
			idmap_free(&cache->by_symbol);
			cache->store.count = 0;
			memset(cache->sets, 0, sizeof(cache->sets));
		}
		index = cache->store.count;
		if (!add_text(cache, found, render) ||
		    !idmap_put(&cache->by_symbol, key, (void *)(uintptr_t)(index + 1)))
			return NULL;
	}
	enter_text(cache, address, index);
	return text_at(cache, index);
}
