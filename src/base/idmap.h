/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash table from 64-bit keys to pointers that are not NULL. A zeroed one is empty. */
#ifndef PTD_BASE_IDMAP_H
#define PTD_BASE_IDMAP_H

#include "base/util.h"

struct idmap_slot {
	u64 key;
	void *value; /* NULL in a free slot */
};

struct idmap {
	struct idmap_slot *slots;
	size_t capacity; /* zero or a power of two */
	size_t count;
};

static inline size_t idmap_home(const struct idmap *map, u64 key)
{
	return (hash_u64(key) >> 32) & (map->capacity - 1);
}

/* The slot that holds `key`, or the free one that would. The map has a capacity. */
static ALWAYS_INLINE struct idmap_slot *idmap_slot(const struct idmap *map, u64 key)
{
	size_t i = idmap_home(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

static ALWAYS_INLINE void *idmap_get(const struct idmap *map, u64 key)
{
	return map->capacity ? idmap_slot(map, key)->value : NULL;
}

/* Adds or replaces. False if memory ran out. */
bool idmap_put(struct idmap *map, u64 key, void *value);

/* Returns the value that was removed, or NULL. */
void *idmap_remove(struct idmap *map, u64 key);

/* Frees the table, but not what the values point to. */
void idmap_free(struct idmap *map);

/* A key for bytes. Equal keys do not prove the bytes equal. */
u64 hash_bytes(const void *bytes, size_t size);

/* Declares `slot` as a pointer to each used slot, in no useful order. */
#define idmap_for_each(slot, map)                                   \
	for (struct idmap_slot *slot = (map)->slots;                \
	     slot && slot < (map)->slots + (map)->capacity; slot++) \
		if (slot->value)

#endif
