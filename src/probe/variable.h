/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a C expression such as it->vals[1] into the fetch argument that reads it at one point. */
#ifndef PTD_PROBE_VARIABLE_H
#define PTD_PROBE_VARIABLE_H

#include "probe/scope.h"

struct variable_fetch {
	const char *fetch; /* +28(%r9) */
	const char *type;  /* s32; empty for the kernel's default */
	bool loses_sign;   /* a signed value that the kernel can only extract as unsigned bits */
	const char *cast;  /* for --as, if the value is a float or an enum; or NULL */
};

/* An expression to find at one or more points. Zero it and set the first four members. */
struct variable_query {
	const struct program *program;
	const struct request_arg *arg;
	struct probe_parser *parser;
	bool is_return;

	/* Set the variable, or those in scope at the point. A marker's argument needs neither. */
	Dwarf_Die *variable;
	const struct variables *locals;

	const char *location_problem; /* of the last fetch: see locate_variable() */

	/* Searching all units is slow, so it is done once. */
	bool has_globals;
	struct global_variable *globals;
};

/*
 * PTD_E_ABSENT if the expression makes sense but has no value that a probe could read at this
 * point, and PTD_E_ARGUMENT if it makes none. Both leave a message and a fault.
 */
int variable_fetch(struct variable_query *query, struct point *point, struct variable_fetch *out);

/* The number in argN, which names an argument of a marker; zero for any other name. */
unsigned int marker_argument_number(const char *name);

#endif
