/* SPDX-License-Identifier: GPL-2.0-only */
/* A tool that unwinds each sample's stack dump, and passes it on with a call chain instead. */
#ifndef PTD_INJECT_CONVERT_CALLCHAIN_H
#define PTD_INJECT_CONVERT_CALLCHAIN_H

#include "inject/cut.h"
#include "stacks/walk.h"

/* A zeroed one may be closed. */
struct callchain_converter {
	struct bound_tool tool;
	const struct bound_tool *next;
	struct event_setup *setup;
	struct event_scratch *scratch;
	struct stack_walker walker;
	struct idmap attrs; /* as the copy has them, by index */
	struct arena arena;
	struct buf record;
};

/* It comes after a cut that `follows_machine`. Close it whatever this returns. */
int callchain_converter_open(struct callchain_converter *converter, struct event_setup *setup,
			     const struct bound_tool *next);
void callchain_converter_close(struct callchain_converter *converter);

/* After the last record. Leaves how the stacks ended in the setup. */
int callchain_converter_finish(struct callchain_converter *converter);

/* Makes an event describe its converted samples. */
void convert_callchain_attr(struct wire_attr *attr);

#endif
