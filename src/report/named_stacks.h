/* SPDX-License-Identifier: GPL-2.0-only */
/* Stacks of function names, and their order. */
#ifndef PTD_REPORT_NAMED_STACKS_H
#define PTD_REPORT_NAMED_STACKS_H

#include "base/util.h"

/* A frame is the index of its name in the tree, above these bits of enum code_kind. */
#define FRAME_KIND_BITS 4

struct named_stack {
	const u32 *frames; /* from the root */
	u32 depth;
	u32 shared; /* once sorted: how many frames have the names of those of the stack before */
	const struct row *row;
};

/* By their names, from the root. `shared` is zero until then. False if memory ran out. */
bool named_stacks_sort(struct named_stack *stacks, size_t count);

#endif
