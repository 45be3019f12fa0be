// SPDX-License-Identifier: GPL-2.0-only
#include "values/scope.h"

#include <stdio.h>

#include "base/escape.h"
#include "values/census.h"
#include "values/field_value.h"

#define RETURN_FIELD_PREFIX "return_fields."

static bool offers(const struct value_scope *scope, const struct value_census *census,
		   enum value_id id)
{
	if (scope->of_calls)
		return id >= VALUE_TIME && id <= VALUE_EVENT;
	return id < BUILTIN_VALUES && value_census_has(census, id);
}

static bool find_extra(struct value_ref *ref, const struct value_scope *scope)
{
	for (size_t i = 0; i < scope->extra_count; i++) {
		const struct value_def *def = &scope->extras[i];

		if (!strcmp(def->name, ref->name)) {
			*ref = ref_to(def, VALUE_EXTRA);
			return true;
		}
	}
	return false;
}

static bool find_field(struct value_ref *ref, const struct value_scope *scope,
		       const struct value_census *census)
{
	struct span name = span_of(ref->name);
	const bool is_returned = scope->of_calls && span_take_prefix(&name, RETURN_FIELD_PREFIX);
	const bool has_prefix = is_returned || span_take_prefix(&name, FIELD_PREFIX);
	u32 element;

	if (!field_take_subscript(&name, &element))
		return false;

	const struct field_decl *field =
		value_census_field(census, (const char *)name.data, name.size);

	if (!field || (element && !field->element_types))
		return false;
	*ref = (struct value_ref){ .name = ref->name,
				   .id = is_returned ? VALUE_RETURN_FIELD : VALUE_FIELD,
				   .field = field->name,
				   .flags = scope->of_calls && !has_prefix ? VALUE_OR_RETURNED : 0,
				   .element = element,
				   .types = element ? field->element_types : field->types,
				   .bits = field->bits };
	return true;
}

static bool find_common_field(struct value_ref *ref, const struct value_scope *scope)
{
	vec_for_each(type, &scope->catalog->types) {
		const struct tracepoint *tracepoint = scope->of_calls ? NULL : (*type)->tracepoint;
		const struct tracepoint_field *field =
			tracepoint ? tracepoint_find_field(tracepoint, ref->name) : NULL;

		if (field && span_starts_with(span_of(ref->name), COMMON_FIELD_PREFIX)) {
			const struct tracepoint_field_type shape = tracepoint_field_type(field);

			*ref = (struct value_ref){ .name = ref->name,
						   .id = VALUE_COMMON_FIELD,
						   .field = ref->name,
						   .types = (u32)BIT(shape.type),
						   .bits = shape.bits };
			return true;
		}
	}
	return false;
}

static bool find_value(struct value_ref *ref, const struct value_scope *scope,
		       const struct value_census *census)
{
	const char *name = ref->name;
	enum value_id id = builtin_value_named(name);
	bool is_builtin = offers(scope, census, id);
	bool is_first = is_builtin && builtin_values[id].flags & VALUE_BEFORE_FIELDS &&
			!strcmp(name, builtin_values[id].name);

	if (!is_first && find_field(ref, scope, census))
		return true;
	if (is_builtin) {
		*ref = builtin_ref(id);
		ref->name = name;
	}
	return is_builtin;
}

static void list_name(struct buf *list, const char *prefix, const char *name)
{
	buf_puts(list, list->size ? ", " : "");
	buf_puts(list, prefix);
	buf_text_string(list, name);
}

