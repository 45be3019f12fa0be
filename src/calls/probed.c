// SPDX-License-Identifier: GPL-2.0-only
/*
 * Several events can report one entry or exit: two probes on a function, or a system call's own
 * tracepoint and the raw one. So a call that has returned stays on its stack, collecting fields,
 * until its thread does something else.
 */
#include "calls/probed.h"

#include "event/locate.h"
#include "probe/registers.h"

/* In unoptimized code an entry probe stands after the prologue, and a return probe before it. */
#define PROLOGUE_MAX 256

/* An entry or an exit, as one sample reports it. */
struct boundary_hit {
	const struct ptd_event *event;
	const struct boundary *boundary;
	u64 key;
	struct location location; /* of an entry that is no system call's */
};

static bool is_syscall(const struct boundary *boundary)
{
	return boundary->family == FAMILY_SYSCALL;
}

static u64 symbol_start(const struct boundary_hit *hit)
{
	return hit->key - hit->location.offset;
}

static const struct function *function_entered(struct call_tracker *tracker,
					       const struct thread_calls *thread,
					       const struct boundary_hit *hit)
{
	struct span stem = hit->boundary->stem;

	if (is_syscall(hit->boundary))
		return stem.size ? function_of_syscall(&tracker->functions, stem,
						       (const char *)stem.data)
				 : syscall_function(&tracker->syscalls, &tracker->functions,
						    &thread->abi, hit->key);
	if (hit->location.symbol || !stem.size)
		return function_at(&tracker->functions, hit->location, hit->key);
	return function_named(&tracker->functions, (const char *)stem.data, stem.size);
}

static u64 user_stack_pointer(const struct ptd_event *event)
{
	const struct sample *values = event->sample.values;
	const struct calling_convention *convention =
		calling_convention(event->scratch->arch, values->user_regs.abi);
	u64 pointer;

	if (!convention || event_space(event) != SPACE_USER ||
	    !sample_register(&values->user_regs, values->swap, convention->stack_pointer, &pointer))
		return 0;
	return pointer;
}

static bool is_in_syscall(const void *call, const void *ctx UNUSED)
{
	return is_syscall(((const struct tracked_call *)call)->probed.entry);
}

static bool has_same_key(const void *call, const void *ctx)
{
	const struct tracked_call *open = call;
	const struct boundary_hit *hit = ctx;

	if (is_syscall(open->probed.entry) != is_syscall(hit->boundary))
		return false;
	return open->open.key == hit->key ||
	       (is_syscall(hit->boundary) && hit->key == SYSCALL_FORGOTTEN);
}

static bool is_past_prologue(const void *call, const void *ctx)
{
	const struct tracked_call *open = call;
	const struct boundary_hit *hit = ctx;

	return hit->boundary->family == FAMILY_PROBE && !is_syscall(open->probed.entry) &&
	       open->open.key - hit->key < PROLOGUE_MAX &&
	       (open->probed.symbol_start == hit->key ||
		boundaries_share_name(open->probed.entry, hit->boundary));
}

static bool entered_earlier_in_function(const void *call, const void *ctx)
{
	const struct tracked_call *open = call;
	const struct boundary_hit *hit = ctx;

	return !is_syscall(open->probed.entry) && open->probed.symbol_start == symbol_start(hit) &&
	       open->open.key < hit->key;
}

/* perf names a probe for its function, and adds _1, _2 and so on to tell several apart. */
static bool is_named_for_function(const struct boundary_hit *hit)
{
	const char *name = (const char *)hit->boundary->stem.data;
	size_t size = hit->boundary->stem.size, length = strlen(hit->location.symbol->name);

	return size >= length && !memcmp(name, hit->location.symbol->name, length) &&
	       length + strspn(name + length, "_0123456789") >= size;
}

static bool has_exit(const struct boundaries *table, const struct boundary_hit *hit)
{
	return hit->boundary->is_paired || idmap_get(&table->lone_exits, symbol_start(hit));
}

/* The address does not say whether a probe past a function's start is only past its prologue. */
static bool is_inside_function(struct call_tracker *tracker, const struct thread_calls *thread,
			       const struct boundaries *table, const struct boundary_hit *hit)
{
	if (hit->boundary->family != FAMILY_PROBE || hit->boundary->is_paired ||
	    !hit->location.symbol || !hit->location.offset)
		return false;
	return hit->location.offset >= PROLOGUE_MAX ||
	       tracker_search(tracker, thread, entered_earlier_in_function, hit) ||
	       !(has_exit(table, hit) || is_named_for_function(hit));
}

/* A tail call starts at its caller's stack pointer; anything else there has been jumped out of. */
static bool is_over(const struct tracked_call *open, u64 key, u64 stack_pointer)
{
	u64 own = open->probed.stack_pointer;

	return open->call.returned || open->call.is_entry_only ||
	       (own && (own < stack_pointer || (own == stack_pointer && open->open.key == key)));
}

static int leave_what_is_over(struct call_tracker *tracker, struct thread_calls *thread,
			      const struct boundary_hit *hit, u64 stack_pointer)
{
	size_t depth = thread->stack.depth;

	while (depth && is_over(call_at(&thread->stack, depth - 1), hit->key, stack_pointer))
		depth--;

	/* System calls do not nest. */
	const struct tracked_call *syscall =
		is_syscall(hit->boundary) ? tracker_search(tracker, thread, is_in_syscall, NULL)
					  : NULL;

	return tracker_unwind(tracker, thread, syscall ? MIN(depth, syscall->call.depth) : depth);
}

