/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The text of the symbol and binary around an address. A large program has too many addresses for
 * snippets, and each process has its own; this is kept by position in the binary.
 */
#ifndef PTD_OUTPUT_SYMBOL_TEXTS_H
#define PTD_OUTPUT_SYMBOL_TEXTS_H

#include "base/bytes.h"
#include "base/idmap.h"
#include "event/locate.h"
#include "output/last_stack.h"
#include "output/snippets.h"

#define SYMBOL_TEXT_SETS 16384
#define SYMBOL_TEXT_WAYS 8
#define SYMBOL_TEXT_PAGE \
	256		/* bytes of code that share a set; its ways must cover their functions */
#define KNOWN_RANGES 32 /* for each address space; a power of two */
#define SYMBOL_TEXT_COPY 64
#define SYMBOL_TEXT_MARGIN 256 /* that a line may have around it */

enum __attribute__((packed)) sources_state {
	SOURCES_UNASKED,
	SOURCES_ABSENT,
	SOURCES_PRESENT,
};

struct symbol_text {
	struct binary *binary;
	u64 first; /* the positions that it holds for */
	u64 span;
	u64 symbol_start;
	u32 symbol_size, dso_size;
	bool has_symbol;
	enum sources_state sources; /* see symbol_text_has_sources() */
	char text[];		    /* the symbol's, and then the binary's */
};

/* Addresses that are all in one mapping, or all in none. */
struct mapped_range {
	const struct maps *maps;
	u64 first;
	u64 span; /* zero if the answer must not be kept */
	u64 bias;
	u64 key_bias;
	u64 key_mask; /* zero where nothing is mapped, so that one entry serves all addresses */
	const struct mapping *mapping;
	struct binary *binary;
};

/* The ranges that were met in one address space. */
struct known_ranges {
	const struct maps *maps;
	unsigned int count;
	u8 order[KNOWN_RANGES];	  /* indexes into `list`, by address */
	u64 firsts[KNOWN_RANGES]; /* in that order, and then UINT64_MAX */
	struct mapped_range list[KNOWN_RANGES];
};

typedef u16 way_keys __attribute__((vector_size(SYMBOL_TEXT_WAYS * sizeof(u16))));

/*
 * One cache line. Each way stands for the part of a symbol that is in one page, so a function takes
 * one entry however many of its addresses are hit, and a large program's stay in the CPU's cache.
 * Keys are cut to 16 bits, so a match is only a guess, for holds() to confirm.
 */
struct symbol_text_set {
	way_keys first;
	way_keys size;
	u32 text[SYMBOL_TEXT_WAYS]; /* an index into `store` */
};

/* A zeroed one is empty. It serves one `render` function. */
struct symbol_texts {
	struct mapped_range ranges[1];	/* the latest */
	const struct symbol_text *last; /* most branches stay in their function */
	VEC(u64) store;			/* each struct symbol_text, in whole words */
	struct idmap by_symbol;		/* to an index into `store`, plus one */
	unsigned int evictions;
	struct buf symbol, dso;
	struct last_stack last_stack; /* for stack_text() */
	struct known_ranges spaces[64];
	struct symbol_text_set sets[SYMBOL_TEXT_SETS + 1]; /* one more, to align them */
};

typedef void render_names_fn(struct location location, struct buf *symbol, struct buf *dso);

void symbol_texts_free(struct symbol_texts *cache);

/* Whether DWARF describes it. Asking may load that, so it is not done until a stack needs it. */
bool symbol_text_has_sources(const struct symbol_text *names);

static ALWAYS_INLINE bool holds(const struct symbol_text *names, const struct binary *binary,
				u64 position)
{
	return !(((uintptr_t)names->binary ^ (uintptr_t)binary) |
		 (position - names->first > names->span));
}

/* Spreads the binaries over the sets. It supposes that `address` is in the latest range. */
static ALWAYS_INLINE u64 symbol_text_key(const struct symbol_texts *cache, u64 address)
{
	return (address & cache->ranges->key_mask) + cache->ranges->key_bias;
}

static ALWAYS_INLINE struct symbol_text_set *symbol_text_slot(struct symbol_texts *cache,
							      u64 address)
{
	const size_t line = sizeof(struct symbol_text_set);
	const u32 page = (u32)(symbol_text_key(cache, address) / SYMBOL_TEXT_PAGE);
	struct symbol_text_set *sets =
		(void *)((char *)cache->sets + -(uintptr_t)cache->sets % line);

	return &sets[page * 0x9e3779b1 / (BIT(32) / SYMBOL_TEXT_SETS)];
}

