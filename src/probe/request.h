/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A probe as a person asks for it, in perf probe's syntax:
 *
 *	[[GROUP:]EVENT=]FUNCTION[@FILE][+OFFSET|:LINE|%return] [[NAME=]VARIABLE[:TYPE]]...
 *
 * FILE:LINE, 0xADDRESS or %sdt_PROVIDER:NAME can stand for the function, and a fetch argument
 * for a variable.
 */
#ifndef PTD_PROBE_REQUEST_H
#define PTD_PROBE_REQUEST_H

#include "probe/definition.h"

enum request_arg_kind {
	REQUEST_FETCH, /* for the kernel, as it stands */
	REQUEST_VARIABLE,
	REQUEST_PARAMETERS, /* $params */
	REQUEST_LOCALS,	    /* $vars */
};

struct request_arg {
	enum request_arg_kind kind;
	struct span word;
	const char *name; /* of the field: given, or chosen as perf does */
	const char *variable;
	struct span path; /* ->a.b[1] */
	struct span cast;
	bool user_memory; /* @user */
};

struct request {
	struct span point; /* the first word, without the names */
	const char *group; /* these five may be NULL */
	const char *event;
	const char *function; /* may hold wildcards */
	const char *file;
	const char *marker; /* %sdt_PROVIDER:NAME; may hold wildcards */
	u64 offset;	    /* from the function; the address if there is no function or file */
	int line;	    /* counted from the function's own, if there is a function */
	bool is_return;
	unsigned int arg_count;
	struct request_arg args[PROBE_ARGS_MAX];
};

/* `request` points into `text`. */
int request_parse(struct probe_parser *parser, struct span text, struct request *request);

/* The lines to list: FUNCTION[@FILE] or FILE, then [:FIRST[-LAST|+COUNT]]. */
struct line_request {
	struct span text;
	const char *function; /* or NULL */
	const char *file;     /* or NULL */
	int first;	      /* both count from the function's own line, if there is a function */
	int last;	      /* negative if it is not given */
};

int line_request_parse(struct probe_parser *parser, struct span text, struct line_request *request);

/* True if any argument needs debug information. */
bool request_has_variables(const struct request *request);

/* True for p:NAME and the like, which are for probe_def_parse(). */
bool is_definition_line(struct span text);

/* A copy in which what a C identifier cannot hold is '_', and none ends it. NULL without memory. */
const char *identifier_from(struct arena *arena, struct span text);

#endif
