// SPDX-License-Identifier: GPL-2.0-only
#include "calls/call_values.h"

enum call_value {
	CALL_EVENT,
	CALL_FUNCTION,
	CALL_SYSCALL,
	CALL_DEPTH,
	CALL_DURATION,
	CALL_SELF,
	CALL_RETURNED,
	CALL_VALUES,
};

static value_read_fn read_call_value;

static const struct value_def call_values[CALL_VALUES] = {
	[CALL_EVENT] = { "event", PTD_FIELD_STRING, read_call_value, .flags = VALUE_LASTS },
	[CALL_FUNCTION] = { "function", PTD_FIELD_STRING, read_call_value, .flags = VALUE_LASTS },
	[CALL_SYSCALL] = { "syscall", PTD_FIELD_STRING, read_call_value, .flags = VALUE_LASTS },
	[CALL_DEPTH] = { "depth", PTD_FIELD_UNSIGNED, read_call_value, .flags = 0 },
	[CALL_DURATION] = { "duration", PTD_FIELD_UNSIGNED, read_call_value,
			    .flags = VALUE_NANOSECONDS },
	[CALL_SELF] = { "self", PTD_FIELD_UNSIGNED, read_call_value, .flags = VALUE_NANOSECONDS },
	[CALL_RETURNED] = { "returned", PTD_FIELD_BOOL, read_call_value, .flags = 0 },
};

static bool set_text(struct ptd_field *value, const char *text)
{
	if (text)
		*value = field_bytes(value->name, PTD_FIELD_STRING, text, strlen(text));
	return text;
}

static bool read_call_value(const struct value_def *def, const struct value_subject *subject,
			    struct ptd_field *value)
{
	const struct call *call = subject->extra;

	switch (def - call_values) {
	case CALL_EVENT:
		return set_text(value, call->event);
	case CALL_FUNCTION:
		return set_text(value, call->function->name);
	case CALL_SYSCALL:
		return call->function->is_syscall && set_text(value, call->function->name);
	case CALL_DEPTH:
		value->value = call->depth;
		return true;
	case CALL_DURATION:
		value->value = call->span;
		return call_has_duration(call);
	case CALL_SELF:
		value->value = call->span - call->in_callees;
		return call_has_duration(call);
	default:
		value->value = call->returned;
		return true;
	}
}

struct value_scope call_scope(struct value_scope events)
{
	events.extras = call_values;
	events.extra_count = CALL_VALUES;
	events.of_calls = true;
	return events;
}

void call_subject_init(struct call_subject *own, const struct call *call)
{
	own->context.task = call->task;
	own->entry.kind = PTD_EVENT_RECORD;
	own->entry.timed = call->timed;
	own->entry.cpu = call->cpu;
	own->entry.pid = call->pid;
	own->entry.tid = call->tid;
	own->entry.time = call->time;
	own->entry.context = &own->context;
	own->subject = (struct value_subject){ .event = &own->entry,
					       .fields = &call->fields,
					       .return_fields = &call->return_fields,
					       .extra = call };
}
