/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Downloads from the servers in $DEBUGINFOD_URLS. libdebuginfod is loaded at the first request:
 * with curl it brings thirty libraries, which take several times ptdump's own start-up to load.
 */
#ifndef PTD_SYMBOLS_DEBUGINFOD_H
#define PTD_SYMBOLS_DEBUGINFOD_H

#include <limits.h>
#include <stdatomic.h>

#include "symbols/build_id.h"

struct debuginfod;

enum debuginfod_file {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUGINFO
};

/* Sets `*servers` to NULL if none is named. False if memory ran out. */
bool debuginfod_new(struct debuginfod **servers, atomic_bool *out_of_memory);
void debuginfod_free(struct debuginfod *servers);

/* For any thread. Returns a descriptor and the file's path, or -1. `servers` may be NULL. */
int debuginfod_open(struct debuginfod *servers, const struct build_id *id,
		    enum debuginfod_file which, char path[PATH_MAX]);

/* Why files that the servers may have are missing, or NULL. */
const char *debuginfod_problem(const struct debuginfod *servers);

#endif
