/* SPDX-License-Identifier: GPL-2.0-only */
/* The calls that each thread is in. */
#ifndef PTD_CALLS_STACK_H
#define PTD_CALLS_STACK_H

#include "calls/call.h"
#include "event/filter.h"

struct open_call {
	struct call call;
	u64 key; /* what its exit will name: a function, a system call or a return address */
	bool in_kernel;
	union {
		struct {
			const struct boundary *entry;
			u64 entries, exits; /* a bit for each event that has reported them */
			u64 symbol_start;
			u64 stack_pointer; /* zero if it was not sampled */
			bool has_callees;
		} probed;
		struct {
			const struct symbol *running; /* changes with each tail call */
			u64 stopped_at;		      /* where the trace last ended in it */
			bool left_the_trace;
		} traced;
	};
};

struct call_stack {
	VEC(struct open_call) calls;
	u64 time;      /* at which the thread was last seen */
	u64 last_edge; /* the time that a call was last given for its start or end */
	s32 cpu;
	u64 losses_seen;
};

/* Zero it and set the first five members. */
struct stacks {
	const struct call_sink *sink;
	const struct filter *filter;
	u64 min_duration;
	bool breaks_ties; /* no two starts or ends in a thread then share a nanosecond */
	struct error *err;

	struct functions functions;
	VEC(u8) function_verdicts; /* of --event, by number */
	struct idmap by_thread;
	VEC(struct call_stack *) all;
	struct idmap last_loss; /* by CPU: the count of losses at the time */
	u64 losses;
	u64 clock; /* the latest time so far */
	u64 search_steps, searches;
	struct arena arena;

	u64 open_in_view;
	u64 calls, unreturned, stray_exits; /* of what passed the filters */
};

/* Whether an event passes the filters on time and place. */
bool stacks_in_view(const struct stacks *stacks, const struct ptd_event *event);

/* The stack of the event's thread, emptied if its exits may have been lost. */
int stacks_find(struct stacks *stacks, const struct ptd_event *event, struct call_stack **found);

/* Any thread that was on this CPU, or is next seen there, may have lost entries and exits. */
int stacks_note_loss(struct stacks *stacks, s32 cpu);

static inline struct open_call *stack_top(const struct call_stack *stack)
{
	return stack->calls.count ? vec_last(&stack->calls) : NULL;
}

/* Times from different CPUs can disagree a little, and a call must lie inside its caller. */
static inline void stack_advance(struct call_stack *stack, const struct ptd_event *event)
{
	stack->time = MAX(stack->time, event->time);
}

/* Whether --event names this function. */
bool stacks_want_function(struct stacks *stacks, const struct function *function);

/* Opens a call at the top. `function` may be NULL, if memory ran out. */
int stack_push(struct stacks *stacks, struct call_stack *stack, const struct ptd_event *event,
	       const struct function *function, u64 key);

/* Leaves calls until `depth` are left. Those not marked as returned never did. */
int stack_unwind(struct stacks *stacks, struct call_stack *stack, size_t depth);

/* The innermost call for which `matches` holds, or NULL. */
struct open_call *stack_search(struct stacks *stacks, struct call_stack *stack,
			       bool (*matches)(const struct open_call *open, const void *ctx),
			       const void *ctx);

/* Leaves every call of every thread. */
int stacks_finish(struct stacks *stacks);
void stacks_free(struct stacks *stacks);

#endif
