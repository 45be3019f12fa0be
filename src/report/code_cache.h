/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One worker's way from frames and text to the code table, which seldom takes the table's lock.
 *
 * A real program has far more sampled addresses than a CPU's cache holds, but far fewer functions
 * and call sites. So callers are cached by address, and behind that all code by its symbol, or
 * where lines or inlined calls matter, by its position in the binary.
 */
#ifndef PTD_REPORT_CODE_CACHE_H
#define PTD_REPORT_CODE_CACHE_H

#include "report/code_table.h"
#include "stacks/walk.h"

#define CALLER_CACHE_BITS 13

struct cached_frame {
	const void *owner; /* the maps of an address, or else the binary */
	u64 key;	   /* the address, the symbol or the position */
	const struct interned *location;
	u32 number; /* the location's */
	u32 tag;    /* the rest of what the location depends on; zero in a free slot */
};

/* Zero it and set `table`. */
struct code_cache {
	struct code_table *table;
	struct cached_frame *callers, *by_binary;
	struct cached_frame uncached;
	struct code_lookups {
		struct string_table keys;
		VEC(const struct interned *) found; /* in the table, by the key's number */
	} names, binaries, locations;
	size_t size; /* of those, in bytes */
	VEC(u64) key;
};

/* These return NULL if memory ran out. A frame is valid until the next call. */
const struct interned *code_cache_name(struct code_cache *cache, const void *text, size_t size);
const struct interned *code_cache_binary(struct code_cache *cache, const char *path);

const struct cached_frame *code_cache_find(struct code_cache *cache, const struct ptd_event *event,
					   struct stack_frame frame, bool with_inlines);

/* Steps through the locations of an event's stack, with their inlines, from the innermost. */
struct location_walk {
	struct stack_walk frames;
	struct code_cache *cache;
	const struct cached_frame *callers; /* NULL if they cannot be cached by address */
	const struct maps *maps[SPACE_FOREIGN + 1];
};

static inline size_t caller_slot(u64 address)
{
	return hash_u64(address) >> (64 - CALLER_CACHE_BITS);
}

static inline u32 caller_tag(struct stack_frame frame)
{
	return frame.space << 2 | (frame.role + 1U);
}

void location_walk_start(struct location_walk *walk, struct code_cache *cache,
			 const struct ptd_event *event);
const struct cached_frame *location_walk_find(struct location_walk *walk, struct stack_frame frame);

/* False after the last. `*location` is NULL if memory ran out. */
static ALWAYS_INLINE bool location_walk_next(struct location_walk *walk,
					     const struct cached_frame **location)
{
	struct stack_frame frame;

	if (!stack_walk_next(&walk->frames, &frame))
		return false;
	*location = likely(walk->callers) ? &walk->callers[caller_slot(frame.address)] : NULL;
	if (unlikely(!*location || (*location)->key != frame.address ||
		     (*location)->owner != walk->maps[frame.space] ||
		     (*location)->tag != caller_tag(frame)))
		*location = location_walk_find(walk, frame);
	return true;
}

/* It can be used again afterwards. */
void code_cache_free(struct code_cache *cache);

#endif
