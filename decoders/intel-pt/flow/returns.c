// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/returns.h"

static u64 return_address(const struct return_stack *stack, u32 from_top)
{
	return stack->callers[(stack->depth - from_top) % RETURN_STACK_SIZE].return_to;
}

void returns_lose(struct return_stack *stack, u64 ip)
{
	if (!(ip >> 63))
		stack->user_count = 0;
	else if (!stack->user_count)
		for (u32 i = stack->height; i; i--)
			if (!(return_address(stack, i) >> 63))
				stack->user[stack->user_count++] = return_address(stack, i);
	stack->height = 0;
}

bool returns_regain(struct return_stack *stack, u64 ip, struct code_block *unknown)
{
	if (!stack->user_count || ip >> 63)
		return false;
	stack->height = 0;
	for (u32 i = 0; i < stack->user_count; i++)
		returns_push(stack, stack->user[i], unknown);
	stack->user_count = 0;
	return true;
}

static void pop_if_at(struct return_stack *stack, u64 ip)
{
	if (stack->height && return_address(stack, 1) == ip)
		returns_pop(stack);
}

/* A return that leaves a filter is mostly from a call that was outside it, and so was not seen. */
void returns_end(struct return_stack *stack, struct code_block *block, u64 ip, u64 to)
{
	if (block->pushes)
		returns_push(stack, block_successor(block, ip, false), block);
	else if (block->exit == EXIT_RETURN)
		pop_if_at(stack, to);
	stack->left_by_branch = true;
}

/* Code outside a filter returns into it unseen. */
void returns_begin(struct return_stack *stack, u64 ip)
{
	if (stack->left_by_branch)
		pop_if_at(stack, ip);
	stack->left_by_branch = false;
}
