// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/thread_stack.h"

#include "event/locate.h"

#define KERNEL_ENTRIES_KEPT 8

struct last_branch {
	u64 from;
	u64 to;
	u32 flags;
};

struct thread_stack {
	struct call_stack calls;
	size_t graph_depth; /* one more than that of the --graph-function that it is in; or zero */
	u64 left_user_at;   /* where it is to go on, while it is in the kernel; or zero */
	u64 interrupted_at; /* the last time */
	u64 branch_count;
	struct last_branch branches[]; /* a ring */
};

/* Where a thread had been at one moment: a view of its stack, or a copy. Both lists end newest. */
struct history {
	const struct open_call *calls;
	size_t depth;
	const struct last_branch *branches; /* a ring */
	u64 branch_count;
};

/*
 * A sample is written by an interrupt handler, which is traced too, and the trace's clock does not
 * tell when. So each CPU keeps the histories from just before its last entries to the kernel.
 */
struct kernel_entries {
	u64 count;
	struct kernel_entry {
		s32 tid;
		u64 address; /* at which the thread is to go on */
		size_t depth;
		u64 branch_count;
		struct open_call *calls;
		struct last_branch *branches;
	} ring[KERNEL_ENTRIES_KEPT];
};

static struct kernel_entries *entries_of(struct thread_stacks *stacks, s32 cpu)
{
	struct kernel_entries *entries = idmap_get(&stacks->kernel_entries, (u32)cpu);
	struct arena *arena = &stacks->calls.arena;

	if (entries)
		return entries;
	entries = arena_alloc(arena, sizeof(*entries));
	for (size_t i = 0; entries && i < KERNEL_ENTRIES_KEPT; i++) {
		struct kernel_entry *entry = &entries->ring[i];

		entry->calls = arena_alloc(arena, (stacks->itrace->sample_frames + 1) *
							  sizeof(*entry->calls));
		entry->branches =
			arena_alloc(arena, (stacks->branches_kept + 1) * sizeof(*entry->branches));
		if (!entry->calls || !entry->branches)
			return NULL;
	}
	return entries && idmap_put(&stacks->kernel_entries, (u32)cpu, entries) ? entries : NULL;
}

/* False if memory ran out. */
static bool note_kernel_entry(struct thread_stacks *stacks, struct thread_stack *thread,
			      const struct ptd_event *event)
{
	const struct branch_event *branch = &event->branch;

	if (branch->to && !(branch->to >> 63))
		thread->left_user_at = 0;
	if (!(branch->flags & (BRANCH_ASYNC | BRANCH_SYSCALL | BRANCH_INTERRUPT)) ||
	    branch->flags & BRANCH_RETURN)
		return true;

	struct kernel_entries *entries = entries_of(stacks, event->cpu);

	if (!entries)
		return false;

	struct kernel_entry *entry = &entries->ring[entries->count++ % KERNEL_ENTRIES_KEPT];

	entry->tid = event->tid;
	entry->address = branch->return_to;
	entry->depth = MIN(thread->calls.depth, stacks->itrace->sample_frames);
	entry->branch_count = thread->branch_count;
	if (entry->depth)
		memcpy(entry->calls, call_at(&thread->calls, thread->calls.depth - entry->depth),
		       entry->depth * sizeof(*entry->calls));
	memcpy(entry->branches, thread->branches, stacks->branches_kept * sizeof(*entry->branches));
	if (!(branch->from >> 63))
		thread->left_user_at = branch->return_to;
	if (branch->flags & BRANCH_ASYNC)
		thread->interrupted_at = branch->return_to;
	return true;
}

static struct history current_history(const struct thread_stack *thread)
{
	return (struct history){ (const struct open_call *)(const void *)thread->calls.calls,
				 thread->calls.depth, thread->branches, thread->branch_count };
}

/* Replaces `*history` by that from before the thread last entered the kernel at `address`. */
static bool find_entry(const struct thread_stacks *stacks, const struct ptd_event *event,
		       u64 address, struct history *history)
{
	const struct kernel_entries *entries = idmap_get(&stacks->kernel_entries, (u32)event->cpu);

	for (u64 i = 1; entries && address && i <= MIN(entries->count, KERNEL_ENTRIES_KEPT); i++) {
		const struct kernel_entry *entry =
			&entries->ring[(entries->count - i) % KERNEL_ENTRIES_KEPT];

		if (entry->tid == event->tid && entry->address == address) {
			*history = (struct history){ entry->calls, entry->depth, entry->branches,
						     entry->branch_count };
			return true;
		}
	}
	return false;
}

