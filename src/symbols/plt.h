/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the entries of procedure linkage tables, which have no symbols of their own. */
#ifndef PTD_SYMBOLS_PLT_H
#define PTD_SYMBOLS_PLT_H

#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

/* `table` is sorted, and holds the file's other symbols by offset. */
void plt_add_symbols(struct symbol_table *table, const struct elf_file *image);

#endif
