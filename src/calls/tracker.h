/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens and closes the calls of each thread, times them, and passes them to a sink. */
#ifndef PTD_CALLS_TRACKER_H
#define PTD_CALLS_TRACKER_H

#include "calls/call.h"
#include "calls/loss.h"
#include "calls/syscalls.h"
#include "event/filter.h"
#include "stacks/call_stack.h"
#include "values/where.h"

/* For those who follow events to return: this one neither starts nor ends a call. */
#define NO_BOUNDARY 2

#define OPEN_CALLS_SIZE_MAX (1024 * MIB)

struct tracked_call {
	struct open_call open;
	struct call call;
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
		} traced;
	};
};

struct thread_calls {
	struct call_stack stack; /* of struct tracked_call */
	u64 time;		 /* at which the thread was last seen */
	u64 last_edge;		 /* the time that a call was last given for its start or end */
	u64 position;		 /* of its last exit from a probe or system call; see loss.h */
	u64 time_before;	 /* what `time` was until that exit */
	s32 cpu;
	u64 losses_seen;
	struct syscall_abi abi;
	bool in_probe_syscall;
};

struct call_tracker {
	const struct call_sink *sink;
	const struct filter *filter;
	u64 min_duration;
	size_t open_size_max;
	struct where *where; /* or NULL */
	bool wants_none;     /* --where is about values that no call has */
	bool breaks_ties;    /* no two starts or ends in a thread then share a nanosecond */
	bool ignores_fields; /* nothing reads them, so they are not copied from the events */
	struct error *err;

	struct call_stacks threads; /* of struct thread_calls */
	struct functions functions;
	struct syscall_names syscalls;
	VEC(u8) function_verdicts; /* of --event, by number */
	struct idmap last_loss;	   /* by CPU: the count of losses at the time */
	u64 losses;
	u64 clock; /* the latest time so far */
	struct arena arena;

	size_t open_size; /* of the open calls of all threads, with their fields and keys */
	u64 open_in_view;
	u64 calls, unreturned, stray_exits, inner_hits; /* of what passed the filters */
};

struct call_tracker tracker_new(const struct filter *filter, u64 min_duration, struct error *err);

/* Whether an event passes the filters on time and place. */
bool tracker_in_view(const struct call_tracker *tracker, const struct ptd_event *event);

/* The calls of the event's thread, which are closed if their exits may have been lost. */
int tracker_thread(struct call_tracker *tracker, const struct ptd_event *event,
		   struct thread_calls **found);

/* Any thread that was on this CPU, or is next seen there, may have lost entries and exits. */
int tracker_note_loss(struct call_tracker *tracker, s32 cpu);

/* Undoes the last exit of the thread that reports the loss, if it came after what was lost. */
int tracker_take_back(struct call_tracker *tracker, const struct ptd_event *loss);

static inline struct tracked_call *innermost_call(const struct thread_calls *thread)
{
	return call_stack_top(&thread->stack);
}

/* Times from different CPUs can disagree a little, and a call must lie inside its caller. */
static inline void thread_calls_advance(struct thread_calls *thread, const struct ptd_event *event)
{
	thread->time = MAX(thread->time, event->time);
}

/* Whether --event names this function. */
bool tracker_wants_function(struct call_tracker *tracker, const struct function *function);

/* Fails with PTD_E_LIMIT if no more calls may be opened. */
int tracker_check_room(struct call_tracker *tracker);

/* Counts memory that is freed when the call is left. */
static inline void tracker_charge(struct call_tracker *tracker, struct call *call, size_t size)
{
	call->size += size;
	tracker->open_size += size;
}

/* Fills in a call that starts at `event`, whether it is on a stack or not, for tracker_enter(). */
void tracker_start(struct call_tracker *tracker, struct call *call, const struct ptd_event *event,
		   const struct function *function);
int tracker_enter(struct call_tracker *tracker, struct call *call, const struct call *caller);

/* Passes on a call whose span is set, and frees its fields. */
int tracker_leave(struct call_tracker *tracker, struct call *call);

/* Adds the event's fields to a `group` of `call`, but for names that it has or `boundary` hides. */
int tracker_collect_fields(struct call_tracker *tracker, const struct ptd_event *event,
			   const struct boundary *boundary, struct call *call,
			   struct ptd_field *group);
void call_free_fields(struct call *call);
void call_forget_exit(struct call *call);

/* Opens a call at the top. `function` may be NULL, if memory ran out. */
int tracker_push(struct call_tracker *tracker, struct thread_calls *thread,
		 const struct ptd_event *event, const struct function *function, u64 key);

/* Takes the top call off the stack, and sets its span. It is still to be left. */
struct call *tracker_pop(struct call_tracker *tracker, struct thread_calls *thread);

/* Leaves calls until `depth` are left. Those not marked as returned never did. */
int tracker_unwind(struct call_tracker *tracker, struct thread_calls *thread, size_t depth);

/* The innermost call for which `matches` holds, or NULL. */
static inline struct tracked_call *tracker_search(struct call_tracker *tracker,
						  const struct thread_calls *thread,
						  call_match_fn *matches, const void *ctx)
{
	size_t found = call_stack_search(&tracker->threads, &thread->stack, matches, ctx);

	return found ? call_at(&thread->stack, found - 1) : NULL;
}

/* Leaves every call of every thread. */
int tracker_finish(struct call_tracker *tracker);
void tracker_free(struct call_tracker *tracker);

#endif
