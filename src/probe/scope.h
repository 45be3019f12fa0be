/* SPDX-License-Identifier: GPL-2.0-only */
/* Which variable a name means at a probe point, by C's rules. */
#ifndef PTD_PROBE_SCOPE_H
#define PTD_PROBE_SCOPE_H

#include "probe/points.h"

#define LOCALS_MAX 4096

struct local_variable {
	Dwarf_Die die; /* the innermost of that name */
	const char *name;
	u64 name_hash;
	unsigned int depth; /* of its block */
	bool is_parameter;  /* it, or one that it hides */
};

/* A zeroed list is empty. */
struct variables {
	VEC(struct local_variable) list;
};

/*
 * Adds the parameters and locals in scope, outermost first, and each name once. PTD_E_LIMIT if
 * there are more than LOCALS_MAX.
 */
int scope_list_locals(struct point *point, struct variables *variables, struct error *err);

/* A variable at the top level of the point's unit. */
bool scope_find_in_unit(struct point *point, const char *name, Dwarf_Die *variable);

/* An external variable of any unit. */
bool scope_find_external(const struct program *program, const char *name, Dwarf_Die *variable);

#endif
