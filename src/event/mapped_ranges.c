// SPDX-License-Identifier: GPL-2.0-only
#include "event/mapped_ranges.h"

static struct mapped_range look_up_range(struct space_maps space, u64 address)
{
	const struct context context = { .user = space.maps, .eventual = space.eventual };
	const struct mapping_range found = context_find(&context, address, false);
	struct mapped_range range = { space, found.first, found.last - found.first,
				      .mapping = found.mapping };

	if (found.mapping) {
		range.bias = found.mapping->bias;
		range.dso = binary_name(found.mapping->binary);
		range.dso_length = name_plain_length(range.dso, strlen(range.dso));
	}
	return range;
}

static void flush_samples(struct known_ranges *known)
{
	for (struct mapped_range *range = known->list; range < known->list + known->count;
	     range++) {
		if (range->mapping && range->samples)
			binary_add_samples(range->mapping->binary, range->samples);
		range->samples = 0;
	}
}

void mapped_ranges_flush(struct mapped_ranges *ranges)
{
	for (size_t i = 0; i < ARRAY_SIZE(ranges->spaces); i++)
		flush_samples(&ranges->spaces[i]);
}

static NOINLINE struct mapped_range *learn_range(struct known_ranges *known,
						 struct space_maps space, u64 address)
{
	if (!known->count || known->count == KNOWN_RANGES || !same_space(known->space, space)) {
		flush_samples(known);
		known->space = space;
		known->count = 0;
		memset(known->order, 0, sizeof(known->order));
		memset(known->firsts, 0xff, sizeof(known->firsts));
	}

	struct mapped_range *range = &known->list[known->count];
	unsigned int at = known->count;

	*range = look_up_range(space, address);
	for (; at && known->firsts[at - 1] > range->first; at--) {
		known->firsts[at] = known->firsts[at - 1];
		known->order[at] = known->order[at - 1];
	}
	known->firsts[at] = range->first;
	known->order[at] = (u8)known->count++;
	return range;
}

struct mapped_range *mapped_ranges_search(struct mapped_ranges *ranges, struct space_maps space,
					  u64 address)
{
	const u64 hash = hash_u64((uintptr_t)space.maps + (uintptr_t)space.eventual / 2);
	struct known_ranges *known = &ranges->spaces[(hash >> 32) % ARRAY_SIZE(ranges->spaces)];
	size_t at = 0;

	/* Which one it is cannot be predicted, so the search has no branch. */
#pragma GCC unroll 8
	for (size_t step = KNOWN_RANGES / 2; step; step /= 2)
		at += step * (known->firsts[at + step] <= address);

	struct mapped_range *range = &known->list[known->order[at]];

	return ranges->latest = likely(range_holds(range, space, address))
					? range
					: learn_range(known, space, address);
}
