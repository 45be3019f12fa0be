/* SPDX-License-Identifier: GPL-2.0-only */
/* Snapshots and AUX samples copy a ring buffer, so each may repeat the end of the one before. */
#ifndef PTD_INTEL_PT_OVERLAP_H
#define PTD_INTEL_PT_OVERLAP_H

#include "intel-pt/trace.h"

struct overlap {
	bool joins;	 /* the new bytes carry straight on from the old */
	u64 repeated;	 /* bytes at the start of the new piece to pass over */
	u64 old_padding; /* bytes at the end of the old one that were not trace */
};

int overlap_find(const struct aux_index *trace, const struct piece_row *old,
		 const struct piece_row *new, struct overlap *overlap, struct error *err);

#endif
