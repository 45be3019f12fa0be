/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The processes and threads of a timeline. Viewers tell them apart by number alone, so one whose id
 * an earlier one had gets a number of its own, and its real id in its name.
 */
#ifndef PTD_OUTPUT_TRACE_TRACKS_H
#define PTD_OUTPUT_TRACE_TRACKS_H

#include "base/string_table.h"
#include "session/machine.h"

/* A function that a thread's samples have had on their stacks since some time. */
struct sampled_slice {
	const struct interned *name;
	u64 start;
};

struct trace_track {
	struct trace_track *process; /* NULL if it is one */
	s32 id;			     /* as shown */
	s32 real_id;
	const char *name;

	/* For trace_json.c: the stack of the latest sample, and how far slices have been drawn. */
	VEC(struct sampled_slice) stack;
	u64 stack_ends;
	u64 drawn_until;
};

/* A zeroed set is empty. */
struct trace_tracks {
	struct string_table keys;
	VEC(struct trace_track *) all; /* by the number of their key */
	struct idmap by_task;
	struct idmap taken_ids;
	s32 made_up_ids;
	struct arena arena;
};

/* These return NULL if memory ran out. */
struct trace_track *track_of_thread(struct trace_tracks *tracks, const struct task *task, s32 pid,
				    s32 tid);
struct trace_track *track_of_cpu(struct trace_tracks *tracks, s32 cpu);

/* The events that name them, with commas between. */
void trace_tracks_describe(const struct trace_tracks *tracks, struct buf *out);
void trace_tracks_free(struct trace_tracks *tracks);

#endif
