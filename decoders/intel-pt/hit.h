/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds probe hits among the PTWRITE words of a thread. Nearly all lie whole in one context span,
 * where a worker marks them in place. The rest go to assembly.h.
 */
#ifndef PTD_INTEL_PT_HIT_H
#define PTD_INTEL_PT_HIT_H

#include "aux/rows.h"

/* Where a word's address lies, as far as the recording's mappings say. */
enum word_place {
	PLACE_UNKNOWN,
	PLACE_STUB,
	PLACE_PROGRAM
};

#define PLACE_PAGE_SHIFT 12

/* Remembers the last few answers. Zero it to start. */
struct place_cache {
	struct place_entry {
		const struct maps *maps;
		u64 page;
		enum word_place place;
	} entries[16];
};

static inline bool looks_like_header(const struct aux_item *word)
{
	return payload_is_header(word->word.payload);
}

/*
 * Whether the PTWRITE at `ip` can be the one after that at `previous`, in a stub of any shape.
 * The last word of a stub is further than this from the first of any other.
 */
static inline bool follows_in_stub(u64 previous, bool previous_is_header, u64 ip)
{
	const u64 fence = 3, header = 9, shortest = 5, longest = 10 + 2 + 9 + fence;
	u64 distance = ip - previous;

	if (previous_is_header)
		return distance == header || distance == header + fence;
	return distance >= shortest && distance <= longest;
}

/* For word_place(), when it misses. */
enum word_place word_place_find(struct place_entry *entry, const struct context *context, u64 ip);

static inline enum word_place word_place(struct place_cache *cache, const struct context *context,
					 u64 ip)
{
	u64 page = ip >> PLACE_PAGE_SHIFT;
	struct place_entry *entry =
		&cache->entries[hash_u64(page ^ (uintptr_t)context->user) >> 60];

	if (likely(entry->page == page && entry->maps == context->user))
		return entry->place;
	return word_place_find(entry, context, ip);
}

/* The definition with this header's id and number of arguments, or NULL. */
static inline const struct probe *header_probe(const struct probe_set *probes, u64 header)
{
	const struct probe *probe = probe_set_ptwrite(probes, header_id(header));

	return probe && probe->arg_count == header_arguments(header) ? probe : NULL;
}

/* Whether argument `index`, counted from 0, can have this size. `probe` may be NULL. */
static inline bool argument_size_fits(const struct probe *probe, unsigned int index, u8 size)
{
	return !probe || !probe->args[index].payload_size ||
	       probe->args[index].payload_size == size;
}

/* Whether every word has an address, and those fit a stub of `probe`, which may be NULL. */
bool hit_is_verified(const struct hit *hit, const struct probe *probe);

static inline void hit_from_items(struct hit *hit, const struct aux_item *items)
{
	unsigned int count = 1 + header_arguments(items->word.payload);

	hit->state = HIT_COMPLETE;
	hit->count = count;
	for (unsigned int i = 0; i < count; i++)
		hit->words[i] = (struct hit_word){ items[i].word.payload, items[i].word.ip,
						   items[i].size, items[i].has_ip };
}

/*
 * Gives each word from `item` on its role, supposing that the thread has no hit open. Returns
 * the first item that takes more than that to settle, or `end`.
 */
struct aux_item *hits_settle(struct aux_item *item, const struct aux_item *end,
			     const struct context *context, const struct probe_set *probes,
			     struct place_cache *places);
void hits_settle_chunk(struct aux_chunk *chunk, const struct probe_set *probes);

#endif