static int push_call(struct call_tracker *tracker, struct thread_calls *thread,
		     const struct boundary_hit *hit)
{
	u64 stack_pointer = user_stack_pointer(hit->event);
	const struct function *function = function_entered(tracker, thread, hit);
	int result = leave_what_is_over(tracker, thread, hit, stack_pointer);

	if (innermost_call(thread))
		innermost_call(thread)->probed.has_callees = true;
	if (!result)
		result = tracker_push(tracker, thread, hit->event, function, hit->key);
	if (result)
		return result;

	struct tracked_call *open = innermost_call(thread);

	open->call.event = hit->boundary->type->name;
	open->call.is_entry_only = true;
	open->open.in_kernel = is_syscall(hit->boundary) || event_space(hit->event) == SPACE_KERNEL;
	open->probed.entry = hit->boundary;
	open->probed.symbol_start = symbol_start(hit);
	open->probed.stack_pointer = stack_pointer;
	return 0;
}

/* A system call's own event knows its name, which the raw one does not. */
static int rename_syscall(struct call_tracker *tracker, const struct thread_calls *thread,
			  const struct boundary_hit *hit)
{
	struct call *call = &innermost_call(thread)->call;

	if (!is_syscall(hit->boundary) || !hit->boundary->stem.size)
		return 0;

	const struct function *function = function_entered(tracker, thread, hit);

	if (!function)
		return error_nomem(tracker->err);
	call->function = function;
	call->event = hit->boundary->type->name;
	call->wanted |= tracker_wants_function(tracker, function);
	return 0;
}

static bool repeats_entry(const struct tracked_call *open, const struct boundary_hit *hit)
{
	return has_same_key(open, hit) && !open->call.returned && !open->probed.has_callees &&
	       !(open->probed.entries & hit->boundary->bit);
}

static int enter(struct call_tracker *tracker, struct thread_calls *thread,
		 const struct boundaries *table, struct boundary_hit *hit)
{
	const struct boundary *boundary = hit->boundary;

	if (!is_syscall(boundary))
		hit->location = event_space(hit->event) == SPACE_KERNEL
					? event_locate_kernel(hit->event, hit->key)
					: event_locate(hit->event, hit->key, SPACE_EITHER);
	if (is_inside_function(tracker, thread, table, hit)) {
		tracker->inner_hits += boundary->wanted && tracker_in_view(tracker, hit->event);
		return NO_BOUNDARY;
	}

	int result = thread->stack.depth && repeats_entry(innermost_call(thread), hit)
			     ? rename_syscall(tracker, thread, hit)
			     : push_call(tracker, thread, hit);

	if (result)
		return result;

	struct tracked_call *open = innermost_call(thread);

	open->probed.entries |= boundary->bit;
	open->call.is_entry_only &= !has_exit(table, hit);
	open->call.wanted |= boundary->wanted;
	return tracker_collect_fields(tracker, hit->event, hit->boundary, &open->call,
				      &open->call.fields);
}

static int add_exit(struct call_tracker *tracker, struct tracked_call *open,
		    const struct boundary_hit *hit)
{
	open->call.returned = true;
	open->call.is_entry_only = false;
	open->call.wanted |= hit->boundary->wanted;
	open->probed.exits |= hit->boundary->bit;
	return tracker_collect_fields(tracker, hit->event, hit->boundary, &open->call,
				      &open->call.return_fields);
}

static int leave(struct call_tracker *tracker, struct thread_calls *thread,
		 const struct boundary_hit *hit)
{
	struct tracked_call *open = innermost_call(thread);
	int result = 0;

	if (open && open->call.returned) {
		if (has_same_key(open, hit) && !(open->probed.exits & hit->boundary->bit))
			return add_exit(tracker, open, hit);
		result = tracker_unwind(tracker, thread, open->call.depth);
	}
	if (result)
		return result;
	open = tracker_search(tracker, thread, has_same_key, hit);
	if (!open)
		open = tracker_search(tracker, thread, is_past_prologue, hit);
	if (!open) {
		tracker->stray_exits += tracker_in_view(tracker, hit->event);
		return 0;
	}
	result = tracker_unwind(tracker, thread, open->call.depth + 1);
	thread_calls_advance(thread, hit->event);
	return result ? result : add_exit(tracker, open, hit);
}

/* The trampoline's system call starts inside the probed function and ends after it. */
static bool is_probe_syscall(struct call_tracker *tracker, struct thread_calls *thread,
			     const struct boundary_hit *hit)
{
	syscall_abi_update(&thread->abi, &tracker->syscalls, hit->event->context);
	if (!hit->boundary->is_exit || hit->key != SYSCALL_FORGOTTEN)
		thread->in_probe_syscall = syscall_fires_probe(&thread->abi, hit->key);
	return thread->in_probe_syscall;
}

int follow_boundary(struct call_tracker *tracker, const struct ptd_event *event,
		    const struct boundaries *table, const struct boundary *boundary)
{
	struct boundary_hit hit = { .event = event, .boundary = boundary };
	struct thread_calls *thread;
	int result = tracker_thread(tracker, event, &thread);

	if (result)
		return result;
	/* A sample too short to name its call is as good as lost. */
	if (!tracepoint_read(boundary->key, event->sample.values->raw, &hit.key))
		return tracker_unwind(tracker, thread, 0);
	if (is_syscall(boundary) && is_probe_syscall(tracker, thread, &hit))
		return 0;
	if (!boundary->is_exit)
		return enter(tracker, thread, table, &hit);
	thread->position = sample_position(event);
	thread->time_before = thread->time;
	return leave(tracker, thread, &hit);
}
