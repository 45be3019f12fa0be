// SPDX-License-Identifier: GPL-2.0-only
#include "output/json.h"

#include <math.h>

void json_string_value(struct buf *b, const char *text)
{
	if (text)
		buf_json_string(b, text);
	else
		buf_puts(b, "null");
}

/* A byte above ASCII is taken for Latin-1, so that the string has one character, of that code. */
static void json_char(struct buf *b, u8 code)
{
	const u8 utf8[] = { 0xc0 | code >> 6, 0x80 | (code & 0x3f) };

	if (code < 0x80)
		buf_escape_json(b, &code, 1);
	else
		buf_escape_json(b, utf8, sizeof(utf8));
}

static void json_group(struct buf *b, const struct ptd_field *group)
{
	bool is_object = group->type == PTD_FIELD_STRUCT;

	buf_putc(b, is_object ? '{' : '[');
	for (size_t i = 0; i < group->count; i++) {
		if (i)
			buf_putc(b, ',');
		if (is_object) {
			buf_json_string(b, group->elements[i].name);
			buf_putc(b, ':');
		}
		json_field(b, &group->elements[i]);
	}
	buf_putc(b, is_object ? '}' : ']');
}

void json_field(struct buf *b, const struct ptd_field *field)
{
	switch (field->type) {
	case PTD_FIELD_NULL:
		buf_puts(b, "null");
		break;
	case PTD_FIELD_UNSIGNED:
		buf_unsigned(b, field->value);
		break;
	case PTD_FIELD_SIGNED:
		buf_signed(b, (s64)field->value);
		break;
	case PTD_FIELD_HEX:
		buf_commit(b, put_json_hex(buf_reserve(b, JSON_MEMBER_MAX), field->value));
		break;
	case PTD_FIELD_FLOAT:
		/* JSON has no number for "nan", "inf" and "-inf". */
		buf_puts(b, isfinite(field->real) ? "" : "\"");
		buf_field_value(b, field);
		buf_puts(b, isfinite(field->real) ? "" : "\"");
		break;
	case PTD_FIELD_BOOL:
		buf_puts(b, field->value ? "true" : "false");
		break;
	case PTD_FIELD_CHAR:
		json_char(b, (u8)field->value);
		break;
	case PTD_FIELD_STRING:
		buf_escape_json(b, field->bytes, field->count);
		break;
	case PTD_FIELD_BYTES:
		buf_putc(b, '"');
		buf_hex_bytes(b, field->bytes, field->count);
		buf_putc(b, '"');
		break;
	case PTD_FIELD_ARRAY:
	case PTD_FIELD_STRUCT:
		json_group(b, field);
		break;
	}
}

void json_fields(struct buf *b, const struct field_list *list)
{
	struct ptd_field all =
		field_group(NULL, PTD_FIELD_STRUCT, list->fields.items, list->fields.count);

	json_group(b, &all);
}
