/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Inlined calls and lines by address. Opening reads the first entry of each unit, for the addresses
 * that it covers. The rest of a unit, and its line table, are read when an address first hits it.
 */
#ifndef PTD_SYMBOLS_DWARF_SOURCE_INDEX_H
#define PTD_SYMBOLS_DWARF_SOURCE_INDEX_H

#include "symbols/binaries.h"
#include "symbols/dwarf/outcome.h"
#include "symbols/dwarf/source_place.h"
#include "symbols/elf_file.h"

struct source_index;

/* `path` is where `file` was found. NULL if it has no .debug_info. */
struct source_index *source_index_new(struct binary *binary, const struct elf_file *file,
				      const char *path, struct dwarf_outcome *outcome);
void source_index_free(struct source_index *index);

/* Whether any unit describes code from `first` to `last`. It only reads, so any thread may ask. */
bool source_index_covers(const struct source_index *index, u64 first, u64 last);

struct source_place source_index_find(struct source_index *index, u64 address, bool with_lines);

#endif
