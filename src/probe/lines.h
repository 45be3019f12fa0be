/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of a function or a file at which code starts, for probe --line. */
#ifndef PTD_PROBE_LINES_H
#define PTD_PROBE_LINES_H

#include "probe/program.h"
#include "probe/request.h"

struct line_site {
	size_t block;
	int line; /* from the top of the file */
	u64 address;
	const char *function; /* that runs there, or NULL */
	u64 entry;	      /* of that function */
	bool is_shared;	      /* the address counts as the start of an earlier line */
};

/* The source of one function, however many copies of it there are; or of one file. */
struct line_block {
	const char *function; /* NULL for a file */
	const char *file;
	const char *directory; /* in which it was compiled, or NULL */
	int origin;	       /* the line that counts as 0 */
};

struct line_listing {
	VEC(struct line_block) blocks;
	VEC(struct line_site) sites; /* by block, line and address */
};

/* At least one site, or PTD_E_ARGUMENT. The caller frees both lists either way. */
int lines_find(const struct program *program, const struct line_request *request,
	       struct probe_parser *parser, struct line_listing *listing);

#endif
