/* SPDX-License-Identifier: GPL-2.0-only */
/* The CPU's stack of return addresses, which gives the targets of compressed returns. */
#ifndef PTD_INTEL_PT_FLOW_RETURNS_H
#define PTD_INTEL_PT_FLOW_RETURNS_H

#include "intel-pt/flow/blocks.h"

#define RETURN_STACK_SIZE 64

struct return_stack {
	u32 depth, height; /* it is a ring: calls in all, and those that are left of them */
	struct caller {
		u64 return_to;
		struct code_block *block;
	} callers[RETURN_STACK_SIZE];
	bool is_partial;     /* calls were missed, so a compressed return may have no target */
	bool left_by_branch; /* out of an address filter, when tracing last stopped */

	/* Those of user code, put aside while the way is lost in the kernel. Oldest first. */
	u32 user_count;
	u64 user[RETURN_STACK_SIZE];
};

static ALWAYS_INLINE void returns_push(struct return_stack *stack, u64 return_to,
				       struct code_block *block)
{
	stack->callers[stack->depth++ % RETURN_STACK_SIZE] = (struct caller){ return_to, block };
	stack->height += stack->height < RETURN_STACK_SIZE;
}

/* Every near return pops, whether it was compressed or not. NULL if the stack is empty. */
static ALWAYS_INLINE const struct caller *returns_pop(struct return_stack *stack)
{
	if (unlikely(!stack->height))
		return NULL;
	stack->height--;
	return &stack->callers[--stack->depth % RETURN_STACK_SIZE];
}

static inline void returns_clear(struct return_stack *stack)
{
	stack->height = stack->user_count = 0;
}

/* The way is lost at `ip`. The kernel's calls and returns balance, so it spoils only its own. */
void returns_lose(struct return_stack *stack, u64 ip);

/* The way is known at `ip`. Returns whether that brought user code's calls back. */
bool returns_regain(struct return_stack *stack, u64 ip, struct code_block *unknown);

/* The block at `ip` stops the trace with a branch to `to`; and the trace starts at `ip`. */
void returns_end(struct return_stack *stack, struct code_block *block, u64 ip, u64 to);
void returns_begin(struct return_stack *stack, u64 ip);

#endif
