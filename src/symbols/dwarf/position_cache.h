/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Answers by position in a binary, which any thread reads without a lock while one at a time adds
 * to them. A zeroed cache is empty.
 */
#ifndef PTD_SYMBOLS_DWARF_POSITION_CACHE_H
#define PTD_SYMBOLS_DWARF_POSITION_CACHE_H

#include <stdatomic.h>

#include "base/arena.h"

struct position_slots {
	size_t mask;
	struct position_slot {
		u64 position;
		_Atomic(const void *) answer; /* NULL in a free slot, and set last */
	} list[];
};

struct position_cache {
	_Atomic(struct position_slots *) slots;
	size_t count;
};

/* NULL if it has none. */
static inline const void *position_cache_get(const struct position_cache *cache, u64 position)
{
	const struct position_slots *slots = cache->slots;

	if (!slots)
		return NULL;
	for (size_t i = hash_u64(position) >> 32;; i++) {
		const struct position_slot *slot = &slots->list[i & slots->mask];
		const void *answer = slot->answer;

		if (!answer || slot->position == position)
			return answer;
	}
}

/* Keeps a copy of the answer in `arena`, unless the cache is full. False if memory ran out. */
bool position_cache_add(struct position_cache *cache, struct arena *arena, u64 position,
			const void *answer, size_t size);

#endif
