// SPDX-License-Identifier: GPL-2.0-only
#include "tracepoint/print_fmt.h"

bool format_read_head(const char *text, struct format_head *head)
{
	if (!take_text(&text, "name:"))
		return false;
	text += strspn(text, " \t");
	head->name = (struct span){ (const u8 *)text, strcspn(text, "\r\n") };
	text += head->name.size;
	if (!head->name.size || head->name.size > FORMAT_NAME_MAX || !take_text(&text, "ID:") ||
	    !take_decimal(&text, &head->id) || !take_text(&text, "format:"))
		return false;
	head->body = text;
	return true;
}

static const char *copy_printable(struct arena *arena, const void *text, size_t size)
{
	char *copy = arena_copy(arena, text, size);

	for (size_t i = 0; copy && i < size; i++)
		if (copy[i] < ' ' || copy[i] > '~')
			copy[i] = '?';
	return copy;
}

int tracepoint_compile(const char *system, const struct format_head *head,
		       const struct origin *origin, struct arena *arena,
		       const struct tracepoint **out, struct error *err)
{
	struct tracepoint *tp = arena_alloc(arena, sizeof(*tp));
	const char *text = head->body;

	if (!tp)
		return error_nomem(err);
	tp->origin = *origin;
	tp->system = copy_printable(arena, system, strlen(system));
	tp->name = copy_printable(arena, head->name.data, head->name.size);
	if (!tp->system || !tp->name)
		return error_nomem(err);

	int result = layout_parse(tp, &text, arena, err);

	if (result)
		return result;
	if (take_text(&text, "print fmt:") && print_fmt_compile(tp, text, arena) == PTD_E_NOMEM)
		return error_nomem(err);
	*out = tp;
	return 0;
}

const char *tracepoint_system(const struct tracepoint *tp)
{
	return tp->system;
}

const char *tracepoint_name(const struct tracepoint *tp)
{
	return tp->name;
}

const char *tracepoint_field_name(const struct tracepoint *tp, size_t index)
{
	if (index >= tp->field_count - tp->common_count)
		return NULL;
	return tp->fields[tp->common_count + index].name;
}

struct tracepoint_field_type tracepoint_field_type(const struct tracepoint_field *field)
{
	bool is_whole = field->shown_as == PTD_FIELD_STRING || field->shown_as == PTD_FIELD_BYTES;

	if (field->shape == SHAPE_STRINGS)
		return (struct tracepoint_field_type){ PTD_FIELD_STRING, true, 0 };
	if (field->shape != SHAPE_SCALAR && is_whole)
		return (struct tracepoint_field_type){ field->shown_as, false, 0 };
	if (field->shape != SHAPE_SCALAR && field->is_cpumask)
		return (struct tracepoint_field_type){ PTD_FIELD_UNSIGNED, true, 32 };
	return (struct tracepoint_field_type){ field->shown_as, field->shape != SHAPE_SCALAR,
					       8 * field->element.size };
}

struct tracepoint_field *field_named(const struct tracepoint *tp, struct span name)
{
	for (size_t i = 0; i < tp->field_count; i++)
		if (span_equals(name, tp->fields[i].name))
			return &tp->fields[i];
	return NULL;
}

const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tp, const char *name)
{
	return field_named(tp, span_of(name));
}

bool tracepoint_follows_print_fmt(const struct tracepoint *tp)
{
	return tp->steps;
}
