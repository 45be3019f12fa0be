/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Matches a C++ or Rust name as its source spells it against the name that a demangler prints.
 * The user may leave out template arguments, parameters, inline and anonymous namespaces, ABI
 * tags and leading scopes, and may write Rust's <Type as Trait>::f as Type::f or Trait::f.
 */
#ifndef PTD_PROBE_SOURCE_NAME_H
#define PTD_PROBE_SOURCE_NAME_H

#include "base/idmap.h"
#include "base/span.h"

#define NAME_PARTS_MAX 32

/* What stands between two "::". */
struct name_part {
	struct span name;
	struct span arguments; /* of a template, with the angle brackets; or empty */
};

struct source_name {
	unsigned int count; /* zero if the name has too many parts */
	struct name_part parts[NAME_PARTS_MAX];
	struct span parameters; /* with the parentheses and a "const" after them; or empty */
	struct span trait;	/* the last part of a Rust trait's name; or empty */
};

/* The caller frees `inline_namespaces`. */
struct name_pattern {
	const char *text;
	struct source_name name;
	bool has_wildcard;
	bool is_absolute;		/* it starts with "::" */
	struct idmap inline_namespaces; /* a set, for name_pattern_add_inline() */
};

/* Of several candidates, only those with the best match count. */
enum name_match {
	NAME_DIFFERS,
	NAME_ENDS_ALIKE, /* the pattern leaves out leading scopes */
	NAME_MATCHES,
};

/* Takes up to the first of `stops` that is not quoted, or in brackets, "::" or an operator. */
struct span span_take_name(struct span *text, const char *stops);

bool name_has_wildcard(const char *name);

/* The name without scopes, template arguments or parameters. */
struct span name_last_part(const char *name);

/* The pattern borrows `text`. */
struct name_pattern name_pattern_for(const char *text);

/* `parent` is "" at the top level. False if memory ran out. */
bool name_pattern_add_inline(struct name_pattern *pattern, const char *parent, const char *name);

/* A quick test with an unqualified name, such as DW_AT_name. */
bool name_pattern_ends_in(const struct name_pattern *pattern, const char *name);

enum name_match name_pattern_match(const struct name_pattern *pattern, const char *demangled);

#endif
