/* SPDX-License-Identifier: GPL-2.0-only */
/* What every command that reads a recording starts and ends with. */
#ifndef PTD_CLI_IO_H
#define PTD_CLI_IO_H

#include "base/buf.h"
#include "cli/options.h"
#include "session/session.h"

struct io {
	struct ptd_session *session;
	struct recording *recording;
	struct error *err; /* the session's */
	int fd;		   /* of the output */
	const char *output_name;
};

/* Opens the recording. The result goes to io_finish() if it is a failure. */
int io_open_input(struct io *io, const struct options *options);

/* Opens the recording, and then standard output or the file of -o. */
int io_open(struct io *io, const struct options *options);

/* Writes `text` to the output, and empties it. */
int io_write(struct io *io, struct buf *text);

/* Prints the failure, if `result` is one, closes everything, and returns the exit status. */
int io_finish(struct io *io, int result);

#endif
