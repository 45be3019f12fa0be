/* SPDX-License-Identifier: GPL-2.0-only */
/* The system that ptdump runs on, which may be the one that was recorded. */
#ifndef PTD_SYMBOLS_RUNNING_H
#define PTD_SYMBOLS_RUNNING_H

#include "symbols/build_id.h"

/* Compares build ids, or else what uname() says. `release` and `machine` may be NULL. */
bool running_kernel_is(const struct build_id *id, const char *release, const char *machine);

/* Empty if there is none. */
struct span running_vdso(void);

#endif
