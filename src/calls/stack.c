// SPDX-License-Identifier: GPL-2.0-only
#include "calls/stack.h"

/* Searches that find nothing must not make a deep stack quadratic, so they share a budget. */
#define SEARCH_STEPS_EACH 256
#define SEARCH_STEPS_SPARE (256 * (u64)CALL_DEPTH_MAX)

enum verdict {
	UNDECIDED,
	WANTED,
	UNWANTED
};

/* The clock never goes back, so each slice is one run of rows even if a record came late. */
bool stacks_in_view(const struct stacks *stacks, const struct ptd_event *event)
{
	return filter_accepts_time(stacks->filter, stacks->clock) &&
	       filter_accepts_place(stacks->filter, event->cpu, event->pid, event->tid,
				    event->context->task->comm);
}

static u64 last_loss(const struct stacks *stacks, s32 cpu)
{
	const u64 *loss = idmap_get(&stacks->last_loss, (u32)cpu);

	return loss ? *loss : 0;
}

int stacks_note_loss(struct stacks *stacks, s32 cpu)
{
	u64 *loss = idmap_get(&stacks->last_loss, (u32)cpu);

	if (!loss)
		loss = arena_alloc(&stacks->arena, sizeof(*loss));
	if (!loss || !idmap_put(&stacks->last_loss, (u32)cpu, loss))
		return error_nomem(stacks->err);
	*loss = ++stacks->losses;
	return 0;
}

int stacks_find(struct stacks *stacks, const struct ptd_event *event, struct call_stack **found)
{
	/* Each CPU has its own idle thread, and all are number 0. */
	u64 key = event->tid > 0 ? (u64)event->tid : BIT(32) | (u32)event->cpu;
	struct call_stack *stack = idmap_get(&stacks->by_thread, key);

	if (unlikely(!stack)) {
		stack = arena_alloc(&stacks->arena, sizeof(*stack));
		if (!stack || !idmap_put(&stacks->by_thread, key, stack) ||
		    !vec_push(&stacks->all, stack))
			return error_nomem(stacks->err);
	}

	bool is_broken = stack->losses_seen != stacks->losses &&
			 (last_loss(stacks, stack->cpu) > stack->losses_seen ||
			  last_loss(stacks, event->cpu) > stack->losses_seen);

	stack->losses_seen = stacks->losses;
	stack->cpu = event->cpu;
	*found = stack;
	return is_broken ? stack_unwind(stacks, stack, 0) : 0;
}

bool stacks_want_function(struct stacks *stacks, const struct function *function)
{
	if (!stacks->filter->events.names.count)
		return true;
	while (stacks->function_verdicts.count <= function->number)
		if (!vec_push(&stacks->function_verdicts, UNDECIDED))
			return filter_accepts_event(stacks->filter, function->name);

	u8 *verdict = &stacks->function_verdicts.items[function->number];

	if (*verdict == UNDECIDED)
		*verdict = filter_accepts_event(stacks->filter, function->name) ? WANTED : UNWANTED;
	return *verdict == WANTED;
}

static u64 next_edge(const struct stacks *stacks, struct call_stack *stack)
{
	if (stacks->breaks_ties && stack->time == stack->last_edge && stack->time < UINT64_MAX)
		stack->time++;
	return stack->last_edge = stack->time;
}

int stack_push(struct stacks *stacks, struct call_stack *stack, const struct ptd_event *event,
	       const struct function *function, u64 key)
{
	const struct call_sink *sink = stacks->sink;
	size_t depth = stack->calls.count;

	if (depth == CALL_DEPTH_MAX)
		return error_fail(stacks->err, PTD_E_LIMIT,
				  "thread %d is more than %d calls deep, which is the limit",
				  event->tid, CALL_DEPTH_MAX);
	if (!function || !vec_reserve(&stack->calls, 1))
		return error_nomem(stacks->err);
	stack_advance(stack, event);

	struct open_call *open = &stack->calls.items[stack->calls.count++];

	*open = (struct open_call){
		.call = { .function = function,
			  .task = event->context->task,
			  .cpu = event->cpu,
			  .pid = event->pid,
			  .tid = event->tid,
			  .depth = (u32)depth,
			  .timed = event->timed,
			  .in_view = stacks_in_view(stacks, event),
			  .wanted = stacks_want_function(stacks, function),
			  .time = next_edge(stacks, stack),
			  .fields.type = PTD_FIELD_STRUCT,
			  .return_fields.type = PTD_FIELD_STRUCT },
		.key = key,
	};
	stacks->open_in_view += open->call.in_view;
	return sink->enter ? sink->enter(sink->ctx, &open->call, depth ? &open[-1].call : NULL) : 0;
}

static void free_fields(struct call *call)
{
	if (call->event) {
		free((void *)call->fields.elements);
		free((void *)call->return_fields.elements);
	}
}

int stack_unwind(struct stacks *stacks, struct call_stack *stack, size_t depth)
{
	int result = 0;

	while (stack->calls.count > depth && !result) {
		struct open_call *open = &stack->calls.items[--stack->calls.count];
		struct call *call = &open->call;

		call->span = next_edge(stacks, stack) - call->time;
		call->wanted &= call->in_view &&
				(call->span >= stacks->min_duration || call->is_entry_only);
		if (call->depth)
			open[-1].call.in_callees += call->span;
		stacks->open_in_view -= call->in_view;
		stacks->calls += call->wanted;
		stacks->unreturned += call->wanted && !call->returned;
		result = stacks->sink->leave(stacks->sink->ctx, call);
		free_fields(call);
	}
	return result;
}

struct open_call *stack_search(struct stacks *stacks, struct call_stack *stack,
			       bool (*matches)(const struct open_call *open, const void *ctx),
			       const void *ctx)
{
	u64 budget = ++stacks->searches * SEARCH_STEPS_EACH + SEARCH_STEPS_SPARE;

	for (size_t i = stack->calls.count; i-- && stacks->search_steps < budget;
	     stacks->search_steps++)
		if (matches(&stack->calls.items[i], ctx))
			return &stack->calls.items[i];
	return NULL;
}

int stacks_finish(struct stacks *stacks)
{
	int result = 0;

	for (size_t i = 0; i < stacks->all.count && !result; i++)
		result = stack_unwind(stacks, stacks->all.items[i], 0);
	return result;
}

void stacks_free(struct stacks *stacks)
{
	vec_for_each(stack, &stacks->all) {
		vec_for_each(open, &(*stack)->calls)
			free_fields(&open->call);
		vec_free(&(*stack)->calls);
	}
	vec_free(&stacks->all);
	vec_free(&stacks->function_verdicts);
	idmap_free(&stacks->by_thread);
	idmap_free(&stacks->last_loss);
	functions_free(&stacks->functions);
	arena_free(&stacks->arena);
}
