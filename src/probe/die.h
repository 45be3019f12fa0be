/* SPDX-License-Identifier: GPL-2.0-only */
/* Small questions about DWARF entries that libdw does not answer in one call. */
#ifndef PTD_PROBE_DIE_H
#define PTD_PROBE_DIE_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/bytes.h"

/* Bounds every recursion, as a damaged file can nest or loop without end. */
#define DIE_DEPTH_MAX 128

/* Declares `child` as each child of the entry that `parent` points to. */
#define die_for_each_child(child, parent)                                                \
	for (Dwarf_Die child, *more = dwarf_child(parent, &child) ? NULL : &child; more; \
	     more = dwarf_siblingof(&child, &child) ? NULL : &child)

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

/* Where a function or an inlined copy starts. Zero if it has no code. */
u64 die_entry(Dwarf_Die *die);

/* True if its location changes with the address. */
bool die_has_location_list(Dwarf_Die *die);

#endif
