// SPDX-License-Identifier: GPL-2.0-only
#include "output/event_json.h"

#include <inttypes.h>

#include "data/layout.h"
#include "data/sample_fields.h"
#include "output/flow_output.h"
#include "output/json.h"
#include "output/stack_json.h"
#include "probe/registers.h"

/* The sample_type bits behind VALUE_ADDR to VALUE_CODE_PAGE_SIZE. Most samples have none. */
#define MEMBER_PARTS                                                                    \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC |            \
	 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE | \
	 PERF_SAMPLE_CODE_PAGE_SIZE)

static void id_or_null(struct buf *out, s32 id)
{
	if (id < 0)
		buf_puts(out, "null");
	else
		buf_unsigned(out, (u32)id);
}

void event_json_head(const struct ptd_event *event, const char *kind, struct buf *out)
{
	buf_puts(out, "{\"kind\":");
	buf_json_string(out, kind);
	json_key(out, "cpu");
	id_or_null(out, event->cpu);
	json_key(out, "pid");
	id_or_null(out, event->pid);
	json_key(out, "tid");
	id_or_null(out, event->tid);
	json_string(out, "comm", event->context->task->comm);
	json_key(out, "time");
}

static void render_probe_name(const struct probe_event *probe, struct buf *out)
{
	json_string(out, "event", probe->probe ? probe->probe->full_name : NULL);
	json_unsigned(out, "probe_id", header_id(probe->hit->words[0].payload));
}

static void probe_json(struct printer *printer, const struct probe_event *probe, struct buf *out)
{
	const struct probe_labels *labels = printer_labels(printer, probe, "\"", "\":");
	const struct hit *hit = probe->hit;

	if (unlikely(!labels)) {
		buf_fail(out);
		return;
	}
	snippet_append(&printer->snippets, name_key(probe->probe, hit->words[0].payload), out,
		       render_probe_name(probe, out));

	const size_t room = (PTW_ARGS_MAX + 2) * (LABEL_SIZE + DIGITS_MAX);
	char *at = put_literal(put_json_key(buf_reserve(out, room), "fields"), "{");

	for (unsigned int i = 0; i + 1 < hit->count; i++) {
		struct ptd_field value = probe_argument(probe, i);

		at = put_label(at, &labels->arguments[i].label);
		if (value.type == PTD_FIELD_HEX) {
			at = put_json_hex(at, value.value);
		} else if (value.type != PTD_FIELD_CHAR) {
			at = value.type == PTD_FIELD_SIGNED ? put_signed(at, (s64)value.value)
							    : put_unsigned(at, value.value);
		} else {
			buf_commit(out, at);
			json_field(out, &value);
			at = buf_reserve(out, room);
		}
		*at++ = i + 2 < hit->count ? ',' : '}';
	}
	at = probe->verified ? put_literal(at, ",\"verified\":true")
			     : put_literal(at, ",\"verified\":false");
	buf_commit(out, at);
}

static void ptwrite_json(const struct ptd_event *event, struct buf *out)
{
	const struct ptwrite_event *ptwrite = &event->ptwrite;

	if (event_is_cast(event) && event_fields(event)->fields.count) {
		json_key(out, "payload");
		json_field(out, event_fields(event)->fields.items);
	} else {
		json_hex(out, "payload", ptwrite->word.payload);
	}
	json_unsigned(out, "size", ptwrite->word.size);
	if (ptwrite->word.has_ip)
		json_hex(out, "ip", ptwrite->word.ip);
	else
		json_string(out, "ip", NULL);
	if (ptwrite->after_gap)
		json_bool(out, "after_gap", true);
}

static void lost_json(const struct lost_event *lost, struct buf *out)
{
	json_string(out, "reason", lost->reason);
	if (lost->record)
		json_unsigned(out, "count", lost->count);
	if (lost->probe.hit)
		render_probe_name(&lost->probe, out);
}

