/* SPDX-License-Identifier: GPL-2.0-only */
/* What every command that reads a recording starts and ends with. */
#ifndef PTD_CLI_IO_H
#define PTD_CLI_IO_H

#include "cli/options.h"
#include "cli/output_file.h"
#include "session/session.h"

struct io {
	const struct options *options;
	struct ptd_session *session;
	struct recording *recording;
	struct error *err; /* the session's */
	struct output_file output;

	/* Set it if the output is a well-formed document even though a limit stops the run. */
	bool keeps_output_at_limit;
};

/* As ptd_session_open(), but "-" is standard input, and notices are printed. */
int io_open_session(const char *path, unsigned int flags, struct ptd_session **session);

/* Opens the recording, and then standard output or the file of -o. io_finish() must follow. */
int io_open(struct io *io, const struct options *options);

/* The same for an output that is a recording, which may take the place of the one that is read. */
int io_open_for_recording(struct io *io, const struct options *options);

/* Writes `text` to the output, and empties it. */
int io_write(struct io *io, struct buf *text);

/*
 * Prints the failure, if `result` is one, closes everything, and returns the exit status. The file
 * of -o appears only now, if the result is 0 or PTD_E_DAMAGED.
 */
int io_finish(struct io *io, int result);

#endif
