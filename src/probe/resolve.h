/* SPDX-License-Identifier: GPL-2.0-only */
/* From what a person writes, a request or a tracefs line, to checked definitions. */
#ifndef PTD_PROBE_RESOLVE_H
#define PTD_PROBE_RESOLVE_H

#include "probe/definition.h"
#include "probe/program.h"

/* The caller fills in all but `defs`, and frees that and the parser's arena. */
struct resolver {
	struct probe_parser parser;
	struct notifier notifier;
	const struct program *program; /* NULL for the running kernel, known by names alone */
	bool ptwrite;
	bool installing; /* refuse a site that would corrupt the program, not only warn of it */
	VEC(struct probe_def) defs;
};

/*
 * These append to `defs`. On PTD_E_ARGUMENT, parser.fault is a part of `text`, or is empty at a
 * NULL address if no one part is to blame.
 */
int resolve_request(struct resolver *r, struct span text);
int resolve_line(struct resolver *r, struct span text);

#endif
