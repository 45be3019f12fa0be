/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's tracefs. */
#ifndef PTD_PROBE_TRACEFS_H
#define PTD_PROBE_TRACEFS_H

#include "base/error.h"

/* False for a copy. */
bool is_tracefs(const char *path);

/* Writes where it is mounted into `root`. PTD_E_ABSENT if it is not. */
int tracefs_find(char *root, size_t size, struct error *err);

#endif
