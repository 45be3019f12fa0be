// SPDX-License-Identifier: GPL-2.0-only
#include "calls/tracker.h"

#include "calls/boundary.h"
#include "calls/call_values.h"
#include "values/value_filter.h"

enum function_verdict {
	UNDECIDED,
	WANTED,
	UNWANTED
};

struct call_tracker tracker_new(const struct filter *filter, u64 min_duration, struct error *err)
{
	return (struct call_tracker){
		.filter = filter,
		.min_duration = min_duration,
		.open_size_max = OPEN_CALLS_SIZE_MAX,
		.err = err,
		.threads = { .stack_size = sizeof(struct thread_calls),
			     .call_size = sizeof(struct tracked_call) },
	};
}

/* The clock never goes back, so each slice is one run of rows even if a record came late. */
bool tracker_in_view(const struct call_tracker *tracker, const struct ptd_event *event)
{
	return (!tracker->filter->by_time ||
		filter_accepts_time(tracker->filter, tracker->clock)) &&
	       filter_accepts_place(tracker->filter, event->cpu, event->pid, event->tid,
				    event->context->task->comm);
}

static u64 last_loss(const struct call_tracker *tracker, s32 cpu)
{
	const u64 *loss = idmap_get(&tracker->last_loss, (u32)cpu);

	return loss ? *loss : 0;
}

int tracker_note_loss(struct call_tracker *tracker, s32 cpu)
{
	u64 *loss = idmap_get(&tracker->last_loss, (u32)cpu);

	if (!loss)
		loss = arena_alloc(&tracker->arena, sizeof(*loss));
	if (!loss || !idmap_put(&tracker->last_loss, (u32)cpu, loss))
		return error_nomem(tracker->err);
	*loss = ++tracker->losses;
	return 0;
}

int tracker_thread(struct call_tracker *tracker, const struct ptd_event *event,
		   struct thread_calls **found)
{
	struct thread_calls *thread = *found = call_stack_of(&tracker->threads, event);

	if (unlikely(!thread))
		return error_nomem(tracker->err);

	bool is_broken = thread->losses_seen != tracker->losses &&
			 (last_loss(tracker, thread->cpu) > thread->losses_seen ||
			  last_loss(tracker, event->cpu) > thread->losses_seen);

	thread->losses_seen = tracker->losses;
	thread->cpu = event->cpu;
	return is_broken ? tracker_unwind(tracker, thread, 0) : 0;
}

int tracker_take_back(struct call_tracker *tracker, const struct ptd_event *loss)
{
	struct thread_calls *thread = call_stack_of(&tracker->threads, loss);

	if (!thread)
		return error_nomem(tracker->err);
	if (thread->cpu != loss->cpu || !innermost_call(thread) ||
	    !is_first_after_loss(thread->position, loss->lost.record))
		return 0;
	call_forget_exit(&innermost_call(thread)->call);
	thread->time = MAX(thread->time_before, thread->last_edge);
	return 0;
}

static bool is_named_by_filter(const struct filter *filter, const struct function *function)
{
	return filter_accepts_event(filter, function->name) ||
	       filter_accepts_event(filter, function->key);
}

bool tracker_wants_function(struct call_tracker *tracker, const struct function *function)
{
	if (!tracker->filter->events.names.count)
		return true;
	while (tracker->function_verdicts.count <= function->number)
		if (!vec_push(&tracker->function_verdicts, UNDECIDED))
			return is_named_by_filter(tracker->filter, function);

	u8 *verdict = &tracker->function_verdicts.items[function->number];

	if (*verdict == UNDECIDED)
		*verdict = is_named_by_filter(tracker->filter, function) ? WANTED : UNWANTED;
	return *verdict == WANTED;
}

/* A traced call is in the binary that its branch leads to. */
static bool is_in_wanted_dso(const struct call_tracker *tracker, const struct ptd_event *event)
{
	return filter_accepts_dso(
		tracker->filter, event->kind == PTD_EVENT_BRANCH ? VALUE_TO_DSO : VALUE_DSO, event);
}

int tracker_check_room(struct call_tracker *tracker)
{
	if (likely(tracker->open_size < tracker->open_size_max))
		return 0;
	return error_fail(tracker->err, PTD_E_LIMIT,
			  "the entries that wait for an exit take %zu MiB, which is the limit",
			  tracker->open_size_max / MIB);
}

void tracker_start(struct call_tracker *tracker, struct call *call, const struct ptd_event *event,
		   const struct function *function)
{
	clear_bytes(call, sizeof(*call));
	call->function = function;
	call->task = event->context->task;
	call->cpu = event->cpu;
	call->pid = event->pid;
	call->tid = event->tid;
	call->timed = event->timed;
	call->in_view = tracker_in_view(tracker, event) && is_in_wanted_dso(tracker, event);
	call->wanted = tracker_wants_function(tracker, function);
	call->time = event->time;
	call->fields.type = call->return_fields.type = PTD_FIELD_STRUCT;
}

int tracker_enter(struct call_tracker *tracker, struct call *call, const struct call *caller)
{
	const struct call_sink *sink = tracker->sink;

	tracker->open_in_view += call->in_view;
	return sink->enter ? sink->enter(sink->ctx, call, caller) : 0;
}

void call_free_fields(struct call *call)
{
	if (call->fields.elements || call->return_fields.elements) {
		free((void *)call->fields.elements);
		free((void *)call->return_fields.elements);
	}
}

