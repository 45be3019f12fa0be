/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one way in which a command writes a result: it appears whole under its name, or the earlier
 * file stays. It never takes the place of a file that the run reads, by whatever name.
 */
#ifndef PTD_CLI_OUTPUT_FILE_H
#define PTD_CLI_OUTPUT_FILE_H

#include <stdatomic.h>

#include "base/destination.h"
#include "base/file.h"

struct output_file {
	const char *path; /* NULL for standard output */
	struct destination destination;
	struct output_file *next; /* of those that are not closed */

	struct stat old;	     /* the regular file that is there now, or zero */
	_Atomic bool is_input;	     /* the run has opened that file */
	_Atomic bool has_input_name; /* and this is the name that it used: */
	char input_name[MESSAGE_MAX];
};

/*
 * Call this before any input is opened, as it starts to watch them. NULL and "-" are standard
 * output. output_file_close() must follow.
 */
void output_file_init(struct output_file *output, const char *path);

/* Counts a file that the user named as an input, whether or not it gets read. Accepts NULL. */
void output_files_spare(const char *path);

/* `mode` is for a file that is new. */
int output_file_open(struct output_file *output, mode_t mode, struct error *err);

int output_file_write(struct output_file *output, const struct buf *bytes, struct error *err);

/* Puts the file in its place if `result` is 0, and else discards it. Returns the first failure. */
int output_file_close(struct output_file *output, int result, struct error *err);

#endif
