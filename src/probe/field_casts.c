// SPDX-License-Identifier: GPL-2.0-only
#include "probe/field_casts.h"

#include <fnmatch.h>

static int parse_type(struct field_casts *casts, struct span type, struct field_cast *cast,
		      struct error *err)
{
	struct span file;

	if (span_equals(type, "float") || span_equals(type, "double")) {
		cast->float_size = span_equals(type, "float") ? sizeof(float) : sizeof(double);
		return 0;
	}
	if (span_starts_with(type, "{"))
		return enum_type_parse(&cast->names, type, &casts->arena, err);
	if (!span_split(&type, '@', &file) || !type.size || !file.size)
		return error_fail(err, PTD_E_ARGUMENT,
				  "the type is float, double, ENUM@FILE or {NAME,NAME=NUMBER,...}");

	const char *name = span_copy(&casts->arena, type), *path = span_copy(&casts->arena, file);

	return name && path ? enum_type_load(&cast->names, name, path, &casts->arena, err)
			    : error_nomem(err);
}

static int parse_cast(struct field_casts *casts, struct span text, struct field_cast *cast,
		      struct error *err)
{
	struct span type, event = text;

	if (!span_split(&event, '=', &type))
		return error_fail(err, PTD_E_ARGUMENT, "write [EVENT.]FIELD=TYPE");

	struct span field = event;
	bool has_event = span_split_last(&event, '.', &field);

	if (!span_is_name(span_trim(field), ""))
		return error_fail(err, PTD_E_ARGUMENT, "'%.*s' is not a field's name",
				  SPAN_ARG(field));
	cast->field = span_copy(&casts->arena, span_trim(field));
	cast->event = has_event ? span_copy(&casts->arena, span_trim(event)) : NULL;
	if (!cast->field || (has_event && !cast->event))
		return error_nomem(err);
	return parse_type(casts, span_trim(type), cast, err);
}

int field_casts_add(struct field_casts *casts, const char *text, struct error *err)
{
	struct span trimmed = span_trim_input(span_of(text));
	struct field_cast cast = { 0 };
	struct error cause;
	int result = parse_cast(casts, trimmed, &cast, &cause);

	if (!result && !vec_push(&casts->list, cast))
		result = error_nomem(&cause);
	if (!result)
		return 0;
	vec_free(&cast.names.enumerators);
	return error_fail(err, result, "--as %.*s: %s", SPAN_ARG(trimmed), cause.message);
}

bool field_cast_names(const struct field_cast *cast, const char *event, const char *field)
{
	if (strcmp(cast->field, field) != 0)
		return false;
	if (!cast->event || !event)
		return !cast->event;

	const char *colon = strchr(event, ':');

	return !fnmatch(cast->event, colon && !strchr(cast->event, ':') ? colon + 1 : event, 0);
}

const struct field_cast *field_casts_find(const struct field_casts *casts, const char *event,
					  const char *field)
{
	for (size_t i = casts->list.count; i--;)
		if (field_cast_names(&casts->list.items[i], event, field))
			return &casts->list.items[i];
	return NULL;
}

static void cast_number(const struct field_cast *cast, struct ptd_field *field)
{
	if (!field_is_number(field))
		return;
	if (cast->float_size) {
		*field = field_float(field->name, field->value, cast->float_size);
		return;
	}

	const struct enumerator *found = enum_type_find(&cast->names, field->value);

	if (found)
		*field = field_bytes(field->name, PTD_FIELD_STRING, found->name.data,
				     found->name.size);
}

static void cast_field(const struct field_cast *cast, struct ptd_field *field,
		       struct field_list *list)
{
	if (field->type != PTD_FIELD_ARRAY) {
		cast_number(cast, field);
		return;
	}

	struct ptd_field *elements = arena_alloc(&list->storage, field->count * sizeof(*elements));

	if (!elements) {
		list->failed = true;
		return;
	}
	for (size_t i = 0; i < field->count; i++) {
		elements[i] = field->elements[i];
		cast_number(cast, &elements[i]);
	}
	field->elements = elements;
}

bool field_casts_apply(const struct field_casts *casts, const char *event,
		       struct field_list *fields)
{
	bool applied = false;

	vec_for_each(field, &fields->fields) {
		const struct field_cast *cast = field_casts_find(casts, event, field->name);

		if (cast) {
			cast_field(cast, field, fields);
			applied = true;
		}
	}
	return applied;
}

void field_casts_free(struct field_casts *casts)
{
	vec_for_each(cast, &casts->list)
		vec_free(&cast->names.enumerators);
	vec_free(&casts->list);
	arena_free(&casts->arena);
}
