// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/thread_stack.h"

struct thread_stack {
	struct call_stack calls;
	u64 branch_count;
	struct last_branch {
		u64 from;
		u64 to;
		u32 flags;
	} branches[]; /* a ring */
};

/* False if memory ran out. */
static bool follow_calls(struct thread_stacks *stacks, struct call_stack *stack,
			 const struct branch_event *branch)
{
	struct open_call *top = call_stack_top(stack);

	if (branch_opens_call(branch)) {
		/* The outer half of so deep a stack is forgotten. */
		if (stack->depth == CALL_DEPTH_MAX) {
			stack->depth /= 2;
			memcpy(stack->calls, call_at(stack, stack->depth),
			       stack->depth * sizeof(*top));
		}
		top = call_stack_push(stack);
		if (top)
			*top = (struct open_call){ branch->return_to,
						   .left_the_trace =
							   branch->flags & BRANCH_TRACE_END };
		return top;
	}
	if (branch->flags & BRANCH_RETURN) {
		size_t found =
			call_stack_search(&stacks->calls, stack, call_returns_to, &branch->to);

		stack->depth = found ? found - 1 : stack->depth;
	} else if (branch->flags & BRANCH_TRACE_BEGIN && top && top->left_the_trace) {
		stack->depth--;
	}
	return true;
}

static int take_branch(struct thread_stacks *stacks, struct thread_stack *thread,
		       const struct ptd_event *given, struct buf *out)
{
	unsigned int kept = stacks->itrace->last_branches;
	struct ptd_event event = *given;
	struct branch_event *branch = &event.branch;

	if (!follow_calls(stacks, &thread->calls, branch))
		return PTD_E_NOMEM;
	branch->depth = (u32)thread->calls.depth + !!(branch->flags & BRANCH_RETURN);
	if (kept)
		thread->branches[thread->branch_count++ % kept] =
			(struct last_branch){ branch->from, branch->to, branch->flags };
	return branch->type->wanted && branch->flags & itrace_branch_flags(stacks->itrace) &&
			       event_passes(stacks->filter, given)
		       ? stacks->event(stacks->sink_state, &event, out)
		       : 0;
}

static struct words call_chain(struct thread_stacks *stacks, const struct call_stack *stack, u64 ip)
{
	size_t size = 0, depth = stack->depth;
	u64 context = 0;

	for (unsigned int i = 0; i < stacks->itrace->frames; i++) {
		u64 own = ip >> 63 ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (own != context)
			stacks->chain[size++] = context = own;
		stacks->chain[size++] = ip;
		if (!depth)
			break;
		ip = ((const struct open_call *)call_at(stack, --depth))->key;
	}
	return (struct words){ (const u8 *)stacks->chain, size };
}

static struct words branch_stack(struct thread_stacks *stacks, const struct thread_stack *thread)
{
	u64 kept = stacks->itrace->last_branches, count = MIN(kept, thread->branch_count);

	for (u64 i = 0; i < count; i++) {
		const struct last_branch *last =
			&thread->branches[(thread->branch_count - 1 - i) % kept];
		const struct branch branch = { last->from, last->to,
					       .in_transaction = last->flags & BRANCH_IN_TX,
					       .aborted = last->flags & BRANCH_TX_ABORT };

		branch_encode(stacks->branches[i], &branch, false);
	}
	return (struct words){ stacks->branches[0], count };
}

static int take_sample(struct thread_stacks *stacks, const struct thread_stack *thread,
		       const struct ptd_event *given, struct buf *out)
{
	struct ptd_event event = *given;
	struct sample values = *given->sample.values;

	values.callchain = call_chain(stacks, &thread->calls, values.ip);
	values.branches = branch_stack(stacks, thread);
	event.sample.values = &values;
	event.sample.parts |= (stacks->itrace->frames ? PERF_SAMPLE_CALLCHAIN : 0) |
			      (stacks->itrace->last_branches ? PERF_SAMPLE_BRANCH_STACK : 0);
	return stacks->event(stacks->sink_state, &event, out);
}

static int take_event(void *ctx, const struct ptd_event *given, struct buf *out)
{
	struct thread_stacks *stacks = ctx;

	if (given->kind != PTD_EVENT_BRANCH && given->kind != PTD_EVENT_INSTRUCTION)
		return stacks->event(stacks->sink_state, given, out);

	struct thread_stack *thread = call_stack_of(&stacks->calls, given);

	if (!thread)
		return PTD_E_NOMEM;
	return given->kind == PTD_EVENT_BRANCH ? take_branch(stacks, thread, given, out)
					       : take_sample(stacks, thread, given, out);
}

void thread_stacks_attach(struct thread_stacks *stacks, struct emitter *emitter)
{
	stacks->calls.stack_size = sizeof(struct thread_stack) +
				   stacks->itrace->last_branches * sizeof(struct last_branch);
	stacks->calls.call_size = sizeof(struct open_call);
	stacks->event = emitter->sink.event;
	stacks->sink_state = emitter->state;
	emitter->sink = (struct event_sink){ .event = take_event };
	emitter->state = stacks;
}

void thread_stacks_free(struct thread_stacks *stacks)
{
	call_stacks_free(&stacks->calls);
}
