/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells of damage in a recording. Repeats of one kind are counted rather than told. */
#ifndef PTD_DATA_DAMAGE_H
#define PTD_DATA_DAMAGE_H

#include "base/error.h"

#define DAMAGE_KINDS_MAX 32

struct damage_log {
	struct notifier notifier;
	u64 count;
	size_t kind_count;
	struct damage_kind {
		const char *format; /* identifies the kind */
		u64 count;
		char latest[MESSAGE_MAX];
	} kinds[DAMAGE_KINDS_MAX];
};

/* `format` says what was wrong at `offset` of `file`, and what was skipped. */
PRINTF(4)
void damage_report(struct damage_log *log, const char *file, u64 offset, const char *format, ...);

/* Tells of the repeats so far. */
void damage_summarize(struct damage_log *log);

#endif
