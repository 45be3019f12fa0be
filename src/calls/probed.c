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

/* What the exit of rt_sigreturn has for a number. */
#define SYSCALL_FORGOTTEN UINT64_MAX

struct crossing {
	const struct ptd_event *event;
	const struct boundary *boundary;
	u64 key;
};

/* Adds the event's fields to `group`, but for those whose names it has already. */
static int collect_fields(struct stacks *stacks, const struct crossing *crossing,
			  struct ptd_field *group)
{
	event_fields(crossing->event);

	struct field_list *list = &crossing->event->scratch->fields;
	size_t count = 0;

	vec_for_each(field, &list->fields)
		if (!boundary_hides_field(crossing->boundary, field->name) &&
		    !field_member(group, field->name))
			list->fields.items[count++] = *field;
	list->fields.count = count;
	crossing->event->scratch->fields_of = NULL;
	return field_group_extend(group, list->fields.items, count) ? 0 : error_nomem(stacks->err);
}

static const struct function *function_of_syscall(struct stacks *stacks,
						  const struct crossing *crossing)
{
	struct span stem = crossing->boundary->stem;
	char name[2 * DIGITS_MAX];

	if (stem.size)
		return function_named(&stacks->functions, (const char *)stem.data, stem.size);

	const char *end = put_signed(put_literal(name, "syscall_"), (s64)crossing->key);

	return function_named(&stacks->functions, name, (size_t)(end - name));
}

