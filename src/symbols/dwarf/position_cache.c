// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/dwarf/position_cache.h"

#include <string.h>

#define SLOTS_MIN 8
#define ANSWERS_MAX (256 * KIB)

static void put(struct position_slots *slots, u64 position, const void *answer)
{
	size_t i = hash_u64(position) >> 32;

	while (slots->list[i & slots->mask].answer)
		i++;
	slots->list[i & slots->mask].position = position;
	atomic_store_explicit(&slots->list[i & slots->mask].answer, answer, memory_order_release);
}

/* Readers may still be in the old slots, so those stay in the arena. */
static bool grow(struct position_cache *cache, struct arena *arena)
{
	const struct position_slots *old = cache->slots;
	size_t capacity = old ? 2 * (old->mask + 1) : SLOTS_MIN;
	struct position_slots *slots =
		arena_alloc(arena, sizeof(*slots) + capacity * sizeof(*slots->list));

	if (!slots)
		return false;
	slots->mask = capacity - 1;
	for (size_t i = 0; old && i <= old->mask; i++)
		if (old->list[i].answer)
			put(slots, old->list[i].position, old->list[i].answer);
	cache->slots = slots;
	return true;
}

bool position_cache_add(struct position_cache *cache, struct arena *arena, u64 position,
			const void *answer, size_t size)
{
	if (cache->count == ANSWERS_MAX || position_cache_get(cache, position))
		return true;
	if ((!cache->slots || 2 * cache->count > cache->slots->mask) && !grow(cache, arena))
		return false;

	void *copy = arena_alloc(arena, size);

	if (!copy)
		return false;
	put(cache->slots, position, memcpy(copy, answer, size));
	cache->count++;
	return true;
}