/* A precise sample has the address of its event, which is a little before the interrupt's. */
static struct history sample_history(const struct thread_stacks *stacks,
				     const struct thread_stack *thread,
				     const struct ptd_event *event)
{
	const u64 ip = event->sample.values->ip;
	const bool is_precise = event->sample.misc & PERF_RECORD_MISC_EXACT_IP;
	struct history history = current_history(thread);

	if (!is_precise && find_entry(stacks, event, ip, &history))
		return history;
	if (ip >> 63) {
		if (is_precise && event->kind == PTD_EVENT_SAMPLE)
			find_entry(stacks, event, thread->interrupted_at, &history);
	} else if (!find_entry(stacks, event, thread->left_user_at, &history)) {
		history.depth = call_stack_user_depth(&thread->calls);
	}
	return history;
}

static struct words call_chain(struct thread_stacks *stacks, struct history history,
			       const struct sample *values, unsigned int frames)
{
	u64 ip = values->ip, context = 0;
	size_t size = 0;

	for (unsigned int i = 0; i < frames; i++) {
		u64 own = ip >> 63 ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

		if (own != context)
			store_u64(&stacks->chain[size++], context = own, values->swap);
		store_u64(&stacks->chain[size++], ip, values->swap);
		if (!history.depth)
			break;
		ip = history.calls[--history.depth].key;
	}
	return (struct words){ (const u8 *)stacks->chain, size };
}

static struct words branch_stack(struct thread_stacks *stacks, struct history history,
				 const struct sample *values, unsigned int wanted)
{
	const u64 count = MIN(wanted, history.branch_count);

	for (u64 i = 0; i < count; i++) {
		const struct last_branch *last =
			&history.branches[(history.branch_count - 1 - i) % stacks->branches_kept];
		const struct branch branch = { last->from, last->to,
					       .in_transaction = last->flags & BRANCH_IN_TX,
					       .aborted = last->flags & BRANCH_TX_ABORT };

		branch_encode(stacks->branches[i], &branch, values->swap);
	}
	return (struct words){ stacks->branches[0], count };
}

/* A sample keeps the call chain and the branches that it was recorded with. */
static int take_sample(struct thread_stacks *stacks, const struct thread_stack *thread,
		       const struct ptd_event *given, struct buf *out)
{
	const struct itrace *itrace = stacks->itrace;
	const bool is_own = given->kind == PTD_EVENT_INSTRUCTION;
	const unsigned int frames = is_own ? itrace->frames : itrace->sample_frames;
	const unsigned int branches = is_own ? itrace->last_branches : itrace->sample_branches;
	const struct history history =
		is_own ? current_history(thread) : sample_history(stacks, thread, given);
	struct ptd_event event = *given;
	struct sample values = *given->sample.values;

	event.sample.values = &values;
	if (frames && !(event.sample.parts & PERF_SAMPLE_CALLCHAIN)) {
		values.callchain = call_chain(stacks, history, &values, frames);
		event.sample.parts |= PERF_SAMPLE_CALLCHAIN;
	}
	if (branches && !(event.sample.parts & PERF_SAMPLE_BRANCH_STACK)) {
		values.branches = branch_stack(stacks, history, &values, branches);
		event.sample.parts |= PERF_SAMPLE_BRANCH_STACK;
	}
	return stacks->event(stacks->sink_state, &event, out);
}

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
			*top = call_opened_by(branch);
		return top;
	}
	if (branch->flags & BRANCH_TRACE_BEGIN && top && top->left_the_trace) {
		stack->depth--;
	} else if (branch->flags & (BRANCH_RETURN | BRANCH_TRACE_BEGIN)) {
		size_t ended = call_stack_ended_by(&stacks->calls, stack, branch);

		stack->depth = ended ? ended - 1 : stack->depth;
	}
	return true;
}

static bool is_graph_function(const char *list, const struct ptd_event *event, u64 address)
{
	const struct symbol *symbol = event_locate(event, address, SPACE_EITHER).symbol;

	while (symbol && *list) {
		const size_t length = strcspn(list, ",");

		if (length == symbol->length && !memcmp(list, symbol->name, length))
			return true;
		list += length + (list[length] == ',');
	}
	return false;
}