/* A byte for each way that may hold `address`, all ones; the others are zero. */
static ALWAYS_INLINE u64 symbol_text_ways(const struct symbol_texts *cache,
					  const struct symbol_text_set *set, u64 address)
{
	typedef u8 way_bytes __attribute__((vector_size(SYMBOL_TEXT_WAYS)));
	const way_bytes matches = __builtin_convertvector(
		(u16)symbol_text_key(cache, address) - set->first < set->size, way_bytes);

	return load_le64(&matches);
}

/* In the latest range. NULL unless it is at hand. */
static ALWAYS_INLINE const struct symbol_text *symbol_text_cached(struct symbol_texts *cache,
								  u64 address)
{
	const struct symbol_text_set *set = symbol_text_slot(cache, address);

	for (u64 ways = symbol_text_ways(cache, set, address) & EVERY_BYTE(1); likely(ways);
	     ways &= ways - 1) {
		const struct symbol_text *names =
			(const void *)(cache->store.items + set->text[lowest_bit(ways) / 8]);

		if (likely(holds(names, cache->ranges->binary, address - cache->ranges->bias)))
			return names;
	}
	return NULL;
}

/* The two halves of symbol_text_at(), for when it misses. */
void symbol_texts_find_range(struct symbol_texts *cache, const struct ptd_event *event,
			     struct frame frame);
const struct symbol_text *symbol_texts_find(struct symbol_texts *cache, u64 address,
					    render_names_fn *render);

/* Sets `*offset` to that in the symbol. Valid until the next call. NULL if memory ran out. */
static ALWAYS_INLINE const struct symbol_text *symbol_text_at(struct symbol_texts *cache,
							      const struct ptd_event *event,
							      struct frame frame, u64 *offset,
							      render_names_fn *render)
{
	const struct mapped_range *range = cache->ranges;
	u64 address = frame.address;

	if (unlikely(address - range->first >= range->span ||
		     range->maps != frame_maps(event, frame)))
		symbol_texts_find_range(cache, event, frame);

	u64 position = address - range->bias;
	const struct symbol_text *names = cache->last;

	if (frame.space != SPACE_EITHER || !names || !holds(names, range->binary, position)) {
		names = symbol_text_cached(cache, address)
				?: symbol_texts_find(cache, address, render);
		cache->last = names;
	}
	*offset = likely(names) ? position - names->symbol_start : 0;
	return names;
}

/* The same, only if it is at hand, in the latest range. Else NULL. */
static ALWAYS_INLINE const struct symbol_text *
symbol_text_known(struct symbol_texts *cache, const struct maps *maps, u64 address)
{
	const struct mapped_range *range = cache->ranges;

	if (unlikely(address - range->first >= range->span || range->maps != maps))
		return NULL;
	return symbol_text_cached(cache, address);
}

/* Into the symbol of `names`, which were just found for `address`. */
static ALWAYS_INLINE u64 symbol_text_offset(const struct symbol_texts *cache,
					    const struct symbol_text *names, u64 address)
{
	return address - cache->ranges->bias - names->symbol_start;
}

/* Room for its text and what surrounds that. NULL, with `out` failed, if memory ran out. */
static ALWAYS_INLINE char *symbol_text_reserve(const struct symbol_text *names, struct buf *out)
{
	if (likely(names &&
		   buf_has_room(out, names->symbol_size + names->dso_size + SYMBOL_TEXT_MARGIN)))
		return out->data + out->size;
	buf_fail(out);
	return NULL;
}

/* Lengths vary too much to predict, so one copy serves all but the longest. */
static ALWAYS_INLINE char *put_name(char *out, const char *text, size_t size)
{
	memcpy(out, text, SYMBOL_TEXT_COPY);
	if (unlikely(size > SYMBOL_TEXT_COPY))
		put_in_steps(out + SYMBOL_TEXT_COPY, text + SYMBOL_TEXT_COPY,
			     size - SYMBOL_TEXT_COPY);
	return out + size;
}

static ALWAYS_INLINE char *put_symbol_name(char *out, const struct symbol_text *names)
{
	return put_name(out, names->text, names->symbol_size);
}

static ALWAYS_INLINE char *put_dso_name(char *out, const struct symbol_text *names)
{
	return put_name(out, names->text + names->symbol_size, names->dso_size);
}

#endif
