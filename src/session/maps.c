// SPDX-License-Identifier: GPL-2.0-only
#include "session/maps.h"

#include <stdlib.h>
#include <string.h>

#define FAN_OUT 8
#define FORK_DEPTH_MAX 64 /* layers; each generation adds some that are never flattened */

/* The part of a mapping that is not hidden. */
struct visible_range {
	u64 start;
	u64 end;
	const struct mapping *mapping;
};

struct maps {
	const struct maps *older;
	const struct maps *top; /* only in an overlay, which has no ranges of its own */
	u32 count;
	u32 level;
	struct visible_range ranges[];
};

/* Lays `top` over `bottom`. `out` has room for twice the ranges of both. Returns their number. */
static size_t overlay(struct visible_range *out, const struct visible_range *top, size_t top_count,
		      const struct maps *bottom)
{
	size_t count = 0, next = 0;
	u64 covered_until = 0;

	for (const struct visible_range *low = bottom->ranges; low < bottom->ranges + bottom->count;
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
			      const struct visible_range *ranges, size_t count, struct arena *arena)
{
	struct maps *layer = arena_alloc(arena, sizeof(*layer) + count * sizeof(*ranges));

	if (!layer)
		return NULL;
	*layer = (struct maps){ older, NULL, (u32)count, level };
	if (count)
		memcpy(layer->ranges, ranges, count * sizeof(*ranges));
	return layer;
}

static const struct maps *flatten(const struct maps *layer, size_t layers, struct arena *arena)
{
	struct visible_range *flat = NULL;
	size_t count = 0;
	u32 level = layer->level;

	for (size_t i = 0; i < layers; i++, layer = layer->older) {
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

static bool is_due_for_flattening(const struct maps *top, const struct maps *shared)
{
	int alike = 0;

	for (const struct maps *layer = top; layer && layer != shared && layer->level == top->level;
	     layer = layer->older)
		alike++;
	return alike >= FAN_OUT;
}

bool maps_add(struct maps_builder *builder, const struct mapping *mapping, struct arena *arena)
{
	const struct visible_range range = { mapping->start, mapping->end, mapping };

	if (range.start == range.end)
		return true;

	const struct maps *maps = new_layer(builder->maps, 0, &range, 1, arena);

	while (maps && is_due_for_flattening(maps, builder->shared))
		maps = flatten(maps, FAN_OUT, arena);
	if (maps)
		builder->maps = maps;
	return maps;
}

/*
 * How many layers to flatten so that a long line of descendants stays shallow: down to one that is
 * larger than all above it, so that a range is copied only when its layer doubles.
 */
static size_t layers_to_flatten(const struct maps *maps)
{
	size_t depth = 0, layers = 0, ranges = 0;

	for (const struct maps *layer = maps; layer; layer = layer->older)
		depth++;
	if (depth <= FORK_DEPTH_MAX)
		return 0;
	for (; maps && (depth - layers > FORK_DEPTH_MAX / 2 || maps->count <= ranges);
	     maps = maps->older, layers++)
		ranges += maps->count;
	return layers;
}

bool maps_fork(struct maps_builder *child, struct maps_builder *parent, struct arena *arena)
{
	size_t layers = layers_to_flatten(parent->maps);

	if (layers) {
		const struct maps *flat = flatten(parent->maps, layers, arena);

		if (!flat)
			return false;
		*parent = (struct maps_builder){ flat, flat };
	}
	*child = (struct maps_builder){ parent->maps, parent->maps };
	return true;
}

const struct maps *maps_overlay(const struct maps *top, const struct maps *bottom,
				struct arena *arena)
{
	struct maps *both = new_layer(bottom, 0, NULL, 0, arena);

	if (both)
		both->top = top;
	return both;
}

static size_t ranges_below(const struct maps *layer, u64 address)
{
	const struct visible_range *low = layer->ranges;
	size_t count = layer->count;

	/* Mappings mostly come in address order, so most layers lie to one side. */
	if (address < low->end)
		return 0;
	if (address >= low[count - 1].end)
		return count;

	/* No branch on the comparison, which cannot be predicted. */
	for (size_t half; (half = count / 2); count -= half)
		low += low[half].end <= address ? half : 0;
	return (size_t)(low - layer->ranges) + 1;
}

/* Narrows `range`, which holds `address`. */
static struct mapping_range find_within(const struct maps *maps, u64 address,
					struct mapping_range range)
{
	range.mapping = NULL;
	for (; maps; maps = maps->older) {
		const struct visible_range *ranges = maps->ranges;
		size_t low = ranges_below(maps, address);

		if (low < maps->count && ranges[low].start <= address)
			return (struct mapping_range){ ranges[low].mapping,
						       MAX(range.first, ranges[low].start),
						       MIN(range.last, ranges[low].end - 1) };
		if (low)
			range.first = MAX(range.first, ranges[low - 1].end);
		if (low < maps->count)
			range.last = MIN(range.last, ranges[low].start - 1);
	}
	return range;
}

struct mapping_range maps_find(const struct maps *maps, u64 address)
{
	struct mapping_range range = { .last = UINT64_MAX };

	if (unlikely(maps && maps->top)) {
		range = find_within(maps->top, address, range);
		if (range.mapping && range.mapping->binary)
			return range;
		maps = maps->older;
	}
	return find_within(maps, address, range);
}
