// SPDX-License-Identifier: GPL-2.0-only
#include "output/field_lines.h"

#include "base/escape.h"

static void put_name(struct buf *out, const struct ptd_field *field)
{
	if (!field->name)
		return;
	buf_text_string(out, field->name);
	buf_puts(out, ": ");
}

static void put_group(struct buf *out, const struct ptd_field *group, const char *brackets)
{
	buf_putc(out, brackets[0]);
	for (size_t i = 0; i < group->count; i++) {
		buf_puts(out, i ? ", " : "");
		put_name(out, &group->elements[i]);
		field_inline(out, &group->elements[i]);
	}
	buf_putc(out, brackets[1]);
}

void field_inline(struct buf *out, const struct ptd_field *field)
{
	switch (field->type) {
	case PTD_FIELD_NULL:
		buf_puts(out, "unknown");
		break;
	case PTD_FIELD_BOOL:
		buf_puts(out, field->value ? "yes" : "no");
		break;
	case PTD_FIELD_ARRAY:
		put_group(out, field, "[]");
		break;
	case PTD_FIELD_STRUCT:
		put_group(out, field, "{}");
		break;
	default:
		buf_field_value(out, field);
	}
}

static bool needs_lines(const struct ptd_field *field)
{
	if (!field->name || !field->count)
		return false;
	return field->type == PTD_FIELD_STRUCT ||
	       (field->type == PTD_FIELD_ARRAY && field->elements[0].type == PTD_FIELD_STRUCT);
}

static void put_lines(struct buf *out, const char *margin, size_t depth,
		      const struct ptd_field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct ptd_field *field = &fields[i];

		buf_puts(out, margin);
		buf_fill(out, ' ', 2 * depth);
		if (needs_lines(field)) {
			buf_text_string(out, field->name);
			buf_puts(out, ":\n");
			put_lines(out, margin, depth + 1, field->elements, field->count);
		} else {
			put_name(out, field);
			field_inline(out, field);
			buf_putc(out, '\n');
		}
	}
}

void field_lines(struct buf *out, const char *margin, const struct field_list *list)
{
	out->failed |= list->failed;
	put_lines(out, margin, 0, list->fields.items, list->fields.count);
}
