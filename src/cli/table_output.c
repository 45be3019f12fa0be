// SPDX-License-Identifier: GPL-2.0-only
#include "cli/table_output.h"

#include <unistd.h>

static int write_to_io(void *io, struct buf *bytes)
{
	return io_write(io, bytes);
}

int io_open_table(struct io *io, const struct options *options, const struct table_column *columns,
		  size_t count, bool continues, struct table **table)
{
	const struct table_options table_options = {
		.format = options->format,
		.columns = columns,
		.column_count = count,
		.continues = continues,
		.jobs = options->jobs,
		.write = write_to_io,
		.ctx = io,
	};

	*table = NULL;
	if (options->format == FORMAT_PARQUET && isatty(io->output.destination.fd))
		return error_fail(
			io->err, PTD_E_ARGUMENT,
			"Parquet is not for a terminal; give -o FILE, or redirect the output");
	return table_open(table, &table_options, io->err);
}
