/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages on standard error, and the exit statuses that go with them. */
#ifndef PTD_CLI_MESSAGE_H
#define PTD_CLI_MESSAGE_H

#include "base/error.h"

enum exit_status {
	EXIT_OK = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_DAMAGED = 3,
};

/* One line, after "ptdump: ", escaped for a terminal. */
PRINTF(1) void message(const char *format, ...);

/* A ptd_notice_fn that prints each notice. */
void print_notice(void *ctx, enum ptd_notice_level level, const char *text);

/* The exit status for a library result. */
int exit_status_for(int result);

#endif
