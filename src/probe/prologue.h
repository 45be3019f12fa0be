/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unoptimized code describes only where the prologue will put the parameters, so a probe that
 * reads them has to go after it.
 */
#ifndef PTD_PROBE_PROLOGUE_H
#define PTD_PROBE_PROLOGUE_H

#include "probe/die.h"

/* Judging a unit takes a pass over it, so the last verdict is kept. A zeroed cache is empty. */
struct prologue_cache {
	const void *unit;
	bool is_optimized;
};

/* The first address at which the parameters are in place: `entry`, if the code is optimized. */
u64 prologue_skip(struct prologue_cache *cache, Dwarf_Die *unit, Dwarf_Die *function, u64 entry);

#endif
