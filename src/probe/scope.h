/* SPDX-License-Identifier: GPL-2.0-only */
/* Which variable a name means at a probe point, by C's rules. */
#ifndef PTD_PROBE_SCOPE_H
#define PTD_PROBE_SCOPE_H

#include "probe/points.h"

struct variables {
	VEC(Dwarf_Die) list;
};

/* Appends the parameters and locals in scope, outermost first. False if memory ran out. */
bool scope_list_locals(struct point *point, struct variables *variables);

/* A variable of the point's own unit, or else an external one from any. */
bool scope_find_global(const struct program *program, struct point *point, const char *name,
		       Dwarf_Die *variable);

#endif
