// SPDX-License-Identifier: GPL-2.0-only
#include "calls/traced.h"

#include "event/locate.h"

struct landing {
	const struct ptd_event *event;
	const struct symbol *symbol;
};

static struct location locate(const struct ptd_event *event, u64 address)
{
	return event_locate(event, address, SPACE_EITHER);
}

static int follow_call(struct stacks *stacks, struct call_stack *stack,
		       const struct ptd_event *event)
{
	const struct branch_event *branch = &event->branch;
	bool leaves_the_trace = branch->flags & BRANCH_TRACE_END;

	/* Code calls its next instruction to learn its own address, and never returns from that. */
	if (!branch->to || branch->to == branch->return_to ||
	    (leaves_the_trace && branch->flags & (BRANCH_ASYNC | BRANCH_SYSCALL)))
		return 0;

	struct location target = locate(event, branch->to);
	int result =
		stack_push(stacks, stack, event,
			   function_at(&stacks->functions, target, branch->to), branch->return_to);

	if (result)
		return result;

	struct open_call *open = vec_last(&stack->calls);

	open->in_kernel = branch->to >> 63;
	open->traced.running = target.symbol;
	open->traced.left_the_trace = leaves_the_trace;
	return 0;
}

static int return_from(struct stacks *stacks, struct call_stack *stack, struct open_call *open)
{
	open->call.returned = true;
	return stack_unwind(stacks, stack, open->call.depth);
}

static bool returns_to(const struct open_call *open, const void *address)
{
	return open->key == *(const u64 *)address;
}

static int follow_return(struct stacks *stacks, struct call_stack *stack,
			 const struct ptd_event *event)
{
	struct open_call *top = stack_top(stack);
	struct open_call *open = stack_search(stacks, stack, returns_to, &event->branch.to);

	if (likely(open))
		return return_from(stacks, stack, open);

	/* A retpoline or a return probe has changed the return address. */
	if (top && top->traced.running &&
	    top->traced.running == locate(event, event->branch.from).symbol)
		return return_from(stacks, stack, top);
	stacks->stray_exits += stacks_in_view(stacks, event);
	return 0;
}

static bool was_called_from(const struct open_call *open, const void *ctx)
{
	const struct landing *landing = ctx;

	return locate(landing->event, open->key - 1).symbol == landing->symbol;
}

/* The thread is back in `symbol` without a return, so what it had called from there is over. */
static int land_in(struct stacks *stacks, struct call_stack *stack, const struct ptd_event *event,
		   const struct symbol *symbol)
{
	const struct landing landing = { event, symbol };
	const struct open_call *outermost = stack_search(stacks, stack, was_called_from, &landing);

	return outermost ? stack_unwind(stacks, stack, outermost->call.depth) : 0;
}

/* A jump to a function's start is a tail call. One into a caller is a longjmp or an exception. */
static int follow_jump(struct stacks *stacks, struct call_stack *stack,
		       const struct ptd_event *event)
{
	struct open_call *top = stack_top(stack);
	struct location to = locate(event, event->branch.to);

	if (!top || !to.symbol || to.symbol == top->traced.running)
		return 0;

	struct location from = locate(event, event->branch.from);

	if (from.symbol == to.symbol || (from.mapping && from.mapping->is_probe_stub))
		return 0;
	if (to.offset)
		return land_in(stacks, stack, event, to.symbol);
	if (!strstr(to.symbol->name, ".cold"))
		top->traced.running = to.symbol;
	return 0;
}

/* Calls can end unseen: in code that an address filter hides, or while tracing is paused. */
static int follow_resumption(struct stacks *stacks, struct call_stack *stack,
			     const struct ptd_event *event)
{
	struct open_call *top = stack_top(stack);

	if (!top)
		return 0;
	if (top->traced.left_the_trace && top->key == event->branch.to)
		return return_from(stacks, stack, top);

	struct location to = locate(event, event->branch.to);

	if (!to.offset || to.symbol == top->traced.running ||
	    to.symbol == locate(event, top->traced.stopped_at).symbol)
		return 0;
	return land_in(stacks, stack, event, to.symbol);
}

int follow_branch(struct stacks *stacks, const struct ptd_event *event)
{
	u32 flags = event->branch.flags;
	struct call_stack *stack;
	int result = stacks_find(stacks, event, &stack);

	if (result)
		return result;
	stack_advance(stack, event);
	if (flags & BRANCH_TRACE_END && stack->calls.count)
		vec_last(&stack->calls)->traced.stopped_at = event->branch.from;
	if (flags & BRANCH_TRACE_BEGIN)
		return follow_resumption(stacks, stack, event);
	if (flags & BRANCH_CALL)
		return follow_call(stacks, stack, event);
	if (flags & BRANCH_RETURN)
		return follow_return(stacks, stack, event);
	return flags & (BRANCH_ASYNC | BRANCH_TRACE_END) ? 0 : follow_jump(stacks, stack, event);
}
