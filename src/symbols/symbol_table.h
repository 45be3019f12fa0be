/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbols of one binary. One thread adds them and calls symbol_table_finish(); then any number
 * may look them up. A name is demangled when it is first found. A zeroed table is empty.
 */
#ifndef PTD_SYMBOLS_SYMBOL_TABLE_H
#define PTD_SYMBOLS_SYMBOL_TABLE_H

#include <stdatomic.h>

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
	u64 end;  /* equal to `start` while the size is unknown */
	u32 name; /* an offset into the table's names */
	enum symbol_binding binding;
	bool is_ifunc; /* it or one of its aliases */
	bool is_plt;   /* "@plt" follows the name */
	_Atomic(struct symbol *) found;
};

struct symbol_table {
	VEC(struct symbol_entry) entries;
	VEC(char) names;
	/* The address space cut into pieces, each of which has one answer. */
	VEC(u64) piece_starts;
	VEC(u32) piece_entries;
	bool demangle;
	bool failed; /* memory ran out; sticky */
};

/* `entry.name` is filled in. An `end` that wrapped around is taken as the top of memory. */
void symbol_table_add(struct symbol_table *table, struct symbol_entry entry, struct span name);

static inline const char *symbol_table_name(const struct symbol_table *table,
					    const struct symbol_entry *entry)
{
	return table->names.items + entry->name;
}

/* By start; aliases stay in the order in which they were added. */
void symbol_table_sort(struct symbol_table *table);

/* Sorts, gives a size to symbols without one and keeps one of each set of aliases, like perf. */
void symbol_table_fixup(struct symbol_table *table);

/* The last entry that starts at or before `position`, among the first `sorted`; or NULL. */
struct symbol_entry *symbol_table_floor(const struct symbol_table *table, size_t sorted,
					u64 position);

/* Where symbols overlap, the one that starts later wins. False if memory ever ran out. */
bool symbol_table_finish(struct symbol_table *table);

struct symbol_range symbol_table_find(const struct symbol_table *table, u64 position);

/* Leaves it empty. */
void symbol_table_free(struct symbol_table *table);

#endif
