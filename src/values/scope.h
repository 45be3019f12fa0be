/* SPDX-License-Identifier: GPL-2.0-only */
/* Which named values the events of a recording have, and from a name to its reference. */
#ifndef PTD_VALUES_SCOPE_H
#define PTD_VALUES_SCOPE_H

#include "aux/config.h"
#include "base/string_table.h"
#include "event/catalog.h"
#include "event/itrace.h"
#include "values/value.h"

/* event_setup_scope() fills in all but the last three members. */
struct value_scope {
	const struct catalog *catalog;
	const struct fetch_set *fetches;
	const struct field_casts *casts; /* or NULL */
	const struct aux_config *trace;	 /* NULL without one */
	const struct itrace *itrace;
	bool trace_only; /* records give no samples */
	u64 records;	 /* BIT() of each type of record that becomes an event */

	/* These come before any other of their name. */
	const struct value_def *extras;
	size_t extra_count;

	/* Of the built-in values there are only `time` to `event`; `return_fields.` is a prefix. */
	bool of_calls;
};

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
	size_t described; /* the first so many are those of formats, definitions and --fetch */
	size_t expected;  /* after so many come those of losses, and of hits that lack a definition
			   */
	struct string_table names; /* numbers the fields */
	bool failed;
};

/* Of the events that --event chose, or of all. False if memory ran out. Free it either way. */
bool value_census_take(struct value_census *census, const struct value_scope *scope,
		       bool chosen_only);
bool value_census_has(const struct value_census *census, enum value_id id);

/* NULL if no event has it. */
const struct field_decl *value_census_field(const struct value_census *census, const char *name,
					    size_t length);
void value_census_free(struct value_census *census);

/*
 * `name` must outlive the reference. If no event has it, fails with PTD_E_ARGUMENT and a message
 * that starts with `option`, such as "--sort", and lists the names that there are.
 */
int value_resolve(struct value_ref *ref, const struct value_scope *scope, const char *option,
		  const char *name, struct error *err);

/* The same, but a value that is never a number fails too, and an enum gives its number. */
int value_resolve_number(struct value_ref *ref, const struct value_scope *scope, const char *option,
			 const char *name, struct error *err);

/* Whether --event chose the type, and it has samples of its own. */
bool scope_has_samples_of(const struct value_scope *scope, const struct event_type *type);

/* Whether --event chose the probe, and the trace can hold its hits. */
bool scope_has_hits_of(const struct value_scope *scope, const struct probe *probe);

#endif