void call_forget_exit(struct call *call)
{
	free((void *)call->return_fields.elements);
	call->return_fields = (struct ptd_field){ .type = PTD_FIELD_STRUCT };
	call->returned = false;
}

static bool has_wanted_values(const struct call_tracker *tracker, const struct call *call)
{
	const struct name_list *symbols = &tracker->filter->symbols;
	struct call_subject own;

	if (tracker->wants_none ||
	    (symbols->names.count &&
	     !name_list_has(symbols, call->function->name, strlen(call->function->name))))
		return false;
	if (!tracker->where)
		return true;
	call_subject_init(&own, call);
	return where_accepts(tracker->where, &own.subject);
}

int tracker_leave(struct call_tracker *tracker, struct call *call)
{
	call->wanted = call->wanted && call->in_view &&
		       (call->span >= tracker->min_duration || call->is_entry_only) &&
		       has_wanted_values(tracker, call);
	tracker->open_size -= call->size;
	tracker->open_in_view -= call->in_view;
	tracker->calls += call->wanted;
	tracker->unreturned += call->wanted && !call->returned;

	int result = tracker->sink->leave(tracker->sink->ctx, call);

	call_free_fields(call);
	return result;
}

/* Roughly what copies of them take. */
static size_t fields_size(const struct ptd_field *fields, size_t count)
{
	size_t size = count * sizeof(*fields);

	for (const struct ptd_field *field = fields; count--; field++)
		if (field->type == PTD_FIELD_STRING || field->type == PTD_FIELD_BYTES)
			size += field->count;
		else if (field->type == PTD_FIELD_ARRAY || field->type == PTD_FIELD_STRUCT)
			size += fields_size(field->elements, field->count);
	return size;
}

int tracker_collect_fields(struct call_tracker *tracker, const struct ptd_event *event,
			   const struct boundary *boundary, struct call *call,
			   struct ptd_field *group)
{
	if (tracker->ignores_fields)
		return 0;
	event_fields(event);

	struct field_list *list = &event->scratch->fields;
	size_t count = 0;

	vec_for_each(field, &list->fields)
		if (!boundary_hides_field(boundary, field->name) &&
		    !field_member(group, field->name))
			list->fields.items[count++] = *field;
	list->fields.count = count;
	event->scratch->fields_of = NULL;
	tracker_charge(tracker, call, fields_size(list->fields.items, count));
	return field_group_extend(group, list->fields.items, count) ? 0 : error_nomem(tracker->err);
}

static u64 next_edge(const struct call_tracker *tracker, struct thread_calls *thread)
{
	if (tracker->breaks_ties && thread->time == thread->last_edge && thread->time < UINT64_MAX)
		thread->time++;
	return thread->last_edge = thread->time;
}

int tracker_push(struct call_tracker *tracker, struct thread_calls *thread,
		 const struct ptd_event *event, const struct function *function, u64 key)
{
	size_t depth = thread->stack.depth;

	if (depth == CALL_DEPTH_MAX)
		return error_fail(tracker->err, PTD_E_LIMIT,
				  "thread %d is more than %d calls deep, which is the limit",
				  event->tid, CALL_DEPTH_MAX);

	int result = tracker_check_room(tracker);

	if (result)
		return result;

	struct tracked_call *top = function ? call_stack_push(&thread->stack) : NULL;

	if (!top)
		return error_nomem(tracker->err);
	thread_calls_advance(thread, event);
	top->open = (struct open_call){ .key = key };
	memset(&top->probed, 0, sizeof(top->probed));
	tracker_start(tracker, &top->call, event, function);
	tracker_charge(tracker, &top->call, sizeof(*top));
	top->call.depth = (u32)depth;
	top->call.time = next_edge(tracker, thread);
	return tracker_enter(tracker, &top->call, depth ? &top[-1].call : NULL);
}

struct call *tracker_pop(struct call_tracker *tracker, struct thread_calls *thread)
{
	struct tracked_call *top = call_at(&thread->stack, --thread->stack.depth);
	const u64 time = next_edge(tracker, thread);

	top->call.span = MAX(time, top->call.time) - top->call.time;
	if (thread->stack.depth)
		top[-1].call.in_callees += top->call.span;
	return &top->call;
}

int tracker_unwind(struct call_tracker *tracker, struct thread_calls *thread, size_t depth)
{
	int result = 0;

	while (thread->stack.depth > depth && !result)
		result = tracker_leave(tracker, tracker_pop(tracker, thread));
	return result;
}

int tracker_finish(struct call_tracker *tracker)
{
	int result = 0;

	for (size_t i = 0; i < tracker->threads.all.count && !result; i++)
		result = tracker_unwind(
			tracker,
			container_of(tracker->threads.all.items[i], struct thread_calls, stack), 0);
	return result;
}

void tracker_free(struct call_tracker *tracker)
{
	vec_for_each(stack, &tracker->threads.all)
		for (size_t depth = 0; depth < (*stack)->depth; depth++)
			call_free_fields(&((struct tracked_call *)call_at(*stack, depth))->call);
	where_free(tracker->where);
	call_stacks_free(&tracker->threads);
	vec_free(&tracker->function_verdicts);
	idmap_free(&tracker->last_loss);
	syscall_names_free(&tracker->syscalls);
	functions_free(&tracker->functions);
	arena_free(&tracker->arena);
}
