/* SPDX-License-Identifier: GPL-2.0-only */
/* Symbols listed as text: kallsyms, and the /tmp/perf-PID.map of a JIT compiler. */
#ifndef PTD_SYMBOLS_SYMBOL_LIST_H
#define PTD_SYMBOLS_SYMBOL_LIST_H

#include "symbols/symbol_table.h"

#define MODULE_NAME_SIZE 64

/* A kernel symbol and its address during the recording, which undoes KASLR. */
struct kernel_reference {
	char name[32];
	u64 address; /* zero if it is unknown */
};

/* Where kallsyms saw the symbols of a module. */
struct listed_module {
	char name[MODULE_NAME_SIZE]; /* in brackets */
	u64 lowest;
	u64 highest;
};

struct listed_modules {
	VEC(struct listed_module) list;
};

/* Returns NULL, or the reason why the file is of no use. */
const char *kallsyms_read(int fd, const struct kernel_reference *reference,
			  struct symbol_table *table, struct listed_modules *modules);

/* Returns NULL, or the reason why the file is of no use. */
const char *perf_map_read(int fd, struct symbol_table *table);

#endif
