// SPDX-License-Identifier: GPL-2.0-only
#include "base/idmap.h"

#include <stdlib.h>

#include "base/bytes.h"

static bool grow(struct idmap *map)
{
	struct idmap larger = { .capacity = MAX(2 * map->capacity, 16), .count = map->count };

	larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	idmap_for_each(slot, map)
		*idmap_slot(&larger, slot->key) = *slot;
	free(map->slots);
	*map = larger;
	return true;
}

bool idmap_put(struct idmap *map, u64 key, void *value)
{
	if (2 * map->count >= map->capacity && !grow(map))
		return false;

	struct idmap_slot *slot = idmap_slot(map, key);

	map->count += !slot->value;
	*slot = (struct idmap_slot){ key, value };
	return true;
}

void *idmap_remove(struct idmap *map, u64 key)
{
	void *value = idmap_get(map, key);

	if (!value)
		return NULL;

	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(idmap_slot(map, key) - map->slots);

	/* Move back each later entry that the hole would cut off from its home slot. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - idmap_home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void idmap_free(struct idmap *map)
{
	free(map->slots);
	*map = (struct idmap){ 0 };
}

u64 hash_bytes(const void *bytes, size_t size)
{
	const u8 *s = bytes;
	u64 hash = size;
	size_t done = 0;

	for (; done + 8 <= size; done += 8)
		hash = hash_u64(hash ^ load_le64(s + done));
	for (; done < size; done++)
		hash = hash_u64(hash ^ s[done]);
	return hash;
}
