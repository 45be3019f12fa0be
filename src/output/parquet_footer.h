/* SPDX-License-Identifier: GPL-2.0-only */
/* Parquet's FileMetaData, in three parts, since the entries of the row groups can be many. */
#ifndef PTD_OUTPUT_PARQUET_FOOTER_H
#define PTD_OUTPUT_PARQUET_FOOTER_H

#include "output/parquet_group.h"
#include "output/parquet_thrift.h"

void footer_start(struct thrift *footer, const struct table_options *table, u64 row_count,
		  u64 group_count);

/* For a group whose chunks are at `offset` in the file. */
void footer_group_entry(struct buf *out, const struct table_options *table,
			const struct row_group *group, u64 offset);

void footer_end(struct thrift *footer, const struct table_options *table);

#endif