/* Whether the branch, which has been followed, is inside such a function, or enters or ends one. */
static bool follow_graph(const struct thread_stacks *stacks, struct thread_stack *thread,
			 const struct ptd_event *event, size_t depth_before)
{
	const struct branch_event *branch = &event->branch;
	const size_t depth = thread->calls.depth;
	const bool was_inside = thread->graph_depth;

	/* A return can be from a call that was made before the trace began. */
	if (depth + 1 < thread->graph_depth || (branch->flags & BRANCH_RETURN && !depth_before))
		thread->graph_depth = 0;
	if (!thread->graph_depth && !(branch->flags & BRANCH_VM_ENTRY) &&
	    is_graph_function(stacks->itrace->graph_functions, event, branch->to))
		thread->graph_depth = depth + 1;
	return was_inside || thread->graph_depth;
}

/* A listing of calls and their depths shows a retpoline as the call that it stands for. */
static bool lists_calls(const struct itrace *itrace)
{
	return itrace->calls && !itrace->instructions && !itrace->transactions &&
	       !itrace->sample_frames && !itrace->sample_branches;
}

static int take_branch(struct thread_stacks *stacks, struct thread_stack *thread,
		       const struct ptd_event *given, struct buf *out)
{
	const struct itrace *itrace = stacks->itrace;

	thread->calls.depth = call_stack_depth_at(&thread->calls, &given->branch);

	const size_t depth_before = thread->calls.depth;
	struct ptd_event event = *given;
	struct branch_event *branch = &event.branch;
	const bool counts = call_stack_pass_thunks(&thread->calls, given, branch);

	if (((itrace->sample_frames || itrace->sample_branches) &&
	     !note_kernel_entry(stacks, thread, given)) ||
	    (counts && !follow_calls(stacks, &thread->calls, branch)))
		return PTD_E_NOMEM;
	if (stacks->branches_kept)
		thread->branches[thread->branch_count++ % stacks->branches_kept] =
			(struct last_branch){ given->branch.from, given->branch.to,
					      given->branch.flags };
	if (itrace->graph_functions &&
	    !(counts ? follow_graph(stacks, thread, &event, depth_before) : thread->graph_depth))
		return 0;

	const u32 depth = (u32)thread->calls.depth + (counts && branch->flags & BRANCH_RETURN);

	if (!lists_calls(itrace))
		*branch = given->branch;
	else if (!counts)
		return 0;
	branch->depth = depth;
	return branch->type->wanted && branch->flags & itrace_branch_flags(itrace) &&
			       event_passes(stacks->filter, given)
		       ? stacks->event(stacks->sink_state, &event, out)
		       : 0;
}

static int take_event(void *ctx, const struct ptd_event *given, struct buf *out)
{
	struct thread_stacks *stacks = ctx;

	if (given->kind == PTD_EVENT_RECORD || given->kind == PTD_EVENT_LOST)
		return stacks->event(stacks->sink_state, given, out);

	struct thread_stack *thread = call_stack_of(&stacks->calls, given);

	if (!thread)
		return PTD_E_NOMEM;
	if (given->kind == PTD_EVENT_BRANCH)
		return take_branch(stacks, thread, given, out);
	if (error_spares_calls(given))
		thread->calls.depth = call_stack_depth_after(&thread->calls, given);
	if (stacks->itrace->graph_functions && !thread->graph_depth &&
	    given->kind != PTD_EVENT_ERROR)
		return 0;
	return event_is_sample(given) ? take_sample(stacks, thread, given, out)
				      : stacks->event(stacks->sink_state, given, out);
}

void thread_stacks_attach(struct thread_stacks *stacks, struct emitter *emitter)
{
	stacks->branches_kept = MAX(stacks->itrace->last_branches, stacks->itrace->sample_branches);
	stacks->calls.stack_size =
		sizeof(struct thread_stack) + stacks->branches_kept * sizeof(struct last_branch);
	stacks->calls.call_size = sizeof(struct open_call);
	stacks->event = emitter->sink.event;
	stacks->sink_state = emitter->state;
	emitter->sink = (struct event_sink){ .event = take_event };
	emitter->state = stacks;
}

void thread_stacks_free(struct thread_stacks *stacks)
{
	idmap_free(&stacks->kernel_entries);
	call_stacks_free(&stacks->calls);
}
