/* SPDX-License-Identifier: GPL-2.0-only */
/* The statistics of `calls --summary`, a row for each function. */
#ifndef PTD_OUTPUT_PROFILE_TABLE_H
#define PTD_OUTPUT_PROFILE_TABLE_H

#include "calls/profile.h"
#include "output/format.h"

/* CSV has no histograms. */
void print_profile(const struct profile *profile, enum output_format format, bool histograms,
		   struct buf *out);

#endif
