/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the kernel's own lists and memory: /proc, or a copy of its kallsyms, modules and kcore. */
#ifndef PTD_SYMBOLS_KCORE_H
#define PTD_SYMBOLS_KCORE_H

#include "symbols/search.h"
#include "symbols/symbol_list.h"

/* Where the recording saw the kernel and its modules, which tells one boot from another. */
struct kernel_layout {
	struct kernel_reference reference;
	struct module_extents modules;
};

enum kernel_source {
	KERNEL_GIVEN, /* --kallsyms, and what is beside it */
	KERNEL_KCORE_DIR,
	KERNEL_CACHED_KCORE,
	KERNEL_RUNNING,
};

/* A descriptor, or -1. Except from the cache, the list may be from another boot. */
int search_kallsyms(struct file_search *search, const struct kernel_layout *layout,
		    enum kernel_source source);

/* False unless the source has a kcore from the recorded boot. */
bool search_kcore(struct file_search *search, const struct kernel_layout *layout,
		  enum kernel_source source, struct elf_file *file);

#endif
