/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns rows (see parquet_row.h) into the column chunks of one Parquet row group. */
#ifndef PTD_OUTPUT_PARQUET_GROUP_H
#define PTD_OUTPUT_PARQUET_GROUP_H

#include "output/parquet_encodings.h"
#include "output/parquet_row.h"

#define BOUND_SIZE_MAX 64 /* longer text leaves its chunk without a minimum and maximum */

/* What the footer tells of a column chunk. */
struct chunk_summary {
	u64 values; /* nulls and empty lists included */
	u64 nulls;
	u64 dictionary_size; /* of the page that the chunk starts with, or zero */
	u64 size;
	u64 uncompressed_size;
	bool has_bounds;
	struct chunk_bound {
		u8 size;
		char bytes[BOUND_SIZE_MAX];
	} min, max;
};

struct row_group {
	struct buf rows;
	u64 row_count;
	struct buf chunks;		 /* one after another */
	struct chunk_summary *summaries; /* for each column */
};

/* One thread's working memory. */
struct group_encoder;

/* NULL if memory ran out. */
struct group_encoder *group_encoder_new(const struct table_column *columns, size_t count);
void group_encoder_free(struct group_encoder *encoder);

/* Fills in the rest of a group from its `rows`. Running out of memory shows in `chunks`. */
void group_encode(struct group_encoder *encoder, struct row_group *group);

#endif
