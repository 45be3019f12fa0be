/* SPDX-License-Identifier: GPL-2.0-only */
/* --header and --header-only, of script and report. */
#ifndef PTD_CLI_HEADER_H
#define PTD_CLI_HEADER_H

#include "cli/io.h"

/* Writes the header if --header or --header-only asks for it. Call it before any other output. */
int write_recording_header(struct io *io, const struct options *options);

/* Takes the place of the command. Returns the exit status. */
int run_header_only(const struct options *options);

#endif
