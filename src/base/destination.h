/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a result is written. A regular file is written beside its path and takes its place only
 * when it is complete, so a failure harms nothing. Devices, FIFOs and descriptors that are open
 * already, such as /dev/stdout, are written in place.
 */
#ifndef PTD_BASE_DESTINATION_H
#define PTD_BASE_DESTINATION_H

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

/* For a new file, less the umask. A recording holds kernel addresses and pieces of memory. */
#define MODE_OF_TEXT 0666
#define MODE_OF_RECORDING 0600

struct destination {
	int fd;
	bool owns_fd;
	bool seekable;	     /* and written from offset 0 */
	bool replaces;	     /* `path`, on commit */
	bool is_elsewhere;   /* in $TMPDIR, as the directory of `path` takes no new file */
	char path[PATH_MAX]; /* after symbolic links; or a name for messages */

	/*
	 * The name of the unfinished file, or "". It has none unless the file system lacks
	 * O_TMPFILE; then a program that handles signals should unlink it.
	 */
	char temporary[PATH_MAX];
};

/* An existing file keeps its own mode. Close the destination whatever this returns. */
int destination_open(struct destination *destination, const char *path, mode_t mode,
		     struct error *err);
void destination_use_fd(struct destination *destination, int fd, const char *name);

int destination_write(struct destination *destination, const void *data, size_t size,
		      struct error *err);
int destination_commit(struct destination *destination, struct error *err);

/* Discards a file that was not committed. Accepts a zeroed destination. */
void destination_close(struct destination *destination);

#endif
