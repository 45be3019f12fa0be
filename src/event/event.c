// SPDX-License-Identifier: GPL-2.0-only
#include "event/event.h"

#include "event/locate.h"
#include "probe/registers.h"

static void load_registers(struct fetch_state *state, const struct sample_regs *regs, bool swap,
			   u64 valid)
{
	state->abi = regs->abi;
	state->present = regs->mask & valid;
	for (u64 left = state->present; left; left &= left - 1)
		sample_register(regs, swap, lowest_bit(left), &state->registers[lowest_bit(left)]);
}

/* The interrupt registers are those at the event; the stack dump goes with the user registers. */
static void add_fetched(const struct ptd_event *event, struct field_list *fields)
{
	const struct sample_event *sample = &event->sample;
	const struct sample *values = sample->values;
	const struct sample_regs *user = &values->user_regs;
	const struct calling_convention *convention =
		calling_convention(event->scratch->arch, user->abi);
	struct fetch_state state = { .swap = event->scratch->memory_is_big_endian !=
					     HOST_IS_BIG_ENDIAN,
				     .comm = event->context->task->comm };
	u64 user_mask = 0;

	if (!values->intr_regs.abi || event_space(event) == SPACE_USER) {
		load_registers(&state, user, values->swap, UINT64_MAX);
		user_mask = state.present;
	}
	if (values->intr_regs.abi)
		load_registers(&state, &values->intr_regs, values->swap,
			       sample_valid_registers(sample));
	state.present |= user_mask;
	if (convention &&
	    sample_register(user, values->swap, convention->stack_pointer, &state.stack_address))
		state.stack = values->stack;
	fetch_set_evaluate(event->scratch->fetches, &state, fields);
}

static void add_sample_fields(const struct ptd_event *event, struct field_list *fields)
{
	const struct sample_event *sample = &event->sample;

	if (sample->type && sample->type->tracepoint && sample->parts & PERF_SAMPLE_RAW)
		tracepoint_fields(sample->type->tracepoint, sample->values->raw, fields);
	if (event->scratch->fetches->args.count)
		add_fetched(event, fields);
}

const struct field_list *event_fields(const struct ptd_event *event)
{
	struct field_list *fields = &event->scratch->fields;

	if (event->scratch->fields_of == event)
		return fields;
	event->scratch->fields_of = event;
	field_list_clear(fields);
	if (event_is_sample(event)) {
		add_sample_fields(event, fields);
	} else if (event->kind == PTD_EVENT_PROBE) {
		for (unsigned int i = 0; i + 1 < event->probe.hit->count; i++)
			field_list_add(fields, probe_argument(&event->probe, i));
	} else if (event->kind == PTD_EVENT_PTWRITE) {
		field_list_add(fields,
			       field_number("payload", PTD_FIELD_HEX, event->ptwrite.word.payload));
		field_list_add(fields,
			       field_number("size", PTD_FIELD_UNSIGNED, event->ptwrite.word.size));
	} else if (event->kind == PTD_EVENT_POWER) {
		const char *const *names = power_kind_of(&event->power)->values;

		for (size_t i = 0; i < POWER_VALUES_MAX && names[i]; i++)
			if (!(event->power.absent & BIT(i)))
				field_list_add(fields, field_number(names[i], PTD_FIELD_UNSIGNED,
								    event->power.values[i]));
	} else if (event->kind == PTD_EVENT_LOST && event->lost.count) {
		field_list_add(fields,
			       field_number("count", PTD_FIELD_UNSIGNED, event->lost.count));
	}
	if (event->scratch->casts)
		event->scratch->fields_are_cast =
			field_casts_apply(event->scratch->casts, ptd_event_name(event), fields);
	return fields;
}

bool event_scratch_failed(const struct event_scratch *scratch)
{
	return scratch->fields.failed || scratch->text.failed ||
	       (scratch->binaries && binaries_out_of_memory(scratch->binaries));
}

