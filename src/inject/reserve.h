/* SPDX-License-Identifier: GPL-2.0-only */
/* Records that a cut leaves out, unless one that it keeps turns out to depend on them. */
#ifndef PTD_INJECT_RESERVE_H
#define PTD_INJECT_RESERVE_H

#include "inject/copier.h"

/* A zeroed reserve is empty. */
struct reserve {
	struct idmap groups; /* each a list of struct reserved */
};

/* Holds a copy of `record` in a group, in place of the last one with this `role` there. */
int reserve_hold(struct reserve *reserve, u64 group, u64 role, const struct ptd_record *record,
		 struct error *err);

/* Copies the records of a group, and forgets them. */
int reserve_release(struct reserve *reserve, u64 group, struct copier *copier);

static inline bool reserve_is_empty(const struct reserve *reserve)
{
	return !reserve->groups.count;
}

void reserve_free(struct reserve *reserve);

#endif
