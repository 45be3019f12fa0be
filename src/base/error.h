/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a failing function leaves its message, and where lesser news goes. */
#ifndef PTD_BASE_ERROR_H
#define PTD_BASE_ERROR_H

#include <ptdump/error.h>

#include "base/util.h"

#define MESSAGE_MAX 512

struct error {
	char message[MESSAGE_MAX];
};

/* A zeroed notifier drops its notices. */
struct notifier {
	ptd_notice_fn *fn;
	void *ctx;
};

/* Messages are escaped for a terminal, so they may quote text from a recording. */
PRINTF(2) void error_set(struct error *err, const char *format, ...);
PRINTF(2) void error_set_errno(struct error *err, const char *format, ...);
PRINTF(3)
void notify(const struct notifier *notifier, enum ptd_notice_level level, const char *format, ...);

/* `return error_fail(err, PTD_E_FORMAT, "...")`. Macros, so that analyzers see the result. */
#define error_fail(err, code, ...) (error_set(err, __VA_ARGS__), (code))
#define error_errno(err, ...) (error_set_errno(err, __VA_ARGS__), PTD_E_IO)
#define error_nomem(err) error_fail(err, PTD_E_NOMEM, "out of memory")

#endif
