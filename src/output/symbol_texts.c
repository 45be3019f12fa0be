// SPDX-License-Identifier: GPL-2.0-only
#include "output/symbol_texts.h"

#include "symbols/dwarf/debug_info.h"

#define SYMBOL_TEXT_BYTES_MAX (4 * MIB)

static void forget_texts(struct symbol_texts *cache)
{
	idmap_free(&cache->by_symbol);
	arena_free(&cache->arena);
	cache->bytes = 0;
}

void symbol_texts_free(struct symbol_texts *cache)
{
	forget_texts(cache);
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
		.slot_bias = mapping ? hash_u64((uintptr_t)mapping->binary) >> 32 : 0,
		.slot_mask = mapping ? UINT64_MAX : 0,
		.mapping = mapping,
		.binary = mapping ? mapping->binary : NULL,
	};
}

void symbol_texts_find_range(struct symbol_texts *cache, const struct ptd_event *event,
			     struct frame frame)
{
	const struct maps *maps = frame_maps(event, frame);
	struct recent_ranges *recent =
		&cache->recent[(hash_u64((uintptr_t)maps) >> 32) % ARRAY_SIZE(cache->recent)];
	const struct mapped_range other = cache->ranges[1];
	unsigned int hits = 0;

	cache->ranges[1] = cache->ranges[0];
	cache->ranges[0] = other;
	if (other.maps == maps && frame.address - other.first < other.span)
		return;
	/* Which one it is cannot be predicted, so all are tried without a branch. */
	for (unsigned int i = 0; i < RECENT_RANGES; i++)
		hits |= (unsigned int)((recent->list[i].maps == maps) &
				       (frame.address - recent->list[i].first <
					recent->list[i].span))
			<< i;
	if (likely(hits))
		cache->ranges[0] = recent->list[lowest_bit(hits)];
	else
		cache->ranges[0] = recent->list[recent->added++ % RECENT_RANGES] =
			look_up_range(event, frame);
}

const struct symbol_text *symbol_texts_find(struct symbol_texts *cache, u64 position,
					    render_names_fn *render)
{
	struct mapped_range *range = cache->ranges;
	struct symbol_range found = range->binary ? binary_find_symbol(range->binary, position)
						  : (struct symbol_range){ .last = UINT64_MAX };
	u64 key = hash_u64((uintptr_t)range->binary) + found.first;
	struct symbol_text *names = idmap_get(&cache->by_symbol, key);

	if (found.last - found.first == UINT64_MAX)
		range->slot_mask = 0;
	if (holds(names, range->binary, position))
		return names;
	if (cache->bytes > SYMBOL_TEXT_BYTES_MAX) {
		forget_texts(cache);
		memset(cache->slots, 0, sizeof(cache->slots));
	}
	cache->symbol.size = cache->dso.size = 0;
	render((struct location){ range->mapping, found.symbol, 0 }, &cache->symbol, &cache->dso);

	const char *symbol = buf_string(&cache->symbol), *dso = buf_string(&cache->dso);
	size_t size = sizeof(*names) + cache->symbol.size + cache->dso.size + SYMBOL_TEXT_COPY;

	names = cache->symbol.failed || cache->dso.failed ? NULL : arena_alloc(&cache->arena, size);
	if (!names || !idmap_put(&cache->by_symbol, key, names))
		return NULL;
	cache->bytes += size;
	*names = (struct symbol_text){
		.binary = range->binary,
		.first = found.first,
		.span = found.last - found.first,
		.symbol_start = found.symbol ? found.symbol->start : 0,
		.symbol_size = (u32)cache->symbol.size,
		.dso_size = (u32)cache->dso.size,
		.has_symbol = found.symbol,
	};
	put_bytes(put_bytes(names->text, symbol, names->symbol_size), dso, names->dso_size);
	return names;
}
