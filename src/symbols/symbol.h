/* SPDX-License-Identifier: GPL-2.0-only */
/* The answer to a symbol lookup. */
#ifndef PTD_SYMBOLS_SYMBOL_H
#define PTD_SYMBOLS_SYMBOL_H

#include "base/util.h"

/* Immutable, and the same pointer for every lookup that finds it. */
struct symbol {
	u64 start;
	size_t length; /* of the name */
	char name[];   /* demangled, with a NUL after it */
};

/* Every position from `first` to `last`, inclusive, has the same answer. */
struct symbol_range {
	const struct symbol *symbol; /* NULL if none is there */
	u64 first;
	u64 last;
};

#endif
