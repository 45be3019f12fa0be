// SPDX-License-Identifier: GPL-2.0-only
#include "session/maps.h"

#include <string.h>

#include "base/vec.h"

#define FAN_OUT 8

/* The part of a mapping that is not hidden. */
struct piece {
	u64 start;
	u64 end;
	const struct mapping *mapping;
};

struct maps {
	const struct maps *older;
	u32 count;
	u32 level;
	struct piece pieces[];
};

struct pieces {
	VEC(struct piece) all;
};

/* Appends to `out`, which has room for twice the pieces of both. */
static void overlay(struct pieces *out, const struct pieces *top, const struct maps *bottom)
{
	size_t next_top = 0;
	u64 covered_until = 0;

	for (const struct piece *low = bottom->pieces; low < bottom->pieces + bottom->count;
	     low++) {
		for (u64 start; (start = MAX(low->start, covered_until)) < low->end;) {
			const struct piece *high =
				next_top < top->all.count ? &top->all.items[next_top] : NULL;

			if (high && high->start <= start) {
				out->all.items[out->all.count++] = *high;
				covered_until = high->end;
				next_top++;
				continue;
			}
			covered_until = high ? MIN(low->end, high->start) : low->end;
			out->all.items[out->all.count++] =
				(struct piece){ start, covered_until, low->mapping };
		}
	}
	while (next_top < top->all.count)
		out->all.items[out->all.count++] = top->all.items[next_top++];
}

static struct maps *new_layer(const struct maps *older, u32 level, const struct piece *pieces,
			      size_t count, struct arena *arena)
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
	struct pieces flat = { 0 }, next = { 0 };
	u32 level = layer->level;
	bool has_memory = true;

	for (int i = 0; i < FAN_OUT && has_memory; i++, layer = layer->older) {
		struct pieces top = flat;

		flat = next;
		flat.all.count = 0;
		has_memory = vec_reserve(&flat.all, 2 * (top.all.count + layer->count) + 1);
		if (has_memory)
			overlay(&flat, &top, layer);
		next = top;
	}
	layer = has_memory ? new_layer(layer, level + 1, flat.all.items, flat.all.count, arena)
			   : NULL;
	vec_free(&flat.all);
	vec_free(&next.all);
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
	const struct piece piece = { mapping->start, mapping->end, mapping };

	maps = new_layer(maps, 0, &piece, 1, arena);
	while (maps && is_due_for_flattening(maps, inherited))
		maps = flatten(maps, arena);
	return maps;
}

struct mapping_range maps_find(const struct maps *maps, u64 address)
{
	struct mapping_range range = { .last = UINT64_MAX };

	for (; maps; maps = maps->older) {
		const struct piece *pieces = maps->pieces;
		size_t low = 0, high = maps->count;

		while (low < high) {
			size_t middle = low + (high - low) / 2;

			if (pieces[middle].end <= address)
				low = middle + 1;
			else
				high = middle;
		}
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
