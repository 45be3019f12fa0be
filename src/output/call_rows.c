// SPDX-License-Identifier: GPL-2.0-only
#include "output/call_rows.h"

#include "calls/call_values.h"
#include "output/event_json.h"
#include "output/json.h"
#include "output/text_parts.h"

#define LINE_START (COLUMN_COMM | COLUMN_TID | COLUMN_CPU | COLUMN_TIME)
#define DURATION_WIDTH 15

/* Deeper calls show their depth as a number, or output would grow with its square. */
#define INDENTED_DEPTH_MAX 100

void text_members(struct buf *out, const struct ptd_field *group, const char *separator)
{
	for (size_t i = 0; i < group->count; i++) {
		buf_puts(out, i ? separator : "");
		buf_text_string(out, group->elements[i].name);
		buf_putc(out, '=');
		text_value(out, &group->elements[i]);
	}
}

static void call_text(struct printer *printer, const struct call *call,
		      const struct ptd_event *entry, struct buf *out)
{
	text_line_start(printer, entry, LINE_START, out);

	size_t start = out->size;

	if (call_has_duration(call))
		buf_commit(out, put_literal(put_microseconds(buf_reserve(out, 2 * DIGITS_MAX),
							     call->span),
					    " us"));
	else
		buf_puts(out, call->returned ? "-" : "no return");
	buf_align_right(out, start, DURATION_WIDTH);
	buf_fill(out, ' ', 2 + 2 * (size_t)MIN(call->depth, INDENTED_DEPTH_MAX));
	if (call->depth > INDENTED_DEPTH_MAX)
		buf_printf(out, "[%u] ", call->depth);
	snippet_append(&printer->snippets, name_key(call->function, 0), out,
		       buf_text_string(out, call->function->name));
	if (call->fields.count) {
		buf_putc(out, '(');
		text_members(out, &call->fields, ", ");
		buf_putc(out, ')');
	}
	if (call->return_fields.count) {
		buf_puts(out, " -> ");
		text_members(out, &call->return_fields, ", ");
	}
	buf_putc(out, '\n');
}

static void render_names(const struct call *call, struct buf *out)
{
	json_string(out, "event", call->event);
	json_string(out, "function", call->function->key);
	if (call->function->is_syscall)
		json_string(out, "syscall", call->function->name);
}

static void call_json(struct printer *printer, const struct call *call,
		      const struct ptd_event *entry, struct buf *out)
{
	snippet_append(&printer->snippets, thread_key(entry, UINT32_MAX), out,
		       event_json_head(entry, "call", out));
	json_known(out, call->timed, call->time);
	snippet_append(&printer->snippets, name_key(call->function, (uintptr_t)call->event), out,
		       render_names(call, out));
	json_unsigned(out, "depth", call->depth);
	json_key(out, "duration");
	json_known(out, call_has_duration(call), call->span);
	json_key(out, "self");
	json_known(out, call_has_duration(call), call->span - call->in_callees);
	json_bool(out, "returned", call->returned);
	json_key(out, "fields");
	json_field(out, &call->fields);
	json_key(out, "return_fields");
	if (call->returned)
		json_field(out, &call->return_fields);
	else
		buf_puts(out, "null");
	buf_puts(out, "}\n");
}

void print_call(struct printer *printer, const struct call *call, struct buf *out)
{
	struct call_subject own;

	call_subject_init(&own, call);
	if (printer->options->format == FORMAT_TEXT)
		call_text(printer, call, &own.entry, out);
	else
		call_json(printer, call, &own.entry, out);
}

void print_call_trouble(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	if (printer->options->format == FORMAT_JSONL)
		event_json(printer, event, out);
	if (printer->options->format != FORMAT_TEXT)
		return;
	text_line_start(printer, event, LINE_START, out);
	buf_printf(out, "%*s  %s\n", DURATION_WIDTH, event_kind_name(event->kind),
		   ptd_event_reason(event));
}
