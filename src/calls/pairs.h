/* SPDX-License-Identifier: GPL-2.0-only */
/* Calls from the events that --pair names, nested in their thread or matched by --key. */
#ifndef PTD_CALLS_PAIRS_H
#define PTD_CALLS_PAIRS_H

#include "calls/tracker.h"

#define PAIRS_MAX 64
#define KEY_PARTS_MAX 8
#define KEYED_CALLS_MAX 1000000

struct pair_spec {
	const char *const *pairs; /* each is "ENTRY,EXIT" */
	size_t count;
	const char *key; /* NULL, or names with commas between them; each may be ENTRY'S=EXIT'S */
};

enum pair_end {
	PAIR_ENTRY,
	PAIR_EXIT,
	PAIR_ENDS
};

/* A zeroed one has no pairs. */
struct pairs {
	const char *events[PAIRS_MAX][PAIR_ENDS];
	size_t count;
	struct value_ref key[KEY_PARTS_MAX][PAIR_ENDS];
	size_t key_parts;

	struct idmap roles; /* struct pair_role, by the address of an event's name */
	VEC(const struct pair_role *) entries;

	/* With a key: the open calls in the order of entry, and the oldest with each hash. */
	struct keyed_call *oldest, *newest;
	struct idmap by_key;
	size_t open_count;
	u64 opened;
	struct buf key_bytes;
	u64 keyless; /* entries and exits that lacked the key */

	struct idmap held; /* struct held_call, by CPU */
	struct arena arena;
};

/* Fails with PTD_E_ARGUMENT if the recording has no such event or value. Free it either way. */
int pairs_open(struct pairs *pairs, const struct pair_spec *spec, const struct value_scope *scope,
	       struct error *err);
void pairs_free(struct pairs *pairs);

/* Returns NO_BOUNDARY if the event is in no pair. */
int pairs_follow(struct pairs *pairs, struct call_tracker *tracker, const struct ptd_event *event);

/* A bit for each pair that has an event of this name at that end. */
u64 pairs_with_end(const struct pairs *pairs, enum pair_end end, const char *name);

/* Whether an event of this name, or of any if that is NULL, is in a pair. */
bool pairs_include(const struct pairs *pairs, const char *name);

/* Leaves the calls that wait for their key, as never having returned. */
int pairs_abandon_keyed(struct pairs *pairs, struct call_tracker *tracker);

/* Leaves the call that last ended on the CPU of a loss; with no return, if it spans the loss. */
int pairs_take_back(struct pairs *pairs, struct call_tracker *tracker,
		    const struct ptd_event *loss);

/* Leaves the calls that had ended by `time`. */
int pairs_release(struct pairs *pairs, struct call_tracker *tracker, u64 time);

#endif
