/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Rows of text that keep the order in which their places were reserved, though they are written
 * later: a call's row comes before those of its callees. A zeroed backlog is empty.
 */
#ifndef PTD_CALLS_BACKLOG_H
#define PTD_CALLS_BACKLOG_H

#include "base/buf.h"
#include "base/spill_buf.h"

struct backlog {
	struct spill_buf places;
	struct spill_buf text;
	u64 next; /* the first place that has not been taken */
};

int backlog_reserve(struct backlog *backlog, u64 *ticket, struct error *err);

/* Once for each ticket. The row may be empty. */
int backlog_fill(struct backlog *backlog, u64 ticket, const struct buf *row, struct error *err);

/* Reserves the next place and fills it. */
int backlog_add(struct backlog *backlog, const struct buf *row, struct error *err);

/* Moves some of the rows that are due to `out`; none only if none is due. */
int backlog_take(struct backlog *backlog, struct buf *out, struct error *err);

void backlog_free(struct backlog *backlog);

#endif
