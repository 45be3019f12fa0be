/* SPDX-License-Identifier: GPL-2.0-only */
/* A table that goes to the command's output. */
#ifndef PTD_CLI_TABLE_OUTPUT_H
#define PTD_CLI_TABLE_OUTPUT_H

#include "cli/io.h"
#include "output/table.h"

/*
 * As table_open(), in the format of --format. It refuses to send Parquet to a terminal.
 * `continues` leaves out the header of CSV.
 */
int io_open_table(struct io *io, const struct options *options, const struct table_column *columns,
		  size_t count, bool continues, struct table **table);

#endif
