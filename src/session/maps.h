/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An address space at one moment. It never changes: a new mapping makes a new space that shares
 * the old one, so a fork costs nothing and workers read without locks. NULL is the empty space.
 *
 * A space is a B-tree of ranges, in which a change copies the nodes that lead to it. The newest
 * few mappings wait in a list, and go into the tree together, so that they share those copies.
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
	const u8 *code; /* from `start` on, if the recording has it; else the binary has */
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
 * Replaces `*maps`, which is no overlay. `mapping` must outlive the result, and hides what it
 * overlaps. False if memory ran out.
 */
bool maps_add(const struct maps **maps, const struct mapping *mapping, struct arena *arena);

/*
 * A space that has the mappings of `top` wherever they have a binary, and those of `bottom`
 * elsewhere. NULL if memory ran out.
 */
const struct maps *maps_overlay(const struct maps *top, const struct maps *bottom,
				struct arena *arena);

struct mapping_range maps_find(const struct maps *maps, u64 address);

#endif
