// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/call_stack.h"

#include "event/locate.h"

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

enum thunk_kind {
	THUNK_NONE,
	THUNK_INDIRECT, /* stands for an indirect call or jump */
	THUNK_RETURN,
};

#define STARTS_WITH(text, prefix) (!strncmp(text, prefix, sizeof(prefix) - 1))

/* By the names that the kernel, GCC and Clang give them. */
static enum thunk_kind thunk_at(const struct ptd_event *event, u64 address)
{
	const struct symbol *symbol = event_locate(event, address, SPACE_EITHER).symbol;
	const char *name = symbol ? symbol->name : "";

	if (name[0] != '_' || name[1] != '_')
		return THUNK_NONE;
	if (STARTS_WITH(name, "__x86_indirect_") || STARTS_WITH(name, "__llvm_retpoline_") ||
	    STARTS_WITH(name, "__indirect_thunk_start"))
		return THUNK_INDIRECT;
	return STARTS_WITH(name, "__x86_return_thunk") ? THUNK_RETURN : THUNK_NONE;
}

/* An interrupt in a thunk puts the stack deeper, and its handler can use thunks of its own. */
static struct open_thunk *current_thunk(struct call_stack *stack)
{
	while (stack->thunk_count && stack->thunks[stack->thunk_count - 1].depth > stack->depth)
		stack->thunk_count--;
	if (!stack->thunk_count || stack->thunks[stack->thunk_count - 1].depth < stack->depth)
		return NULL;
	return &stack->thunks[stack->thunk_count - 1];
}

bool call_stack_pass_thunks(struct call_stack *stack, const struct ptd_event *event,
			    struct branch_event *branch)
{
	const u32 kind = branch->flags & ~(u32)(BRANCH_TAKEN | BRANCH_STATES | BRANCH_TRACE_END);
	const struct open_thunk *thunk = current_thunk(stack);

	if ((kind && kind != BRANCH_CALL && kind != BRANCH_RETURN) ||
	    (kind == BRANCH_RETURN && !thunk))
		return true;

	const enum thunk_kind target =
		branch->flags & BRANCH_TRACE_END ? THUNK_NONE : thunk_at(event, branch->to);
	const bool from_thunk = (thunk || target) && thunk_at(event, branch->from) != THUNK_NONE;

	if (thunk && from_thunk && target)
		return false;
	stack->thunk_count -= thunk != NULL;
	if (thunk && from_thunk) {
		branch->from = thunk->from;
		branch->return_to = thunk->return_to;
		branch->flags = (branch->flags & ~kind) | (thunk->is_call ? BRANCH_CALL : 0);
		return true;
	}
	if (target == THUNK_RETURN)
		return kind != BRANCH_CALL;
	if (!target || stack->thunk_count == ARRAY_SIZE(stack->thunks))
		return true;
	stack->thunks[stack->thunk_count++] =
		(struct open_thunk){ branch->from, branch->return_to, (u32)stack->depth,
				     kind == BRANCH_CALL && !from_thunk };
	return false;
}

size_t call_stack_user_depth(const struct call_stack *stack)
{
	size_t depth = stack->depth;

	while (depth && ((const struct open_call *)call_at(stack, depth - 1))->in_kernel)
		depth--;
	return depth;
}

static bool is_in_user_code(const struct branch_event *branch)
{
	if (branch->to)
		return !(branch->to >> 63);
	return branch->flags & (BRANCH_SYSCALL | BRANCH_INTERRUPT);
}

size_t call_stack_ended_by(struct call_stacks *stacks, const struct call_stack *stack,
			   const struct branch_event *branch)
{
	const struct open_call *top = call_stack_top(stack);

	if (!top)
		return 0;
	/* A signal, an exec or a restarted system call leads elsewhere than the entry came from. */
	if (top->in_kernel && is_in_user_code(branch))
		return call_stack_user_depth(stack) + 1;
	if (branch->flags & BRANCH_TRACE_BEGIN)
		return top->left_the_trace && top->key == branch->to ? stack->depth : 0;

	const size_t found = call_stack_search(stacks, stack, call_returns_to, &branch->to);

	/* So does an exception that the kernel fixes up, or whose instruction it emulates. */
	return !found && top->is_interrupt && branch->flags & BRANCH_INTERRUPT ? stack->depth
									       : found;
}

/* Of the kernel's calls, only the entry from user code has an end that will be seen. */
size_t call_stack_depth_after(const struct call_stack *stack, const struct ptd_event *error)
{
	const size_t depth = call_stack_user_depth(stack);

	if (!error->context->kernel && !error->context->user)
		return stack->depth;
	return depth + (depth < stack->depth &&
			!(((const struct open_call *)call_at(stack, depth))->key >> 63));
}
