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

static int follow_call(struct call_tracker *tracker, struct thread_calls *thread,
		       const struct ptd_event *event)
{
	const struct branch_event *branch = &event->branch;

	if (!branch->to || !branch_opens_call(branch) ||
	    (branch->flags & BRANCH_TRACE_END && branch->flags & (BRANCH_ASYNC | BRANCH_SYSCALL)))
		return 0;

	struct location target = locate(event, branch->to);
	int result = tracker_push(tracker, thread, event,
				  function_at(&tracker->functions, target, branch->to),
				  branch->return_to);

	if (result)
		return result;

	struct tracked_call *open = innermost_call(thread);

	open->open = call_opened_by(branch);
	open->traced.running = target.symbol;
	return 0;
}

/* `ended` is as from call_stack_ended_by(). A way back to user code returns only from an entry. */
static int end_calls(struct call_tracker *tracker, struct thread_calls *thread, size_t ended,
		     u64 to)
{
	struct tracked_call *outermost = call_at(&thread->stack, ended - 1);
	const struct open_call *open = &outermost->open;

	outermost->call.returned =
		open->key == to || !open->in_kernel || open->is_interrupt || open->is_syscall;
	return tracker_unwind(tracker, thread, ended - 1);
}

static int follow_return(struct call_tracker *tracker, struct thread_calls *thread,
			 const struct ptd_event *event)
{
	struct tracked_call *top = innermost_call(thread);
	const size_t ended = call_stack_ended_by(&tracker->threads, &thread->stack, &event->branch);

	if (likely(ended))
		return end_calls(tracker, thread, ended, event->branch.to);

	/* A return probe has changed the return address. */
	if (top && top->traced.running &&
	    top->traced.running == locate(event, event->branch.from).symbol)
		return end_calls(tracker, thread, thread->stack.depth, top->open.key);
	tracker->stray_exits += tracker_in_view(tracker, event);
	return 0;
}

static bool was_called_from(const void *call, const void *ctx)
{
	const struct open_call *open = call;
	const struct landing *landing = ctx;

	return locate(landing->event, open->key - 1).symbol == landing->symbol;
}

/* The thread is back in `symbol` without a return, so what it had called from there is over. */
static int land_in(struct call_tracker *tracker, struct thread_calls *thread,
		   const struct ptd_event *event, const struct symbol *symbol)
{
	const struct landing landing = { event, symbol };
	const struct tracked_call *outermost =
		tracker_search(tracker, thread, was_called_from, &landing);

	return outermost ? tracker_unwind(tracker, thread, outermost->call.depth) : 0;
}

/* A jump to a function's start is a tail call. One into a caller is a longjmp or an exception. */
static int follow_jump(struct call_tracker *tracker, struct thread_calls *thread,
		       const struct ptd_event *event)
{
	struct tracked_call *top = innermost_call(thread);
	struct location to = locate(event, event->branch.to);

	if (!top || !to.symbol || to.symbol == top->traced.running)
		return 0;

	struct location from = locate(event, event->branch.from);

	if (from.symbol == to.symbol || (from.mapping && from.mapping->is_probe_stub))
		return 0;
	if (to.offset)
		return land_in(tracker, thread, event, to.symbol);
	if (!strstr(to.symbol->name, ".cold"))
		top->traced.running = to.symbol;
	return 0;
}

/* Calls can end unseen: in code that an address filter hides, or while tracing is paused. */
static int follow_resumption(struct call_tracker *tracker, struct thread_calls *thread,
			     const struct ptd_event *event)
{
	const struct tracked_call *top = innermost_call(thread);
	const size_t ended = call_stack_ended_by(&tracker->threads, &thread->stack, &event->branch);

	if (!top || ended)
		return ended ? end_calls(tracker, thread, ended, event->branch.to) : 0;

	struct location to = locate(event, event->branch.to);

	if (!to.offset || to.symbol == top->traced.running ||
	    to.symbol == locate(event, top->traced.stopped_at).symbol)
		return 0;
	return land_in(tracker, thread, event, to.symbol);
}

int follow_missing_code(struct call_tracker *tracker, const struct ptd_event *event)
{
	struct thread_calls *thread;
	int result = tracker_thread(tracker, event, &thread);

	return result ? result
		      : tracker_unwind(tracker, thread,
				       call_stack_depth_after(&thread->stack, event));
}

int follow_branch(struct call_tracker *tracker, const struct ptd_event *given)
{
	struct ptd_event plain = *given, *event = &plain;
	struct thread_calls *thread;
	int result = tracker_thread(tracker, event, &thread);

	if (result)
		return result;
	thread_calls_advance(thread, event);

	const size_t depth = call_stack_depth_at(&thread->stack, &given->branch);

	if (unlikely(depth < thread->stack.depth))
		result = tracker_unwind(tracker, thread, depth);
	if (result || !call_stack_pass_thunks(&thread->stack, given, &plain.branch))
		return result;

	const u32 flags = event->branch.flags;

	if (flags & BRANCH_TRACE_END && thread->stack.depth)
		innermost_call(thread)->traced.stopped_at = event->branch.from;
	if (flags & BRANCH_TRACE_BEGIN)
		return follow_resumption(tracker, thread, event);
	if (flags & BRANCH_CALL)
		return follow_call(tracker, thread, event);
	if (flags & BRANCH_RETURN)
		return follow_return(tracker, thread, event);
	return flags & (BRANCH_ASYNC | BRANCH_TRACE_END) ? 0 : follow_jump(tracker, thread, event);
}
