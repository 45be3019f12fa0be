/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of an enum's values, from debug information or from a list in C's syntax. */
#ifndef PTD_PROBE_ENUMS_H
#define PTD_PROBE_ENUMS_H

#include "base/error.h"
#include "base/span.h"
#include "base/vec.h"

struct enumerator {
	u64 value;
	size_t order; /* of its declaration */
	struct span name;
};

/* Start with a zeroed one, and free `enumerators` even after a failure. */
struct enum_type {
	u64 mask;			    /* the bits that count */
	VEC(struct enumerator) enumerators; /* by value, then by order */
};

/* `text` is {NAME,NAME=NUMBER,...}. The names go into `arena`. */
int enum_type_parse(struct enum_type *type, struct span text, struct arena *arena,
		    struct error *err);

/* `name` is that of an enum or its typedef. PTD_E_ARGUMENT unless it means exactly one. */
int enum_type_load(struct enum_type *type, const char *name, const char *path, struct arena *arena,
		   struct error *err);

/* The first that was declared with this value, or NULL. */
const struct enumerator *enum_type_find(const struct enum_type *type, u64 value);

#endif
