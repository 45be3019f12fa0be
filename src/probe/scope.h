/* SPDX-License-Identifier: GPL-2.0-only */
/* Which variable a name means at a probe point, by the rules of C and C++. */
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

struct global_variable;

/* The globals and static members of all units that `name` could mean. They live in `arena`. */
int scope_list_globals(const struct program *program, const char *name, struct arena *arena,
		       struct global_variable **list, struct error *err);

/*
 * The one of those that the name means at the point. PTD_E_ARGUMENT if several fit equally well,
 * and PTD_E_ABSENT, without a message, if none does.
 */
int scope_pick_global(struct global_variable *list, struct point *point, Dwarf_Die *variable,
		      struct error *err);

#endif
