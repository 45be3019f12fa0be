/* SPDX-License-Identifier: GPL-2.0-only */
/* The statistics of `calls --summary`, a row for each function. */
#ifndef PTD_OUTPUT_PROFILE_TABLE_H
#define PTD_OUTPUT_PROFILE_TABLE_H

#include "calls/profile.h"
#include "output/table.h"

/* CSV has no histograms. */
void print_profile(const struct profile *profile, enum output_format format, bool histograms,
		   struct buf *out);

#define PROFILE_COLUMNS_MAX 11

/* For CSV and Parquet. Returns how many columns it has filled in. */
size_t profile_columns(struct table_column *columns, bool has_syscall);
void profile_row(const struct function_profile *entry, const struct table *table, struct buf *out);

#endif
