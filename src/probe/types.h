/* SPDX-License-Identifier: GPL-2.0-only */
/* C's and C++'s types, as DWARF describes them. Each `type` is one that die_type() gave. */
#ifndef PTD_PROBE_TYPES_H
#define PTD_PROBE_TYPES_H

#include "base/span.h"
#include "probe/die.h"

bool type_is_reference(Dwarf_Die *type);
/* A reference counts as one. */
bool type_is_pointer(Dwarf_Die *type);
bool type_is_signed(Dwarf_Die *type);

/* In bytes. Zero if it is not known. */
u64 type_size(Dwarf_Die *type);

/* Also looks in base classes and in members without a name. Adds to `*offset`. */
bool type_find_member(Dwarf_Die *type, struct span name, Dwarf_Die *member, u64 *offset);

/* Appends the type of a variable as perf probe names it: without qualifiers, as in "char*". */
void die_print_type(Dwarf_Die *variable, struct buf *out);

#endif
