// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/call_stack.h"

/* Searches that find nothing must not make a deep stack quadratic, so they share a budget. */
#define SEARCH_STEPS_EACH 256
#define SEARCH_STEPS_SPARE (256 * (u64)CALL_DEPTH_MAX)

void *call_stack_of(struct call_stacks *stacks, const struct ptd_event *event)
{
	/* Each CPU has its own idle thread, and all are number 0. */
	u64 key = event->tid > 0 ? (u64)event->tid : BIT(32) | (u32)event->cpu;
	struct call_stack *stack = idmap_get(&stacks->by_thread, key);

	if (likely(stack))
		return stack;
	stack = arena_alloc(&stacks->arena, stacks->stack_size);
	if (!stack || !vec_push(&stacks->all, stack) || !idmap_put(&stacks->by_thread, key, stack))
		return NULL;
	stack->call_size = stacks->call_size;
	return stack;
}

size_t call_stack_search(struct call_stacks *stacks, const struct call_stack *stack,
			 call_match_fn *matches, const void *ctx)
{
	u64 budget = ++stacks->searches * SEARCH_STEPS_EACH + SEARCH_STEPS_SPARE;

	for (size_t i = stack->depth; i && stacks->search_steps < budget;
	     i--, stacks->search_steps++)
		if (matches(call_at(stack, i - 1), ctx))
			return i;
	return 0;
}

bool call_returns_to(const void *call, const void *address)
{
	return ((const struct open_call *)call)->key == *(const u64 *)address;
}

void call_stack_free(struct call_stack *stack)
{
	free(stack->calls);
	*stack = (struct call_stack){ .call_size = stack->call_size };
}

void call_stacks_free(struct call_stacks *stacks)
{
	vec_for_each(stack, &stacks->all)
		call_stack_free(*stack);
	vec_free(&stacks->all);
	idmap_free(&stacks->by_thread);
	arena_free(&stacks->arena);
}
