/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a recording's tracepoints mark the entries and exits of calls. */
#ifndef PTD_CALLS_BOUNDARY_H
#define PTD_CALLS_BOUNDARY_H

#include "pipeline/pipeline.h"

enum boundary_family {
	FAMILY_PROBE, /* kprobes, uprobes and fprobes */
	FAMILY_GRAPH,
	FAMILY_SYSCALL,
};

struct boundary {
	const struct event_type *type;
	enum boundary_family family;
	const struct tracepoint_field *key; /* a function's address, or a system call's number */
	struct span stem; /* its name without what says entry or exit; empty if it serves many */
	u64 bit;	  /* tells apart events that report the same call */
	bool is_exit;
	bool is_paired; /* the recording has an event for the other end */
	u64 hits;	/* counted only while reading ahead */
	bool wanted;	/* by --event */
};

/* A zeroed table is empty. */
struct boundaries {
	VEC(struct boundary) by_attr; /* `key` is NULL for other events */
	size_t paired;
	bool has_raw_syscalls;

	/* Functions with a return probe, and no entry probe at their very start: by address. */
	struct idmap lone_exits;
};

/* May read ahead in the recording, after copying a stream to $TMPDIR. */
int boundaries_find(struct boundaries *table, struct event_setup *setup,
		    const struct filter *filter);
void boundaries_free(struct boundaries *table);

/* NULL if the event is neither an entry nor an exit. */
static inline const struct boundary *boundary_of(const struct boundaries *table,
						 const struct event_attr *attr)
{
	return attr->index < table->by_attr.count && table->by_attr.items[attr->index].key
		       ? &table->by_attr.items[attr->index]
		       : NULL;
}

static inline bool boundaries_share_name(const struct boundary *a, const struct boundary *b)
{
	return a->stem.size == b->stem.size && !memcmp(a->stem.data, b->stem.data, a->stem.size);
}

/*
 * Whether a field only says which call this is, and is no argument or result. The events of --pair
 * have a NULL boundary.
 */
bool boundary_hides_field(const struct boundary *boundary, const char *name);

#endif
