/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbols of one binary. One thread adds them and calls symbol_table_finish(); then any number
 * may look them up. A name is not read until it is found. A zeroed table is empty.
 */
#ifndef PTD_SYMBOLS_SYMBOL_TABLE_H
#define PTD_SYMBOLS_SYMBOL_TABLE_H

#include <stdatomic.h>

#include "base/buf.h"
#include "base/bytes.h"
#include "base/vec.h"
#include "symbols/symbol.h"

/* Among aliases, a later one of these is preferred. */
enum __attribute__((packed)) symbol_binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL
};

struct symbol_entry {
	u64 start;
	u64 end;
	u32 name; /* an offset into the table's names */
	enum symbol_binding binding;
	bool is_unsized : 1; /* it reaches to the next symbol, but not past `end` */
	bool is_ifunc : 1;   /* it or one of its aliases */
	bool is_plt : 1;     /* "@plt" follows the name */
	bool is_alias : 1;   /* of the entry before it, from which it differs only in name */
};

/*
 * From `start` to the next slot's, the answer is this symbol as far as it reaches, and then none.
 */
struct symbol_slot {
	u64 start;
	_Atomic(const struct symbol *) symbol; /* NULL until a search has ended here */
};

/* So many slots after a bucket's first are compared at once. As many stand after the last. */
#define SLOTS_AT_ONCE 4

/* Slots with no wide gap between them. Their positions are cut into buckets, a few for each. */
struct symbol_area {
	const struct symbol_slot *slots; /* all of the table's */
	u32 *buckets;			 /* the slot that each starts in, and then the last slot */
	u64 first_bucket;
	size_t bucket_count;
	u8 shift;
	bool has_fallback; /* its table does */
};

struct symbol_table {
	VEC(struct symbol_area) areas;
	VEC(struct symbol_slot) slots;
	VEC(u32) slot_entries;

	VEC(struct symbol_entry) entries;
	size_t overlay_count; /* of the last entries: see symbol_table_overlay() */
	VEC(char) names;
	_Atomic(struct symbol *) *found;     /* by entry */
	const struct symbol_table *fallback; /* answers where this one has no symbol */
	void (*demangle)(struct buf *out, const char *name); /* or NULL */
	bool last_added_wins; /* where symbols overlap; otherwise the one that starts later does */
	bool out_of_memory;
};

/* Room for `size` bytes of names, with a NUL after them, at `*offset`. NULL without memory. */
char *symbol_table_add_names(struct symbol_table *table, size_t size, u32 *offset);

/* An `end` that wrapped around is taken as the top of memory. */
static inline void symbol_table_add(struct symbol_table *table, struct symbol_entry entry)
{
	if (entry.end < entry.start)
		entry.end = UINT64_MAX;
	if (!vec_push(&table->entries, entry))
		table->out_of_memory = true;
}

/* Copies the name, and sets `entry.name`. */
void symbol_table_add_named(struct symbol_table *table, struct symbol_entry entry,
			    struct span name);

/* By start; aliases stay in the order in which they were added. */
void symbol_table_sort(struct symbol_table *table);

/* Sorts, gives a size to symbols without one and drops the worse of aliases, like perf. */
void symbol_table_fixup(struct symbol_table *table);

/* After the fixup: the name, not demangled, of the IFUNC that starts at `start`; or NULL. */
const char *symbol_table_ifunc_name(struct symbol_table *table, u64 start);

/* Once, before the finish: takes the symbols of `overlay`, which win over all others. */
void symbol_table_overlay(struct symbol_table *table, struct symbol_table *overlay);

/* False, with the table left empty, if memory ever ran out. */
bool symbol_table_finish(struct symbol_table *table);

/* If memory runs out, it sets `*out_of_memory` and finds no symbol. */
struct symbol_range symbol_table_find(const struct symbol_table *table, u64 position,
				      bool *out_of_memory);

/* The last that starts at or before `position`. NULL if the table is empty. */
const struct symbol_area *symbol_table_area(const struct symbol_table *table, u64 position);

/*
 * The symbol of the slot that `position` is in, which may end before it. NULL if that takes
 * symbol_table_find(). It has no branch that depends on where in a bucket the position is.
 */
static ALWAYS_INLINE const struct symbol *symbol_area_nearest(const struct symbol_area *area,
							      u64 position)
{
	const u64 bucket = (position >> area->shift) - area->first_bucket;

	if (unlikely(bucket >= area->bucket_count))
		return NULL;

	const struct symbol_slot *first = &area->slots[area->buckets[bucket]];
	size_t at = 0;

	for (size_t i = 1; i < SLOTS_AT_ONCE; i++)
		at += first[i].start <= position;
	return likely(first[SLOTS_AT_ONCE].start > position)
		       ? atomic_load_explicit(&first[at].symbol, memory_order_acquire)
		       : NULL;
}

/* The start of the first symbol with this name, not demangled; or zero. */
u64 symbol_table_start_of(const struct symbol_table *table, const char *name);

/* Removes all symbols, and keeps the settings. */
void symbol_table_clear(struct symbol_table *table);

#endif
