// SPDX-License-Identifier: GPL-2.0-only
#include "session/maps.h"

#include <stdlib.h>
#include <string.h>

#define FAN_OUT 8

/* The part of a mapping that is not hidden. */
struct visible_range {
	u64 start;
	u64 end;
	const struct mapping *mapping;
};

struct maps {
	const struct maps *older;
	u32 count;
	u32 level;
	struct visible_range pieces[];
};

/* Lays `top` over `bottom`. `out` has room for twice the pieces of both. Returns their number. */
static size_t overlay(struct visible_range *out, const struct visible_range *top, size_t top_count,
		      const struct maps *bottom)
{
	size_t count = 0, next = 0;
	u64 covered_until = 0;

	for (const struct visible_range *low = bottom->pieces; low < bottom->pieces + bottom->count;
	     low++) {
		for (u64 start; (start = MAX(low->start, covered_until)) < low->end;) {
			if (next < top_count && top[next].start <= start) {
				covered_until = top[next].end;
				out[count++] = top[next++];
				continue;
			}
			covered_until =
				next < top_count ? MIN(low->end, top[next].start) : low->end;
			out[count++] = (struct visible_range){ start, covered_until, low->mapping };
		}
	}
	while (next < top_count)
		out[count++] = top[next++];
	return count;
}

static struct maps *new_layer(const struct maps *older, u32 level,
			      const struct visible_range *pieces, size_t count, struct arena *arena)
{
	struct maps *layer = arena_alloc(arena, sizeof(*layer) + count * sizeof(*pieces));

	if (!layer)
		return NULL;
	*layer = (struct maps){ older, (u32)count, level };
	if (count)
		memcpy(layer->pieces, pieces, count * sizeof(*pieces));
	return layer;
}

static const struct maps *flatten(const struct maps *layer, struct arena *arena)
{
	struct visible_range *flat = NULL;
	size_t count = 0;
	u32 level = layer->level;

	for (int i = 0; i < FAN_OUT; i++, layer = layer->older) {
		struct visible_range *top = flat;

		flat = malloc(2 * (count + layer->count) * sizeof(*flat));
		if (flat)
			count = overlay(flat, top, count, layer);
		free(top);
		if (!flat)
			return NULL;
	}
	layer = new_layer(layer, level + 1, flat, count, arena);
	free(flat);
	return layer;
}

static bool is_due_for_flattening(const struct maps *top, const struct maps *inherited)
{
	int alike = 0;

	for (const struct maps *layer = top;
	     layer && layer != inherited && layer->level == top->level; layer = layer->older)
		alike++;
	return alike >= FAN_OUT;
}

const struct maps *maps_add(const struct maps *maps, const struct maps *inherited,
			    const struct mapping *mapping, struct arena *arena)
{
	const struct visible_range piece = { mapping->start, mapping->end, mapping };

	maps = new_layer(maps, 0, &piece, 1, arena);
	while (maps && is_due_for_flattening(maps, inherited))
		maps = flatten(maps, arena);
	return maps;
}

static size_t pieces_below(const struct maps *layer, u64 address)
{
	const struct visible_range *low = layer->pieces;
	size_t count = layer->count;

	/* Mappings mostly come in address order, so most layers lie to one side. */
	if (address < low->end)
		return 0;
	if (address >= low[count - 1].end)
		return count;

	/* No branch on the comparison, which cannot be predicted. */
	for (size_t half; (half = count / 2); count -= half)
		low += low[half].end <= address ? half : 0;
	return (size_t)(low - layer->pieces) + 1;
}

struct mapping_range maps_find(const struct maps *maps, u64 address)
{
	struct mapping_range range = { .last = UINT64_MAX };

	for (; maps; maps = maps->older) {
		const struct visible_range *pieces = maps->pieces;
		size_t low = pieces_below(maps, address);

		if (low < maps->count && pieces[low].start <= address)
			return (struct mapping_range){ pieces[low].mapping,
						       MAX(range.first, pieces[low].start),
						       MIN(range.last, pieces[low].end - 1) };
		if (low)
			range.first = MAX(range.first, pieces[low - 1].end);
		if (low < maps->count)
			range.last = MIN(range.last, pieces[low].start - 1);
	}
	return range;
}
