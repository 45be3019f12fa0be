/* SPDX-License-Identifier: GPL-2.0-only */
/* Where an instruction came from in the source. */
#ifndef PTD_SYMBOLS_DWARF_SOURCE_PLACE_H
#define PTD_SYMBOLS_DWARF_SOURCE_PLACE_H

#include "symbols/symbol.h"

struct source_line {
	const char *file; /* the whole path, or NULL if the place is not known */
	u32 line;	  /* zero for code that belongs to no one line */
};

struct inlined_call {
	/* One for each name in a binary. Its start means nothing. NULL if the name is lost. */
	const struct symbol *function;
	const struct inlined_call *outer; /* NULL if the caller is the real function */
	struct source_line site;	  /* of the call, in the caller */
};

struct source_place {
	const struct inlined_call *inlined; /* the innermost, or NULL */
	struct source_line line;	    /* within the innermost function */
};

#endif
