/* SPDX-License-Identifier: GPL-2.0-only */
/* The mappings that one worker has met, with all that naming an address in them takes. */
#ifndef PTD_EVENT_MAPPED_RANGES_H
#define PTD_EVENT_MAPPED_RANGES_H

#include "session/machine.h"

#define KNOWN_RANGES 32 /* for each address space; a power of two */

/* What addresses are looked up in: see struct context. Nothing is mapped in a zeroed one. */
struct space_maps {
	const struct maps *maps;
	const struct maps *eventual;
};

/* Addresses that are all in one mapping, or all in none. */
struct mapped_range {
	struct space_maps space;
	u64 first;
	u64 span; /* from the first to the last */
	u64 bias;
	const struct mapping *mapping;
	const char *dso;			    /* the padded name of its binary, or NULL */
	const struct symbol_area *symbols;	    /* of the last search, if the binary has any */
	const struct position_cache *known_sources; /* if they are present */
	u64 samples;	/* not yet handed to the binary, which all workers would wait for */
	u16 dso_length; /* its plain length */
	bool has_searched;
	enum sources_state sources; /* of the whole binary */
};

struct mapped_ranges {
	struct mapped_range *latest;
	struct known_ranges {
		struct space_maps space;
		unsigned int count;
		u8 order[KNOWN_RANGES];	  /* indexes into `list`, by address */
		u64 firsts[KNOWN_RANGES]; /* in that order, and then UINT64_MAX */
		struct mapped_range list[KNOWN_RANGES];
	} spaces[64];
};

/* For a zeroed one. */
static inline void mapped_ranges_init(struct mapped_ranges *ranges)
{
	ranges->latest = ranges->spaces->list;
}

static ALWAYS_INLINE bool same_space(struct space_maps a, struct space_maps b)
{
	return !(((uintptr_t)a.maps ^ (uintptr_t)b.maps) |
		 ((uintptr_t)a.eventual ^ (uintptr_t)b.eventual));
}

static ALWAYS_INLINE bool range_holds(const struct mapped_range *range, struct space_maps space,
				      u64 address)
{
	return address - range->first <= range->span && same_space(range->space, space);
}

struct mapped_range *mapped_ranges_search(struct mapped_ranges *ranges, struct space_maps space,
					  u64 address);

/* Valid until the next call. */
static ALWAYS_INLINE struct mapped_range *mapped_ranges_find(struct mapped_ranges *ranges,
							     struct space_maps space, u64 address)
{
	return likely(range_holds(ranges->latest, space, address))
		       ? ranges->latest
		       : mapped_ranges_search(ranges, space, address);
}

/* Hands the counts of samples to the binaries. */
void mapped_ranges_flush(struct mapped_ranges *ranges);

#endif
