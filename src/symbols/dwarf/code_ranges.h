/* SPDX-License-Identifier: GPL-2.0-only */
/* The addresses of the code that an entry describes. */
#ifndef PTD_SYMBOLS_DWARF_CODE_RANGES_H
#define PTD_SYMBOLS_DWARF_CODE_RANGES_H

#include "symbols/dwarf/unit.h"

/*
 * Adds them to `map` under `number`, leaving out code that the linker discarded. Any number of
 * entries can share one list, so each element that is read takes one from `budget`.
 */
void code_ranges_add(const struct dwarf_unit *unit, const struct dwarf_entry *entry, u64 number,
		     struct range_map *map, u64 *budget);

#endif
