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

struct symbol_table {
	VEC(struct symbol_entry) entries;
	VEC(char) names;
	/* The address space cut into ranges, each of which has one answer. */
	VEC(u64) range_starts;
	VEC(u32) range_entries;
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

/* False, with the table left empty, if memory ever ran out. */
bool symbol_table_finish(struct symbol_table *table);

/* If memory runs out, it sets `*out_of_memory` and finds no symbol. */
struct symbol_range symbol_table_find(const struct symbol_table *table, u64 position,
				      bool *out_of_memory);

/* The start of the first symbol with this name, not demangled; or zero. */
u64 symbol_table_start_of(const struct symbol_table *table, const char *name);

/* Removes all symbols, and keeps the settings. */
void symbol_table_clear(struct symbol_table *table);

#endif