static const struct function *function_entered(struct stacks *stacks,
					       const struct crossing *crossing, u64 *symbol_start)
{
	const struct ptd_event *event = crossing->event;
	struct span stem = crossing->boundary->stem;

	if (crossing->boundary->family == FAMILY_SYSCALL)
		return function_of_syscall(stacks, crossing);

	struct location location = event_space(event) == SPACE_KERNEL
					   ? event_locate_kernel(event, crossing->key)
					   : event_locate(event, crossing->key, SPACE_EITHER);

	*symbol_start = crossing->key - location.offset;
	if (location.symbol || !stem.size)
		return function_at(&stacks->functions, location, crossing->key);
	return function_named(&stacks->functions, (const char *)stem.data, stem.size);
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

static bool is_syscall(const struct open_call *open, const void *ctx UNUSED)
{
	return open->probed.entry->family == FAMILY_SYSCALL;
}

static bool has_same_key(const struct open_call *open, const void *ctx)
{
	const struct crossing *crossing = ctx;

	if (is_syscall(open, NULL) != (crossing->boundary->family == FAMILY_SYSCALL))
		return false;
	return open->key == crossing->key ||
	       (is_syscall(open, NULL) && crossing->key == SYSCALL_FORGOTTEN);
}

static bool is_past_prologue(const struct open_call *open, const void *ctx)
{
	const struct crossing *crossing = ctx;

	return crossing->boundary->family == FAMILY_PROBE && !is_syscall(open, NULL) &&
	       open->key - crossing->key < PROLOGUE_MAX &&
	       (open->probed.symbol_start == crossing->key ||
		boundaries_share_name(open->probed.entry, crossing->boundary));
}

/* A tail call starts at its caller's stack pointer; anything else there has been jumped out of. */
static bool is_over(const struct open_call *open, u64 key, u64 stack_pointer)
{
	u64 own = open->probed.stack_pointer;

	return open->call.returned || open->call.is_entry_only ||
	       (own && (own < stack_pointer || (own == stack_pointer && open->key == key)));
}

static int leave_what_is_over(struct stacks *stacks, struct call_stack *stack,
			      const struct crossing *crossing, u64 stack_pointer)
{
	size_t depth = stack->calls.count;

	while (depth && is_over(&stack->calls.items[depth - 1], crossing->key, stack_pointer))
		depth--;

	/* System calls do not nest. */
	const struct open_call *syscall = crossing->boundary->family == FAMILY_SYSCALL
						  ? stack_search(stacks, stack, is_syscall, NULL)
						  : NULL;

	return stack_unwind(stacks, stack, syscall ? MIN(depth, syscall->call.depth) : depth);
}

static int open_call(struct stacks *stacks, struct call_stack *stack,
		     const struct crossing *crossing)
{
	u64 stack_pointer = user_stack_pointer(crossing->event), symbol_start = 0;
	const struct function *function = function_entered(stacks, crossing, &symbol_start);
	int result = leave_what_is_over(stacks, stack, crossing, stack_pointer);

	if (stack_top(stack))
		stack_top(stack)->probed.has_callees = true;
	if (!result)
		result = stack_push(stacks, stack, crossing->event, function, crossing->key);
	if (result)
		return result;

	struct open_call *open = vec_last(&stack->calls);

	open->call.event = crossing->boundary->type->name;
	open->call.is_entry_only = true;
	open->in_kernel = crossing->boundary->family == FAMILY_SYSCALL ||
			  event_space(crossing->event) == SPACE_KERNEL;
	open->probed.entry = crossing->boundary;
	open->probed.symbol_start = symbol_start;
	open->probed.stack_pointer = stack_pointer;
	return 0;
}

/* A system call's own event knows its name, which the raw one does not. */
static int rename_syscall(struct stacks *stacks, struct call *call, const struct crossing *crossing)
{
	if (crossing->boundary->family != FAMILY_SYSCALL || !crossing->boundary->stem.size)
		return 0;

	const struct function *function = function_of_syscall(stacks, crossing);

	if (!function)
		return error_nomem(stacks->err);
	call->function = function;
	call->event = crossing->boundary->type->name;
	call->wanted |= stacks_want_function(stacks, function);
	return 0;
}

static bool repeats_entry(const struct open_call *open, const struct crossing *crossing)
{
	return has_same_key(open, crossing) && !open->call.returned && !open->probed.has_callees &&
	       !(open->probed.entries & crossing->boundary->bit);
}

static int enter(struct stacks *stacks, struct call_stack *stack, const struct crossing *crossing)
{
	const struct boundary *boundary = crossing->boundary;
	int result = stack->calls.count && repeats_entry(vec_last(&stack->calls), crossing)
			     ? rename_syscall(stacks, &vec_last(&stack->calls)->call, crossing)
			     : open_call(stacks, stack, crossing);

	if (result)
		return result;

	struct open_call *open = vec_last(&stack->calls);

	open->probed.entries |= boundary->bit;
	open->call.is_entry_only &= !boundary->is_paired;
	open->call.wanted |= boundary->wanted;
	return collect_fields(stacks, crossing, &open->call.fields);
}

static int add_exit(struct stacks *stacks, struct open_call *open, const struct crossing *crossing)
{
	open->call.returned = true;
	open->call.is_entry_only = false;
	open->call.wanted |= crossing->boundary->wanted;
	open->probed.exits |= crossing->boundary->bit;
	return collect_fields(stacks, crossing, &open->call.return_fields);
}

static int leave(struct stacks *stacks, struct call_stack *stack, const struct crossing *crossing)
{
	struct open_call *open = stack_top(stack);
	int result = 0;

	if (open && open->call.returned) {
		if (has_same_key(open, crossing) && !(open->probed.exits & crossing->boundary->bit))
			return add_exit(stacks, open, crossing);
		result = stack_unwind(stacks, stack, open->call.depth);
	}
	if (result)
		return result;
	open = stack_search(stacks, stack, has_same_key, crossing);
	if (!open)
		open = stack_search(stacks, stack, is_past_prologue, crossing);
	if (!open) {
		stacks->stray_exits += stacks_in_view(stacks, crossing->event);
		return 0;
	}
	result = stack_unwind(stacks, stack, open->call.depth + 1);
	stack_advance(stack, crossing->event);
	return result ? result : add_exit(stacks, open, crossing);
}

int follow_boundary(struct stacks *stacks, const struct ptd_event *event,
		    const struct boundary *boundary)
{
	struct crossing crossing = { .event = event, .boundary = boundary };
	struct call_stack *stack;
	int result = stacks_find(stacks, event, &stack);

	if (result)
		return result;
	/* A sample too short to name its call is as good as lost. */
	if (!tracepoint_read(boundary->key, event->sample.values->raw, &crossing.key))
		return stack_unwind(stacks, stack, 0);
	return boundary->is_exit ? leave(stacks, stack, &crossing)
				 : enter(stacks, stack, &crossing);
}
