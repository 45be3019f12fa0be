/* SPDX-License-Identifier: GPL-2.0-only */
/* Symbols listed as text: kallsyms, /proc/modules, and the perf-PID.map of a JIT compiler. */
#ifndef PTD_SYMBOLS_SYMBOL_LIST_H
#define PTD_SYMBOLS_SYMBOL_LIST_H

#include "symbols/symbol_table.h"

#define MODULE_NAME_SIZE 64

/* A kernel symbol and its address during the recording, which undoes KASLR. */
struct kernel_reference {
	char name[32];
	u64 address; /* zero if it is unknown */
};

/* Where a module was, as a recording or kallsyms has it. */
struct module_extent {
	char name[MODULE_NAME_SIZE]; /* in brackets */
	u64 first;
	u64 last;
};

struct module_extents {
	VEC(struct module_extent) list;
};

/* Whether kallsyms has the symbol at that address, as it has if it is from the same boot. */
bool kallsyms_agrees(int fd, const struct kernel_reference *reference);

/* Whether a copy of /proc/modules has each of these modules where it was. */
bool module_list_agrees(int fd, const struct module_extents *recorded);

/* Returns NULL, or the reason why the file is of no use. */
const char *kallsyms_read(int fd, const struct kernel_reference *reference,
			  struct symbol_table *table, struct module_extents *modules);

/* Returns NULL, or the reason why the file is of no use. */
const char *perf_map_read(int fd, struct symbol_table *table);

#endif
