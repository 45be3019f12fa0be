// SPDX-License-Identifier: GPL-2.0-only
#include "cli/header.h"

#include "output/header_text.h"
#include "session/loop.h"

int write_recording_header(struct io *io, const struct options *options)
{
	struct buf text = { 0 };

	if (!options->header && !options->header_only)
		return 0;

	int result = recording_read_prelude(io->recording, io->err);

	if (!result) {
		header_text(io->recording, options->show_info, &text);
		result = io_write(io, &text);
	}
	buf_free(&text);
	return result;
}

int run_header_only(const struct options *options)
{
	struct io io;
	int result = io_open(&io, options);

	return io_finish(&io, result ?: write_recording_header(&io, options));
}
