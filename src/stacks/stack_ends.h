/* SPDX-License-Identifier: GPL-2.0-only */
/* Why unwinding stopped, and how often it did so in a run. */
#ifndef PTD_STACKS_STACK_ENDS_H
#define PTD_STACKS_STACK_ENDS_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/idmap.h"
#include "symbols/binaries.h"

enum __attribute__((packed)) stack_end {
	STACK_WHOLE,	       /* or it was not unwound, or was cut by --max-stack */
	STACK_END_DUMP,	       /* the stack dump ran out */
	STACK_END_NO_BINARY,   /* the last frame's binary is missing */
	STACK_END_NO_CFI,      /* nothing says how to find the last frame's caller */
	STACK_END_NO_UNWINDER, /* for these registers; users see it as STACK_END_NO_CFI */
	STACK_END_KINDS,
};

/* The value of `callchain_end`; NULL for STACK_WHOLE. */
static inline const char *stack_end_name(enum stack_end end)
{
	static const char *const names[STACK_END_KINDS] = { NULL, "dump", "no-binary", "no-cfi",
							    "no-cfi" };

	return names[end];
}

/* A zeroed one is empty. */
struct stack_ends {
	u64 counts[STACK_END_KINDS];
	u64 in_jit;		/* as STACK_END_NO_CFI, but in generated code; not in `counts` */
	u64 full_dumps;		/* of STACK_END_DUMP: those that a larger dump would have helped */
	u64 dump_size;		/* the largest that was asked for, among those */
	struct idmap by_binary; /* where the other stacks ended */
	struct arena arena;
};

void stack_ends_free(struct stack_ends *ends);

/* Appends a summary of one line or more, each with a newline; nothing if all stacks are whole. */
void stack_ends_describe(const struct stack_ends *ends, struct buf *out);

/* For the walk. `binary` is that of the last frame, or NULL. These are false without memory. */
bool stack_ends_count(struct stack_ends *ends, enum stack_end end, const struct binary *binary);
bool stack_ends_merge(struct stack_ends *total, const struct stack_ends *part);

#endif
