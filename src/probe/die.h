/* SPDX-License-Identifier: GPL-2.0-only */
/* Small questions about DWARF entries that libdw does not answer in one call. */
#ifndef PTD_PROBE_DIE_H
#define PTD_PROBE_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>

#include "base/buf.h"

/* Deeper entries are skipped, as a damaged file can nest or loop without end. */
#define DIE_DEPTH_MAX 128

/*
 * libdw fails alike for damage and for want of memory, which only errno tells apart. Test the
 * failure of a call that allocates with this; program_check_memory() reads the flag.
 */
extern _Thread_local bool libdw_lacked_memory;
#define LIBDW_FAILS(condition)                                     \
	({                                                         \
		errno = 0;                                         \
		bool failed_ = (condition);                        \
		libdw_lacked_memory |= failed_ && errno == ENOMEM; \
		failed_;                                           \
	})

/* Declares `child` as each child of the entry that `parent` points to. */
#define die_for_each_child(child, parent)                                                \
	for (Dwarf_Die child, *more = dwarf_child(parent, &child) ? NULL : &child; more; \
	     more = dwarf_siblingof(&child, &child) ? NULL : &child)

/*
 * Visits the entries below one, parents first. It only ever moves forward in the unit, so its time
 * is linear even if damage makes the entries' children and siblings disagree.
 */
struct die_walk {
	Dwarf_Die die;	    /* set it to the entry to start below */
	unsigned int depth; /* 1 for that entry's children; at most DIE_DEPTH_MAX */
};

/* Moves to the next entry, which is a child of the current one only if `descend`. */
bool die_walk_next(struct die_walk *walk, bool descend);

/* Steps through the compilation units, split ones too. `*unit` starts as NULL. */
bool die_next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *die);

bool die_is_called(Dwarf_Die *die, struct span name);
bool die_is_function(Dwarf_Die *die);
bool die_is_variable(Dwarf_Die *die);

/* These look through an abstract origin or a specification, and are false for what is absent. */
bool die_number(Dwarf_Die *die, unsigned int attribute, u64 *value);
bool die_reference(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *target);

/* Its type without typedefs and qualifiers. False for void. `type` may be `die`. */
bool die_type(Dwarf_Die *die, Dwarf_Die *type);

/* The path in DW_AT_decl_file or DW_AT_call_file, or "". */
const char *die_file(Dwarf_Die *die, unsigned int attribute);

/* A row of the line table at which a statement starts. */
struct statement_row {
	u64 address;
	const char *file;
	int line;
};

/* Steps through a unit's statements by address. `*index` starts as zero. */
bool die_next_statement(Dwarf_Die *unit, size_t *index, struct statement_row *row);

/* True if the unit's line table names that file. */
bool die_unit_has_file(Dwarf_Die *unit, const char *file);

/* True if one path is the last components of the other. */
bool is_same_source(const char *a, const char *b);

/* Where a function or an inlined copy starts. Zero if it has no code. */
u64 die_entry(Dwarf_Die *die);

/* True if its location changes with the address. */
bool die_has_location_list(Dwarf_Die *die);

#endif
