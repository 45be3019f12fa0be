/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the entries of procedure linkage tables, which have no symbols of their own. */
#ifndef PTD_SYMBOLS_PLT_H
#define PTD_SYMBOLS_PLT_H

#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

/* The names of the sections that hold stubs. */
#define PLT_SECTIONS 5
extern const char *const plt_sections[PLT_SECTIONS];

/* By file offset. `others` has the file's symbols, after their fixup, which name IFUNCs. */
void plt_add_symbols(struct symbol_table *table, const struct elf_file *image,
		     struct symbol_table *others);

#endif