/* The commonest come first, in case the message has no room for all. */
static void list_names(struct buf *list, const struct value_scope *scope,
		       const struct value_census *census)
{
	for (size_t i = 0; i < scope->extra_count; i++)
		if (!offers(scope, census, builtin_value_named(scope->extras[i].name)))
			list_name(list, "", scope->extras[i].name);
	for (enum value_id id = 0; id < BUILTIN_VALUES; id++)
		if (builtin_values[id].flags & VALUE_BEFORE_FIELDS && offers(scope, census, id))
			list_name(list, "", builtin_values[id].name);
	vec_for_each(field, &census->fields) {
		struct value_ref ref = { .name = field->name };
		bool is_hidden = find_extra(&ref, scope) ||
				 (find_value(&ref, scope, census) && ref.id != VALUE_FIELD);

		list_name(list, is_hidden ? FIELD_PREFIX : "", field->name);
	}
	for (enum value_id id = 0; id < BUILTIN_VALUES; id++) {
		const struct value_def *def = &builtin_values[id];

		if (!(def->flags & VALUE_BEFORE_FIELDS) && offers(scope, census, id) &&
		    !value_census_field(census, def->name, strlen(def->name)))
			list_name(list, "", def->name);
	}
}

/* The sort keys of perf report 6.12 that have no named value here. */
static bool is_perfs_sort_key(const char *name)
{
	static const char *const keys[] = {
		"parent",
		"socket",
		"trace",
		"symbol_size",
		"dso_size",
		"cgroup_id",
		"ipc_null",
		"ipc_lbr",
		"local_p_stage_cyc",
		"p_stage_cyc",
		"simd",
		"type",
		"typeoff",
		"typecln",
		"symbol_iaddr",
		"sample",
		"overhead",
		"overhead_sys",
		"overhead_us",
		"overhead_guest_sys",
		"overhead_guest_us",
		"overhead_children",
		"weight1",
		"weight2",
		"weight3",
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(name, keys[i]))
			return true;
	return false;
}

static int refuse_name(const struct value_scope *scope, const struct value_census *census,
		       bool is_chosen, const char *option, const char *name, struct error *err)
{
	const char *const cut = " and more";
	struct buf list = { 0 };

	error_set(err, "%s: no event has a value called '%.64s'%s; %s ", option, name,
		  !strcmp(option, "--sort") && is_perfs_sort_key(name)
			  ? ", a sort key of perf report that ptdump does not have"
			  : "",
		  is_chosen ? "the chosen events have" : "this recording has");

	const size_t used = strlen(err->message);
	const size_t room = MESSAGE_MAX - MIN(used + strlen(cut) + 1, MESSAGE_MAX);

	list_names(&list, scope, census);
	if (list.size > room) {
		const char *comma = memrchr(list.data, ',', room);

		list.size = comma ? (size_t)(comma - list.data) : 0;
		buf_puts(&list, cut);
	}
	snprintf(err->message + used, MESSAGE_MAX - used, "%s", buf_string(&list));

	bool failed = list.failed;

	buf_free(&list);
	return failed ? error_nomem(err) : PTD_E_ARGUMENT;
}

int value_resolve(struct value_ref *ref, const struct value_scope *scope, const char *option,
		  const char *name, struct error *err)
{
	struct value_census chosen = { 0 }, all = { 0 };
	int result = 0;

	*ref = (struct value_ref){ .name = name };
	if (find_extra(ref, scope))
		return 0;

	/* Where a name could mean two things, the events that --event chose decide. */
	if (!value_census_take(&chosen, scope, true) || !value_census_take(&all, scope, false))
		result = error_nomem(err);
	else if (!find_value(ref, scope, &chosen) && !find_value(ref, scope, &all) &&
		 !find_common_field(ref, scope))
		result = scope->catalog->filter->events.names.count && chosen.kinds
				 ? refuse_name(scope, &chosen, true, option, name, err)
				 : refuse_name(scope, &all, false, option, name, err);
	value_census_free(&chosen);
	value_census_free(&all);
	return result;
}

int value_resolve_number(struct value_ref *ref, const struct value_scope *scope, const char *option,
			 const char *name, struct error *err)
{
	int result = value_resolve(ref, scope, option, name, err);

	if (!result && !(ref->types & NUMBER_TYPES))
		return error_fail(err, PTD_E_ARGUMENT, "%s needs a number, and '%s' is not one",
				  option, name);
	ref->numbered = scope->casts;
	return result;
}
