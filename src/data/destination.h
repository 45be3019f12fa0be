/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a recording is written. A regular file is written beside its path and takes its place only
 * when it is complete, so a failure harms nothing. Devices and FIFOs are written in place.
 */
#ifndef PTD_DATA_DESTINATION_H
#define PTD_DATA_DESTINATION_H

#include <limits.h>

#include "base/error.h"

struct destination {
	int fd;
	bool owns_fd;
	bool seekable;	     /* and written from offset 0 */
	bool replaces;	     /* `path`, on commit */
	char path[PATH_MAX]; /* or a name for messages */

	/*
	 * The name of the unfinished file, or "". It has none unless the file system lacks
	 * O_TMPFILE; then a program that handles signals should unlink it.
	 */
	char temporary[PATH_MAX];
};

/* These refuse a terminal. Close the destination whatever they return. */
int destination_open(struct destination *destination, const char *path, struct error *err);
int destination_open_fd(struct destination *destination, int fd, const char *name,
			struct error *err);

int destination_commit(struct destination *destination, struct error *err);

/* Discards a file that was not committed. Accepts a zeroed destination. */
void destination_close(struct destination *destination);

#endif
