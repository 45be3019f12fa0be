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
	bool leaves_the_trace = branch->flags & BRANCH_TRACE_END;

	/* Code calls its next instruction to learn its own address, and never returns from that. */
	if (!branch->to || branch->to == branch->return_to ||
	    (leaves_the_trace && branch->flags & (BRANCH_ASYNC | BRANCH_SYSCALL)))
		return 0;

	struct location target = locate(event, branch->to);
	int result = tracker_push(tracker, thread, event,
				  function_at(&tracker->functions, target, branch->to),
				  branch->return_to);

	if (result)
		return result;

	struct tracked_call *open = innermost_call(thread);

	open->open.in_kernel = branch->to >> 63;
	open->traced.running = target.symbol;
	open->open.left_the_trace = leaves_the_trace;
	return 0;
}

static int return_from(struct call_tracker *tracker, struct thread_calls *thread,
		       struct tracked_call *open)
{
	open->call.returned = true;
	return tracker_unwind(tracker, thread, open->call.depth);
}

static int follow_return(struct call_tracker *tracker, struct thread_calls *thread,
			 const struct ptd_event *event)
{
	struct tracked_call *top = innermost_call(thread);
	struct tracked_call *open =
		tracker_search(tracker, thread, call_returns_to, &event->branch.to);

	if (likely(open))
		return return_from(tracker, thread, open);

	/* A retpoline or a return probe has changed the return address. */
	if (top && top->traced.running &&
	    top->traced.running == locate(event, event->branch.from).symbol)
		return return_from(tracker, thread, top);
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
	struct tracked_call *top = innermost_call(thread);

	if (!top)
		return 0;
	if (top->open.left_the_trace && top->open.key == event->branch.to)
		return return_from(tracker, thread, top);

	struct location to = locate(event, event->branch.to);

	if (!to.offset || to.symbol == top->traced.running ||
	    to.symbol == locate(event, top->traced.stopped_at).symbol)
		return 0;
	return land_in(tracker, thread, event, to.symbol);
}

int follow_branch(struct call_tracker *tracker, const struct ptd_event *event)
{
	u32 flags = event->branch.flags;
	struct thread_calls *thread;
	int result = tracker_thread(tracker, event, &thread);

	if (result)
		return result;
	thread_calls_advance(thread, event);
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
