/* SPDX-License-Identifier: GPL-2.0-only */
/* From address ranges to numbers. Where ranges overlap, the highest number wins. */
#ifndef PTD_SYMBOLS_DWARF_RANGE_MAP_H
#define PTD_SYMBOLS_DWARF_RANGE_MAP_H

#include "base/vec.h"

struct numbered_range {
	u64 start;
	u64 end;
	u64 number;
};

/* A zeroed one is empty. */
struct range_map {
	VEC(struct numbered_range) ranges;
};

/* An empty range is left out. False if memory ran out. */
static inline bool range_map_add(struct range_map *map, u64 start, u64 end, u64 number)
{
	return start >= end ||
	       vec_push(&map->ranges, (struct numbered_range){ start, end, number });
}

/* Comes between adding and finding. False, with the map emptied, if memory ran out. */
bool range_map_finish(struct range_map *map);

/* The last range with an address from `first` to `last`, cut to where it wins, or NULL. */
const struct numbered_range *range_map_find_any(const struct range_map *map, u64 first, u64 last);

static inline const struct numbered_range *range_map_find(const struct range_map *map, u64 address)
{
	return range_map_find_any(map, address, address);
}

static inline void range_map_free(struct range_map *map)
{
	vec_free(&map->ranges);
}

#endif
