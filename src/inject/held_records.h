/* SPDX-License-Identifier: GPL-2.0-only */
/* Records that a cut leaves out, unless one that it keeps turns out to depend on them. */
#ifndef PTD_INJECT_HELD_RECORDS_H
#define PTD_INJECT_HELD_RECORDS_H

#include "base/error.h"
#include "base/idmap.h"
#include "session/tool.h"

/* A zeroed set is empty. */
struct held_records {
	struct idmap groups; /* each a list of struct held_record */
};

/* Holds a copy of `record` in a group, in place of the last one with this `role` there. */
int held_records_put(struct held_records *records, u64 group, u64 role,
		     const struct ptd_record *record, struct error *err);

/* Passes on the records of a group, and forgets them. */
int held_records_release(struct held_records *records, u64 group, const struct bound_tool *next);

static inline bool held_records_is_empty(const struct held_records *records)
{
	return !records->groups.count;
}

void held_records_free(struct held_records *records);

#endif
