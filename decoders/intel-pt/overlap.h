/* SPDX-License-Identifier: GPL-2.0-only */
/* Snapshots and AUX samples copy a ring buffer, so each may repeat the end of the one before. */
#ifndef PTD_INTEL_PT_OVERLAP_H
#define PTD_INTEL_PT_OVERLAP_H

#include "aux/decoder.h"

int overlap_find(const struct aux_index *trace, const struct piece_row *old,
		 const struct piece_row *new, struct aux_overlap *overlap, struct error *err);

#endif
