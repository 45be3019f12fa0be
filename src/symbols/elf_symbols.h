/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills a table from ELF symbol tables, keeping the symbols that perf keeps. */
#ifndef PTD_SYMBOLS_ELF_SYMBOLS_H
#define PTD_SYMBOLS_ELF_SYMBOLS_H

#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

/*
 * By file offset in `image`, whose segments must be those of the real file. `debug` is its
 * separate debug file, or NULL.
 */
void elf_add_user_symbols(struct symbol_table *table, const struct elf_file *image,
			  const struct elf_file *debug);

/* What to add to an address in `image` to get the one in `debug`. Only prelink makes it not 0. */
u64 elf_debug_shift(const struct elf_file *image, const struct elf_file *debug);

/* By address, for a vmlinux that was loaded `shift` bytes above where it was linked. */
void elf_add_kernel_symbols(struct symbol_table *table, const struct elf_file *vmlinux, u64 shift);

/* By address, for a module whose code was loaded at `start`. */
void elf_add_module_symbols(struct symbol_table *table, const struct elf_file *module, u64 start);

/* False if .symtab has no such symbol. */
bool elf_symbol_address(const struct elf_file *file, const char *name, u64 *address);

#endif
