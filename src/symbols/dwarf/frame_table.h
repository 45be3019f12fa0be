/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The call frame information in one .eh_frame or .debug_frame. Opening it indexes the functions.
 * The first lookup in a function compiles all its instructions to rules, and equal rules are
 * shared.
 */
#ifndef PTD_SYMBOLS_DWARF_FRAME_TABLE_H
#define PTD_SYMBOLS_DWARF_FRAME_TABLE_H

#include "symbols/binary_elf.h"
#include "symbols/dwarf/frame_rule.h"
#include "symbols/dwarf/sections.h"

struct frame_table;

/* `id` is SECTION_EH_FRAME or SECTION_FRAME. NULL if the file has no such section. */
struct frame_table *frame_table_new(const struct elf_file *file, enum section_id id,
				    struct dwarf_outcome *outcome);
struct frame_table *frame_table_of_jit(const struct jit_unwinding *jit,
				       struct dwarf_outcome *outcome);
void frame_table_free(struct frame_table *table);

/* NULL if no rule covers the address, or `table` is NULL. The rule lasts as long as the table. */
const struct frame_rule *frame_table_find(struct frame_table *table, u64 address);

#endif
