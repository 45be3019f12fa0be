/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions of one unit and the calls inlined into them, by address. */
#ifndef PTD_SYMBOLS_DWARF_SCOPES_H
#define PTD_SYMBOLS_DWARF_SCOPES_H

#include "symbols/dwarf/unit.h"

/* Calls that are inlined more deeply count as part of their caller. */
#define INLINE_DEPTH_MAX 256

struct code_scope {
	u64 offset; /* of its entry */
	u32 depth;  /* zero for a real function */
	u32 outer;  /* the index of the scope that it was inlined into */
	u32 call_file;
	u32 call_line;

	/* For the user of this table. */
	bool has_site;
	struct inlined_call *call;
};

struct code_scopes {
	VEC(struct code_scope) list;
	struct range_map by_address;
};

/* One pass over the unit, whose root was read. `scopes` is zeroed. */
void scopes_read(struct code_scopes *scopes, const struct dwarf_unit *unit);
void scopes_free(struct code_scopes *scopes);

/* The innermost at the address, or NULL. */
struct code_scope *scopes_find(const struct code_scopes *scopes, u64 address);

/* The mangled name of a scope's function if it has one, or else its source name, or NULL. */
const char *scope_name(struct dwarf_unit *unit, const struct code_scope *scope);

#endif
