/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens paths that come from a recording, as if a directory were the root. */
#ifndef PTD_SYMBOLS_ROOT_H
#define PTD_SYMBOLS_ROOT_H

#include <limits.h>

#include "base/util.h"

/*
 * Opens a regular file that is not empty, and leaves its real path in `resolved`. Neither ".."
 * nor a symbolic link leads out of `root`, unless that is NULL. On failure, -1 and errno.
 */
int open_in_root(const char *root, const char *path, char resolved[PATH_MAX]);

#endif
