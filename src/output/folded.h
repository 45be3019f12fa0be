/* SPDX-License-Identifier: GPL-2.0-only */
/* Folded stacks, for flame graphs: "thread;outer;inner weight", a line for each distinct stack. */
#ifndef PTD_OUTPUT_FOLDED_H
#define PTD_OUTPUT_FOLDED_H

#include "calls/call.h"

/* A tree of stacks. Zero it and set the first two members. */
struct folded {
	struct functions *functions;
	size_t max_frames; /* the innermost of a call chain */

	VEC(struct fold *) folds; /* a fold's number is its index plus one */
	struct idmap by_path;
	VEC(const struct function *) path;
	struct arena arena;
};

/* These return false if memory ran out. A sample weighs one. */
bool folded_add_sample(struct folded *folded, const struct ptd_event *event);

/* A call weighs its self time in nanoseconds, or one if there are no times. */
bool folded_enter(struct folded *folded, struct call *call, const struct call *caller);
void folded_leave(struct folded *folded, const struct call *call);

/* Appends the line of `folds.items[index]`, if it has any weight. */
void folded_line(struct folded *folded, size_t index, struct buf *out);

void folded_free(struct folded *folded);

#endif