void event_scratch_free(struct event_scratch *scratch)
{
	field_list_free(&scratch->fields);
	buf_free(&scratch->text);
}

enum ptd_event_kind ptd_event_kind(const struct ptd_event *event)
{
	return event->kind;
}

bool ptd_event_time(const struct ptd_event *event, uint64_t *time)
{
	if (event->timed)
		*time = event->time;
	return event->timed;
}

int32_t ptd_event_cpu(const struct ptd_event *event)
{
	return event->cpu;
}

int32_t ptd_event_pid(const struct ptd_event *event)
{
	return event->pid;
}

int32_t ptd_event_tid(const struct ptd_event *event)
{
	return event->tid;
}

const char *ptd_event_comm(const struct ptd_event *event)
{
	return event->context->task->comm;
}

const char *ptd_event_name(const struct ptd_event *event)
{
	switch (event->kind) {
	case PTD_EVENT_SAMPLE:
	case PTD_EVENT_PEBS:
	case PTD_EVENT_INSTRUCTION:
		return event->sample.type ? event->sample.type->name : NULL;
	case PTD_EVENT_PROBE:
		return event->probe.probe ? event->probe.probe->full_name : NULL;
	case PTD_EVENT_PTWRITE:
		return "ptwrite";
	case PTD_EVENT_BRANCH:
		return event->branch.type->name;
	case PTD_EVENT_POWER:
		return power_kind_of(&event->power)->name;
	case PTD_EVENT_LOST:
		return event->lost.probe.probe ? event->lost.probe.probe->full_name : NULL;
	default:
		return NULL;
	}
}

uint64_t ptd_event_ip(const struct ptd_event *event)
{
	switch (event->kind) {
	case PTD_EVENT_SAMPLE:
	case PTD_EVENT_PEBS:
	case PTD_EVENT_INSTRUCTION:
		return event->sample.values->ip;
	case PTD_EVENT_BRANCH:
		return event->branch.from;
	case PTD_EVENT_POWER:
		return event->power.ip;
	case PTD_EVENT_PROBE:
		return event->probe.hit->words[0].ip;
	case PTD_EVENT_PTWRITE:
		return event->ptwrite.word.ip;
	case PTD_EVENT_LOST:
		return event->lost.ip;
	case PTD_EVENT_ERROR:
		return event->error.ip;
	default:
		return 0;
	}
}

const char *ptd_event_symbol(const struct ptd_event *event)
{
	const struct symbol *symbol =
		event_locate(event, ptd_event_ip(event), event_space(event)).symbol;

	return symbol ? symbol->name : NULL;
}

const char *ptd_event_dso(const struct ptd_event *event)
{
	const struct mapping *mapping =
		event_mapping(event, ptd_event_ip(event), event_space(event));

	return mapping ? binary_name(mapping->binary) : NULL;
}

uint64_t ptd_event_branch_target(const struct ptd_event *event)
{
	return event->kind == PTD_EVENT_BRANCH ? event->branch.to : 0;
}

uint32_t ptd_event_branch_flags(const struct ptd_event *event)
{
	return event->kind == PTD_EVENT_BRANCH ? event->branch.flags : 0;
}

uint64_t ptd_event_period(const struct ptd_event *event)
{
	return event_is_sample(event) ? event->sample.values->period
				      : event->kind == PTD_EVENT_BRANCH;
}

const char *ptd_event_reason(const struct ptd_event *event)
{
	if (event->kind == PTD_EVENT_ERROR)
		return trace_error_text(event->error.code);
	return event->kind == PTD_EVENT_LOST ? event->lost.reason : NULL;
}

const struct ptd_field *ptd_event_field(const struct ptd_event *event, const char *name)
{
	return field_list_find(event_fields(event), name);
}

const struct ptd_field *ptd_event_field_at(const struct ptd_event *event, size_t index)
{
	const struct field_list *list = event_fields(event);

	return index < list->fields.count ? &list->fields.items[index] : NULL;
}
