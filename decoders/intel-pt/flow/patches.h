/* SPDX-License-Identifier: GPL-2.0-only */
/* When each part of the kernel's code changes, so that what is known of the rest can be kept. */
#ifndef PTD_INTEL_PT_FLOW_PATCHES_H
#define PTD_INTEL_PT_FLOW_PATCHES_H

#include "event/instruction.h"
#include "session/machine.h"

#define PATCH_PAGE_SIZE 4096
#define PATCH_PAGE_REACH (PATCH_PAGE_SIZE + INSTRUCTION_SIZE_MAX) /* of code that starts in one */

/* A zeroed one is empty. */
struct patch_times {
	VEC(struct page_change {
		u64 page; /* zero for a change of many pages */
		struct code_change change;
	})
	changes; /* by page, then by stamp */
};

struct stamp_range {
	u64 since;
	u64 until;
};

/* False if memory ran out. */
bool patch_times_init(struct patch_times *times, const struct machine *machine);
void patch_times_free(struct patch_times *times);

/* Stamps around `stamp` with no change to these addresses, which are in the reach of one page. */
struct stamp_range patch_times_around(const struct patch_times *times, u64 first, u64 size,
				      u64 stamp);

#endif
