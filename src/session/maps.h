/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An address space at one moment. It never changes: a new mapping makes a new space that shares
 * the old one, so a fork costs nothing and workers read without locks. NULL is the empty space.
 *
 * A space is a stack of layers, newest first, each sorted and without overlaps. Eight layers of
 * one size are flattened into one, which keeps both lookups and memory logarithmic.
 */
#ifndef PTD_SESSION_MAPS_H
#define PTD_SESSION_MAPS_H

#include "base/arena.h"

#define PTW_STUB_MAPPING "[uprobes-ptwrite]"

struct maps;

struct mapping {
	u64 start;
	u64 end;
	u64 bias; /* address - bias is a position in the binary */
	struct binary *binary;
	bool is_file;
	bool is_probe_stub;
};

/* Every address from `first` to `last` has the same answer. */
struct mapping_range {
	const struct mapping *mapping; /* NULL if nothing is mapped there */
	u64 first;
	u64 last;
};

/*
 * `mapping` must outlive the result, and hides what it overlaps. `inherited` is the space that
 * the process started with, which is shared and so is never flattened. NULL if memory ran out.
 */
const struct maps *maps_add(const struct maps *maps, const struct maps *inherited,
			    const struct mapping *mapping, struct arena *arena);

struct mapping_range maps_find(const struct maps *maps, u64 address);

#endif
