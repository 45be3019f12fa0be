/* SPDX-License-Identifier: GPL-2.0-only */
/* Which kinds of event, sample members and fields a run can deliver, known before it starts. */
#ifndef PTD_VALUES_CENSUS_H
#define PTD_VALUES_CENSUS_H

#include "base/string_table.h"
#include "values/scope.h"

/* All the fields of one name. */
struct field_decl {
	const char *name;
	u32 types;	   /* BIT() of each type */
	u32 element_types; /* of those that are arrays */
	u8 bits;	   /* the greatest width of an integer */
	bool has_u64;	   /* one of them, or of their elements, is unsigned and 64 bits wide */
};

/* What a set of events has. A zeroed one is empty. */
struct value_census {
	u32 kinds;		       /* BIT() of each kind */
	u64 parts;		       /* the sample_type bits of the samples */
	VEC(struct field_decl) fields; /* in the order of the recording's events */
	/* The fields after this many are only those of losses, and of stray undefined hits. */
	size_t expected;
	struct string_table names; /* numbers the fields */
	bool failed;
};

/* Of the events that --event chose, or of all. False if memory ran out. Free it either way. */
bool value_census_take(struct value_census *census, const struct value_scope *scope,
		       bool chosen_only);

/* Whether any of the events can have the built-in value. */
bool value_census_has(const struct value_census *census, enum value_id id);

/* NULL if no event has it. */
const struct field_decl *value_census_field(const struct value_census *census, const char *name,
					    size_t length);
void value_census_free(struct value_census *census);

#endif