char *put_any_json_names(char *at, const char *prefix, struct located place, struct buf *out)
{
	buf_commit(out, at);
	buf_printf(out, ",\"%ssym\":", prefix);
	json_string_value(out, place.symbol ? place.symbol->name : NULL);
	if (place.symbol)
		buf_printf(out, ",\"%ssymoff\":%" PRIu64, prefix, place.offset);
	buf_printf(out, ",\"%sdso\":", prefix);
	json_string_value(out, place.range->dso);
	return buf_reserve(out, LINE_ROOM);
}

static void wide_register_json(const char *low_half, u64 low, u64 high, struct buf *out)
{
	buf_append(out, low_half, strlen(low_half) - strlen("_lo"));

	char *at = put_literal(buf_reserve(out, 3 * DIGITS_MAX), "\":\"0x");

	at = high ? put_hex_digits(put_hex(at, high), low, 16) : put_hex(at, low);
	buf_commit(out, put_literal(at, "\""));
}

/* The two halves of an XMM register become one value. */
static void registers_json(const struct ptd_event *event, const struct sample_regs *regs, u64 valid,
			   struct buf *out)
{
	bool swap = event->sample.values->swap;

	if (!regs->abi) {
		buf_puts(out, "null");
		return;
	}
	buf_putc(out, '{');
	for (u64 left = regs->mask, value = 0, high; left; left &= left - 1) {
		unsigned int bit = lowest_bit(left);
		const char *name = register_in_sample(event->scratch->arch, regs->abi, bit)->name;

		sample_register(regs, swap, bit, &value);
		buf_puts(out, left == regs->mask ? "\"" : ",\"");
		if (name[0] == 'x' && strstr(name, "_lo") && valid >> bit & 1 &&
		    sample_register(regs, swap, bit + 1, &high)) {
			wide_register_json(name, value, high, out);
			left &= left - 1;
			continue;
		}
		buf_puts(out, name);
		buf_puts(out, "\":");
		if (valid >> bit & 1)
			buf_commit(out, put_json_hex(buf_reserve(out, JSON_MEMBER_MAX), value));
		else
			buf_puts(out, "null");
	}
	buf_putc(out, '}');
}

static void builtins_json(const struct ptd_event *event, enum value_id first, enum value_id last,
			  struct buf *out)
{
	for (enum value_id id = first; id <= last; id++) {
		struct ptd_field value;

		if (!builtin_read(id, event, &value))
			continue;

		char *at = put_literal(buf_reserve(out, JSON_MEMBER_MAX), ",\"");

		for (const char *name = value.name; *name; name++)
			*at++ = *name;
		buf_commit(out, put_literal(at, "\":"));
		json_field(out, &value);
	}
}

static void processor_state_json(struct printer *printer, const struct ptd_event *event,
				 struct buf *out)
{
	const struct sample_event *sample = &event->sample;

	if (sample->parts & PERF_SAMPLE_BRANCH_STACK) {
		field_list_clear(&printer->fields);
		branch_stack_field(sample->values, &printer->fields);
		json_key(out, "branch_stack");
		if (printer->fields.failed)
			buf_fail(out);
		else
			json_field(out, printer->fields.fields.items);
	}
	if (sample->parts & PERF_SAMPLE_REGS_USER) {
		json_key(out, "uregs");
		registers_json(event, &sample->values->user_regs, UINT64_MAX, out);
	}
	if (sample->parts & PERF_SAMPLE_REGS_INTR) {
		json_key(out, "iregs");
		registers_json(event, &sample->values->intr_regs, sample_valid_registers(sample),
			       out);
	}
}

/* The names of fields are those of a format or a fetch argument, and last as long as the run. */
static void fields_json(struct printer *printer, const struct field_list *list, struct buf *out)
{
	json_key(out, "fields");
	buf_putc(out, '{');
	vec_for_each(field, &list->fields) {
		snippet_append(&printer->snippets, name_key(NULL, (uintptr_t)field->name), out,
			       (buf_json_string(out, field->name), buf_putc(out, ':')));
		json_field(out, field);
		buf_putc(out, ',');
	}
	out->size -= list->fields.count && !out->failed;
	buf_putc(out, '}');
}

