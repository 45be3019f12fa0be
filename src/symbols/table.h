/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbols of one binary. One thread adds them and calls table_finish(); then any number may
 * look them up. A name is demangled when it is first found. A zeroed table is empty.
 */
#ifndef PTD_SYMBOLS_TABLE_H
#define PTD_SYMBOLS_TABLE_H

#include <stdatomic.h>

#include "base/bytes.h"
#include "base/vec.h"
#include "symbols/symbol.h"

/* Among aliases, a later one of these is preferred. */
enum __attribute__((packed)) binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL
};

struct table_entry {
	u64 start;
	u64 end;  /* equal to `start` while the size is unknown */
	u32 name; /* an offset into the table's names */
	enum binding binding;
	bool is_ifunc; /* it or one of its aliases */
	bool is_plt;   /* "@plt" follows the name */
	_Atomic(struct symbol *) found;
};

struct table {
	VEC(struct table_entry) entries;
	VEC(char) names;
	/* The address space cut into pieces, each of which has one answer. */
	VEC(u64) piece_starts;
	VEC(u32) piece_entries;
	bool demangle;
	bool failed; /* memory ran out; sticky */
};

/* `entry.name` is filled in. An `end` that wrapped around is taken as the top of memory. */
void table_add(struct table *table, struct table_entry entry, struct span name);

static inline const char *table_name(const struct table *table, const struct table_entry *entry)
{
	return table->names.items + entry->name;
}

/* By start; aliases stay in the order in which they were added. */
void table_sort(struct table *table);

/* Sorts, gives a size to symbols without one and keeps one of each set of aliases, like perf. */
void table_settle(struct table *table);

/* The last entry that starts at or before `position`, among the first `sorted`; or NULL. */
struct table_entry *table_floor(const struct table *table, size_t sorted, u64 position);

/* Where symbols overlap, the one that starts later wins. False if memory ever ran out. */
bool table_finish(struct table *table);

struct symbol_range table_find(const struct table *table, u64 position);

/* Leaves it empty. */
void table_free(struct table *table);

#endif
