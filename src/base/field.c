// SPDX-License-Identifier: GPL-2.0-only
#include "base/field.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"

struct ptd_field field_float(const char *name, u64 bits, size_t size)
{
	struct ptd_field field = {
		.name = name, .type = PTD_FIELD_FLOAT, .count = (u32)size, .value = bits
	};
	union {
		u32 bits;
		float real;
	} narrow = { (u32)bits };

	if (size == sizeof(float))
		field.real = narrow.real;
	return field;
}

void field_list_group(struct field_list *list, size_t first, const char *name,
		      enum ptd_field_type type)
{
	size_t count = list->fields.count - first;
	struct ptd_field *elements = arena_alloc(&list->storage, count * sizeof(*elements));

	list->fields.count = first;
	if (!elements) {
		list->failed = true;
		return;
	}
	if (count)
		memcpy(elements, list->fields.items + first, count * sizeof(*elements));
	field_list_add(list, field_group(name, type, elements, count));
}

const struct ptd_field *field_member(const struct ptd_field *group, const char *name)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->elements[i].name && !strcmp(group->elements[i].name, name))
			return &group->elements[i];
	return NULL;
}

static bool has_bytes(const struct ptd_field *field)
{
	return field->type == PTD_FIELD_STRING || field->type == PTD_FIELD_BYTES;
}

static bool has_elements(const struct ptd_field *field)
{
	return field->type == PTD_FIELD_ARRAY || field->type == PTD_FIELD_STRUCT;
}

static size_t deep_size(const struct ptd_field *fields, size_t count)
{
	size_t size = count * sizeof(*fields);

	for (size_t i = 0; i < count; i++)
		if (has_bytes(&fields[i]))
			size += align_up(fields[i].count, sizeof(u64));
		else if (has_elements(&fields[i]))
			size += deep_size(fields[i].elements, fields[i].count);
	return size;
}

/* What the fields point to goes to `room`. Returns the room that is left. */
static char *deep_copy(struct ptd_field *copies, const struct ptd_field *fields, size_t count,
		       char *room)
{
	for (size_t i = 0; i < count; i++) {
		const struct ptd_field *field = &fields[i];

		copies[i] = *field;
		if (has_bytes(field) && field->count) {
			copies[i].bytes = memcpy(room, field->bytes, field->count);
			room += align_up(field->count, sizeof(u64));
		} else if (has_elements(field)) {
			struct ptd_field *elements = (void *)room;

			copies[i].elements = elements;
			room = deep_copy(elements, field->elements, field->count,
					 (char *)(elements + field->count));
		}
	}
	return room;
}

bool field_group_extend(struct ptd_field *group, const struct ptd_field *fields, size_t count)
{
	if (!count)
		return true;

	struct ptd_field *all =
		malloc(deep_size(group->elements, group->count) + deep_size(fields, count));

	if (!all)
		return false;

	char *room = (char *)(all + group->count + count);

	room = deep_copy(all, group->elements, group->count, room);
	deep_copy(all + group->count, fields, count, room);
	free((void *)group->elements);
	group->elements = all;
	group->count += (u32)count;
	return true;
}

const struct ptd_field *field_list_find(const struct field_list *list, const char *name)
{
	struct ptd_field all =
		field_group(NULL, PTD_FIELD_STRUCT, list->fields.items, list->fields.count);

	return field_member(&all, name);
}

void field_list_free(struct field_list *list)
{
	vec_free(&list->fields);
	arena_free(&list->storage);
}

static const struct ptd_field *or_null_field(const struct ptd_field *field)
{
	static const struct ptd_field null_field = { .type = PTD_FIELD_NULL };

	return field ? field : &null_field;
}

const char *ptd_field_name(const struct ptd_field *field)
{
	return or_null_field(field)->name;
}

enum ptd_field_type ptd_field_type(const struct ptd_field *field)
{
	return or_null_field(field)->type;
}

uint64_t ptd_field_u64(const struct ptd_field *field)
{
	return field && field_is_number(field) ? field->value : 0;
}

int64_t ptd_field_s64(const struct ptd_field *field)
{
	return (s64)ptd_field_u64(field);
}

double ptd_field_double(const struct ptd_field *field)
{
	if (ptd_field_type(field) == PTD_FIELD_FLOAT)
		return field->real;
	return ptd_field_type(field) == PTD_FIELD_SIGNED ? (double)ptd_field_s64(field)
							 : (double)ptd_field_u64(field);
}

const char *ptd_field_bytes(const struct ptd_field *field, size_t *size)
{
	field = or_null_field(field);
	*size = has_bytes(field) ? field->count : 0;
	if (!has_bytes(field))
		return NULL;
	return field->bytes ? field->bytes : "";
}

const struct ptd_field *ptd_field_element(const struct ptd_field *field, size_t index)
{
	return field && has_elements(field) && index < field->count ? &field->elements[index]
								    : NULL;
}

const struct ptd_field *ptd_field_member(const struct ptd_field *field, const char *name)
{
	return name && ptd_field_type(field) == PTD_FIELD_STRUCT ? field_member(field, name) : NULL;
}

/* The fewest digits that read back as the same number, and never as an integer. */
static void print_float(struct buf *out, const struct ptd_field *field)
{
	bool is_narrow = field->count == sizeof(float);
	char text[32] = "nan";

	for (int digits = is_narrow ? FLT_DIG : DBL_DIG;
	     !isnan(field->real) && digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, field->real);
		if ((is_narrow ? strtof(text, NULL) : strtod(text, NULL)) == field->real)
			break;
	}
	buf_puts(out, text);
	buf_puts(out, text[strspn(text, "-0123456789")] ? "" : ".0");
}

void buf_field_value(struct buf *out, const struct ptd_field *field)
{
	switch (field->type) {
	case PTD_FIELD_UNSIGNED:
	case PTD_FIELD_BOOL:
	case PTD_FIELD_CHAR:
		buf_unsigned(out, field->value);
		break;
	case PTD_FIELD_SIGNED:
		buf_signed(out, (s64)field->value);
		break;
	case PTD_FIELD_HEX:
		buf_0x(out, field->value);
		break;
	case PTD_FIELD_FLOAT:
		print_float(out, field);
		break;
	case PTD_FIELD_STRING:
		buf_escape_text(out, field->bytes, field->count);
		break;
	case PTD_FIELD_BYTES:
		buf_hex_bytes(out, field->bytes, field->count);
		break;
	default:
		break;
	}
}
