// SPDX-License-Identifier: GPL-2.0-only
#include "base/field.h"

#include <string.h>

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

const char *ptd_field_name(const struct ptd_field *field)
{
	return field->name;
}

enum ptd_field_type ptd_field_type(const struct ptd_field *field)
{
	return field->type;
}

uint64_t ptd_field_u64(const struct ptd_field *field)
{
	return field_is_number(field) ? field->value : 0;
}

int64_t ptd_field_s64(const struct ptd_field *field)
{
	return (s64)ptd_field_u64(field);
}

const char *ptd_field_bytes(const struct ptd_field *field, size_t *size)
{
	bool has_bytes = field->type == PTD_FIELD_STRING || field->type == PTD_FIELD_BYTES;

	*size = has_bytes ? field->count : 0;
	if (!has_bytes)
		return NULL;
	return field->bytes ? field->bytes : "";
}

const struct ptd_field *ptd_field_element(const struct ptd_field *field, size_t index)
{
	bool has_elements = field->type == PTD_FIELD_ARRAY || field->type == PTD_FIELD_STRUCT;

	return has_elements && index < field->count ? &field->elements[index] : NULL;
}
