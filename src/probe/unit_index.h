/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions and named scopes of one DWARF unit, gathered in one pass over its entries. */
#ifndef PTD_PROBE_UNIT_INDEX_H
#define PTD_PROBE_UNIT_INDEX_H

#include "base/buf.h"
#include "base/vec.h"
#include "probe/die.h"

/* A function, or an inlined copy of one. */
struct unit_function {
	Dwarf_Die die;
	/* Indexes of what it was inlined into; its own, if it was not. */
	size_t parent;
	size_t outermost;
};

/* A namespace, type, function or global variable. */
struct unit_name {
	Dwarf_Die die;
	size_t parent; /* one more than its index; zero at the top level */
};

struct unit_range {
	u64 start;
	u64 end;
	size_t function;
};

/* A zeroed index is empty. All three lists are in the order of the entries: outermost first. */
struct unit_index {
	Dwarf_Die unit;
	VEC(struct unit_function) functions;
	VEC(struct unit_name) names;
	VEC(struct unit_range) ranges; /* empty until unit_index_load_ranges() */
	bool has_ranges;
	size_t foreign_loads; /* by die_print_name(), of another unit than the entry's */
};

/* These two do nothing if the index already has what they load. False if memory ran out. */
bool unit_index_load(struct unit_index *index, Dwarf_Die *unit);
bool unit_index_load_ranges(struct unit_index *index);

/* Appends the name of an entry of this unit, after those of the scopes that declare it. */
void unit_index_print_name(struct unit_index *index, Dwarf_Die *die, struct buf *out);

/* The same for an entry of any unit. It loads `scratch` with the unit of the declaration. */
void die_print_name(Dwarf_Die *die, struct unit_index *scratch, struct buf *out);

void unit_index_free(struct unit_index *index);

#endif
