/* SPDX-License-Identifier: GPL-2.0-only */
/* A Parquet file, written from start to end without seeking. Use it through table.h. */
#ifndef PTD_OUTPUT_PARQUET_FILE_H
#define PTD_OUTPUT_PARQUET_FILE_H

#include "output/table.h"

struct parquet_file;

/* `options` and `err` must outlive the file. Free it whatever this returns. */
int parquet_file_open(struct parquet_file **opened, const struct table_options *options,
		      struct error *err);

/* Lowers the limit of 2 GiB, which a test cannot afford to reach. */
void parquet_file_limit_footer(struct parquet_file *file, u32 size);

/* Takes whole rows in the form of parquet_row.h, and empties `rows`. */
int parquet_file_add(struct parquet_file *file, struct buf *rows);

int parquet_file_finish(struct parquet_file *file);
void parquet_file_free(struct parquet_file *file);

#endif
