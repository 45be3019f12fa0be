// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/range_map.h"

#include "base/heap.h"

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct numbered_range *)a)->start,
		       ((const struct numbered_range *)b)->start);
}

static bool is_disjoint_and_sorted(const struct range_map *map)
{
	for (size_t i = 1; i < map->ranges.count; i++)
		if (map->ranges.items[i].start < map->ranges.items[i - 1].end)
			return false;
	return true;
}

/* Cuts sorted ranges into disjoint ones. `open` is a heap of those begun, highest number first. */
static bool flatten(const struct range_map *map, struct heap_entry *open, struct range_map *flat)
{
	const struct numbered_range *next = map->ranges.items, *end = next + map->ranges.count;
	size_t open_count = 0;

	for (u64 at = 0; next < end || open_count;) {
		if (!open_count)
			at = next->start;
		for (; next < end && next->start == at; next++)
			heap_push(open, &open_count,
				  (struct heap_entry){ ~next->number, .value = (void *)next });

		const struct numbered_range *top = open[0].value;
		u64 stop = next < end ? MIN(top->end, next->start) : top->end;

		if (!range_map_add(flat, at, stop, top->number))
			return false;
		at = stop;
		while (open_count && ((const struct numbered_range *)open[0].value)->end <= at)
			heap_pop(open, &open_count);
	}
	return true;
}

bool range_map_finish(struct range_map *map)
{
	if (is_disjoint_and_sorted(map))
		return true;
	vec_sort(&map->ranges, compare_starts);
	if (is_disjoint_and_sorted(map))
		return true;

	struct heap_entry *open = reallocarray(NULL, map->ranges.count, sizeof(*open));
	struct range_map flat = { 0 };
	bool done = open && flatten(map, open, &flat);

	free(open);
	range_map_free(map);
	*map = flat;
	if (!done)
		range_map_free(map);
	return done;
}

const struct numbered_range *range_map_find_any(const struct range_map *map, u64 first, u64 last)
{
	const struct numbered_range *range = map->ranges.items;

	if (!map->ranges.count)
		return NULL;
	for (size_t count = map->ranges.count; count > 1; count -= count / 2)
		range += range[count / 2].start <= last ? count / 2 : 0;
	return range->start <= last && first < range->end ? range : NULL;
}
