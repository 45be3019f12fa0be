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
			names->binary && binary_has_sources(names->binary) ? SOURCES_PRESENT
									   : SOURCES_ABSENT;
	return names->sources == SOURCES_PRESENT;
}

void symbol_texts_find_range(struct symbol_texts *cache, const struct ptd_event *event,
			     struct frame frame)
{
	const struct maps *maps = frame_maps(event, frame);
	u64 address = frame.address;
	const struct mapped_range other = cache->ranges[1];

	cache->ranges[1] = cache->ranges[0];
	cache->ranges[0] = other;
	if (other.maps == maps && address - other.first < other.span)
		return;

	struct mapping_range found = { 0 };

	if (frame.space != SPACE_FOREIGN)
		found = context_find(event->context, address, frame_is_in_kernel(frame));

	const struct mapping *mapping = found.mapping;

	/* What is mapped only later, or never, can differ between threads with these maps. */
	bool lasts = mapping &&
		     (!event->context->eventual || maps_find(maps, address).mapping == mapping);

	cache->ranges[0] = (struct mapped_range){
		.maps = maps,
		.first = found.first,
		.span = lasts ? found.last - found.first + 1 : 0,
		.bias = mapping ? mapping->bias : address,
		.slot_bias = mapping ? hash_u64((uintptr_t)mapping->binary) >> 32 : 0,
		.slot_mask = UINT64_MAX,
		.mapping = mapping,
		.binary = mapping ? mapping->binary : NULL,
	};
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