static void sample_json(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct sample_event *sample = &event->sample;
	const struct sample *values = sample->values;
	bool has_format = sample->type && sample->type->tracepoint;

	snippet_append(&printer->snippets, name_key(sample->type, 0), out,
		       json_string(out, "event", ptd_event_name(event)));
	if (values->id)
		json_unsigned(out, "id", values->id);
	if (sample->hw_id >= 0)
		json_unsigned(out, "hw_id", (u64)sample->hw_id);
	if (sample_has_period(event))
		json_unsigned(out, "period", values->period);
	if (event_has_ip(event))
		json_place(event, ((struct frame){ values->ip, event_space(event) }), "ip", "",
			   out);
	if (unlikely(event->kind == PTD_EVENT_INSTRUCTION && sample->tsx))
		builtins_json(event, VALUE_TSX, VALUE_TSX, out);
	if (unlikely(sample->ipc.cycles))
		ipc_json(sample->ipc, out);
	if (sample->parts & MEMBER_PARTS)
		builtins_json(event, VALUE_ADDR, VALUE_CODE_PAGE_SIZE, out);
	if (sample->parts & PERF_SAMPLE_CGROUP)
		json_string(out, "cgroup", sample->cgroup);
	stack_json(printer, event, out);
	processor_state_json(printer, event, out);
	if (!has_format && sample->parts & PERF_SAMPLE_RAW)
		builtins_json(event, VALUE_RAW, VALUE_RAW, out);
	if (has_format || printer->options->fetches->args.count)
		fields_json(printer, event_fields(event), out);
}

static void cast_probe_json(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	render_probe_name(&event->probe, out);
	fields_json(printer, event_fields(event), out);
	json_bool(out, "verified", event->probe.verified);
}

static void record_json(struct printer *printer, const struct ptd_record *record, struct buf *out)
{
	field_list_clear(&printer->fields);
	record_fields(record, &printer->fields);
	json_string(out, "type", ptd_record_type_name(record->type));
	json_unsigned(out, "type_id", record->type);
	json_unsigned(out, "offset", record->offset);
	json_unsigned(out, "size", record->size);
	json_unsigned(out, "misc", record->misc);
	json_key(out, "fields");
	json_fields(out, &printer->fields);
	if (printer->fields.failed)
		buf_fail(out);
}

void event_json_start(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	snippet_append(&printer->snippets, thread_key(event, event->kind), out,
		       event_json_head(event, event_kind_name(event->kind), out));
	if (likely(event->timed))
		buf_unsigned(out, event->time);
	else
		buf_puts(out, "null");
}

void event_json_rest(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	switch (event->kind) {
	case PTD_EVENT_SAMPLE:
	case PTD_EVENT_PEBS:
	case PTD_EVENT_INSTRUCTION:
		sample_json(printer, event, out);
		break;
	case PTD_EVENT_PROBE:
		if (event_is_cast(event))
			cast_probe_json(printer, event, out);
		else
			probe_json(printer, &event->probe, out);
		break;
	case PTD_EVENT_PTWRITE:
		ptwrite_json(event, out);
		break;
	case PTD_EVENT_LOST:
		lost_json(&event->lost, out);
		break;
	case PTD_EVENT_ERROR:
		json_string(out, "message", ptd_event_reason(event));
		json_unsigned(out, "offset", event->error.offset);
		json_hex(out, "ip", event->error.ip);
		break;
	case PTD_EVENT_BRANCH:
		branch_json(printer, event, out);
		break;
	case PTD_EVENT_POWER:
		power_json(event, out);
		fields_json(printer, event_fields(event), out);
		break;
	case PTD_EVENT_RECORD:
		record_json(printer, event->record, out);
		builtins_json(event, VALUE_DIRECTION, VALUE_EXEC, out);
		break;
	}
	buf_puts(out, "}\n");
}

void event_json(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	event_json_start(printer, event, out);
	event_json_rest(printer, event, out);
}
