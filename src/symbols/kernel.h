/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads the symbols and code of the kernel and its modules, for binary.c. */
#ifndef PTD_SYMBOLS_KERNEL_H
#define PTD_SYMBOLS_KERNEL_H

#include "symbols/binary.h"

/* These return NULL, or what went wrong. */
const char *kallsyms_load_symbols(struct binary *kallsyms, struct loaded_symbols *symbols);
const char *kernel_load_symbols(struct binary *kernel, struct loaded_symbols *symbols);
const char *module_load_symbols(struct binary *module, struct loaded_symbols *symbols);
const char *kernel_load_code(struct binary *kernel, struct loaded_code *code);
const char *module_load_code(struct binary *module, struct loaded_code *code);

/* Also tells how far KASLR moved it. */
bool kernel_open_vmlinux(struct binary *kernel, struct file_search *search, struct elf_file *file,
			 u64 *shift);

#endif
