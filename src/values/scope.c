// SPDX-License-Identifier: GPL-2.0-only
#include "values/scope.h"

#include <stdio.h>

#include "base/escape.h"

#define FIELD_PREFIX "fields."
#define RETURN_FIELD_PREFIX "return_fields."

static bool makes_samples(const struct value_scope *scope, const struct event_type *type)
{
	const struct wire_attr *attr = &type->attr->wire;

	return !scope->trace_only && !(scope->trace && type->attr == scope->trace->event) &&
	       !(attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY);
}

static bool makes_hits(const struct value_scope *scope, const struct probe *probe)
{
	return scope->trace && scope->itrace->hits && probe->arg_count && probe->id <= UINT16_MAX;
}

bool scope_has_samples_of(const struct value_scope *scope, const struct event_type *type)
{
	return type->wanted && makes_samples(scope, type);
}

bool scope_has_hits_of(const struct value_scope *scope, const struct probe *probe)
{
	return makes_hits(scope, probe) && catalog_wants_probe(scope->catalog, probe);
}

/* `event` may be NULL. */
static void declare(struct value_census *census, const struct value_scope *scope, const char *event,
		    const char *name, struct tracepoint_field_type shape)
{
	const struct interned *known = string_table_add(&census->names, name, strlen(name));

	if (census->failed || !known ||
	    (known->number == census->fields.count &&
	     !vec_push(&census->fields, (struct field_decl){ .name = name }))) {
		census->failed = true;
		return;
	}

	struct field_decl *field = &census->fields.items[known->number];
	u32 types = (u32)BIT(shape.type);
	const struct field_cast *cast = scope->casts && types & INTEGER_TYPES
						? field_casts_find(scope->casts, event, name)
						: NULL;

	/* A value that its enum has no name for stays an integer. */
	if (cast)
		types = cast->float_size ? BIT(PTD_FIELD_FLOAT) : types | BIT(PTD_FIELD_STRING);
	field->types |= shape.is_array ? BIT(PTD_FIELD_ARRAY) : types;
	field->element_types |= shape.is_array ? types : 0;
	field->bits = MAX(field->bits, shape.bits);
	field->has_u64 |= shape.bits == 64 && shape.type != PTD_FIELD_SIGNED;
}

static void declare_number(struct value_census *census, const struct value_scope *scope,
			   const char *event, const char *name, enum ptd_field_type type, u8 bits)
{
	declare(census, scope, event, name, (struct tracepoint_field_type){ type, false, bits });
}

static void count_samples(struct value_census *census, const struct value_scope *scope,
			  const struct event_type *type)
{
	const struct tracepoint *tracepoint = type->tracepoint;
	const char *name;

	census->kinds |= BIT(PTD_EVENT_SAMPLE) | (scope->trace ? BIT(PTD_EVENT_PEBS) : 0);
	census->parts |= type->attr->wire.sample_type & ~(u64)(tracepoint ? PERF_SAMPLE_RAW : 0);
	for (size_t i = 0; tracepoint && (name = tracepoint_field_name(tracepoint, i)); i++)
		declare(census, scope, type->name, name,
			tracepoint_field_type(tracepoint_find_field(tracepoint, name)));
}

static void count_hits(struct value_census *census, const struct value_scope *scope,
		       const struct probe *probe)
{
	census->kinds |= BIT(PTD_EVENT_PROBE);
	for (const struct ptw_arg *arg = probe->args; arg < probe->args + probe->arg_count; arg++)
		declare_number(census, scope, probe->full_name, arg->name, arg->type, arg->bits);
}

static void count_fetches(struct value_census *census, const struct value_scope *scope,
			  const char *event)
{
	vec_for_each(arg, &scope->fetches->args) {
		const struct fetch_type *type = &arg->type;
		bool is_text = arg->source == FETCH_TEXT || arg->source == FETCH_COMM;
		const struct tracepoint_field_type shape = {
			is_text ? PTD_FIELD_STRING : type->field, !is_text && type->count,
			type->given && !type->by_name ? 8 * type->size : 64
		};

		declare(census, scope, event, arg->name, shape);
	}
}

/* What a trace can hold that no event or definition describes. */
static void count_trace(struct value_census *census, const struct value_scope *scope,
			bool chosen_only)
{
	const struct catalog *catalog = scope->catalog;
	const struct itrace *itrace = scope->itrace;
	bool all = !chosen_only || !catalog->filter->events.names.count;

	if (itrace->ptwrite && scope->trace->ptwrite && (all || catalog->ptwrite_wanted)) {
		census->kinds |= BIT(PTD_EVENT_PTWRITE);
		declare_number(census, scope, "ptwrite", "payload", PTD_FIELD_HEX, 64);
		declare_number(census, scope, "ptwrite", "size", PTD_FIELD_UNSIGNED, 8);
	}
	if (itrace->branches && (all || catalog->branches.type.wanted))
		census->kinds |= BIT(PTD_EVENT_BRANCH);
	if (itrace->transactions ||
	    (itrace->instructions && (all || catalog->instructions.type.wanted))) {
		census->kinds |= BIT(PTD_EVENT_INSTRUCTION);
		census->parts |= (itrace->frames ? PERF_SAMPLE_CALLCHAIN : 0) |
				 (itrace->last_branches ? PERF_SAMPLE_BRANCH_STACK : 0);
	}
	if (itrace->errors && all)
		census->kinds |= BIT(PTD_EVENT_ERROR);
	for (enum power_type type = POWER_PSB; type <= POWER_IFLAG; type++) {
		if (!(type < POWER_EVT ? itrace->power : itrace->interrupts))
			continue;

		const struct power_kind *kind =
			power_kind_of(&(struct power_event){ .type = type });

		if (!all && !filter_accepts_event(catalog->filter, kind->name))
			continue;
		census->kinds |= BIT(PTD_EVENT_POWER);
		for (size_t i = 0; i < POWER_VALUES_MAX && kind->values[i]; i++)
			declare_number(census, scope, kind->name, kind->values[i],
				       PTD_FIELD_UNSIGNED, 64);
	}
}

static void count_undefined_hits(struct value_census *census, const struct value_scope *scope)
{
	bool has_definitions = census->kinds & BIT(PTD_EVENT_PROBE);

	census->kinds |= BIT(PTD_EVENT_PROBE);
	for (unsigned int i = 0; i < PTW_ARGS_MAX; i++) {
		const char *name = probe_argument_name(NULL, i);

		/* Beside definitions such hits are rare, and must not blur the type of a field. */
		if (!has_definitions || !value_census_field(census, name, strlen(name)))
			declare_number(census, scope, NULL, name, PTD_FIELD_HEX, 64);
	}
	if (!has_definitions)
		census->expected = census->fields.count;
}

bool value_census_take(struct value_census *census, const struct value_scope *scope,
		       bool chosen_only)
{
	const struct catalog *catalog = scope->catalog;

	*census = (struct value_census){ .kinds = scope->records ? BIT(PTD_EVENT_RECORD) : 0 };
	vec_for_each(type, &catalog->types)
		if (chosen_only ? scope_has_samples_of(scope, *type) : makes_samples(scope, *type))
			count_samples(census, scope, *type);
	vec_for_each(probe, &catalog->probes.probes)
		if (chosen_only ? scope_has_hits_of(scope, *probe) : makes_hits(scope, *probe))
			count_hits(census, scope, *probe);
	vec_for_each(type, &catalog->types)
		if (chosen_only ? scope_has_samples_of(scope, *type) : makes_samples(scope, *type))
			count_fetches(census, scope, (*type)->name);
	if (!(census->kinds & BIT(PTD_EVENT_SAMPLE)))
		count_fetches(census, scope, NULL);
	census->described = census->fields.count;
	if (scope->trace)
		count_trace(census, scope, chosen_only);
	census->expected = census->fields.count;

	const bool all = !chosen_only || !catalog->filter->events.names.count;

	if (all && scope->trace && scope->trace->ptwrite && scope->itrace->hits)
		count_undefined_hits(census, scope);
	if (all && !scope->of_calls) {
		census->kinds |= BIT(PTD_EVENT_LOST);
		if (!value_census_field(census, "count", strlen("count")))
			declare_number(census, scope, NULL, "count", PTD_FIELD_UNSIGNED, 64);
	}
	return !census->failed;
}

bool value_census_has(const struct value_census *census, enum value_id id)
{
	const struct value_def *def = &builtin_values[id];
	u32 kinds = census->kinds & def->kinds;

	return id <= VALUE_EVENT || kinds & ~SAMPLE_KINDS ||
	       (kinds && (!def->parts || census->parts & def->parts));
}

const struct field_decl *value_census_field(const struct value_census *census, const char *name,
					    size_t length)
{
	const struct interned *known = string_table_find(&census->names, name, length);

	return known && known->number < census->fields.count ? &census->fields.items[known->number]
							     : NULL;
}

void value_census_free(struct value_census *census)
{
	vec_free(&census->fields);
	string_table_free(&census->names);
}

static bool offers(const struct value_scope *scope, const struct value_census *census,
		   enum value_id id)
{
	if (scope->of_calls)
		return id >= VALUE_TIME && id <= VALUE_EVENT;
	return id < BUILTIN_VALUES && value_census_has(census, id);
}

static const char *after_prefix(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) ? NULL : name + strlen(prefix);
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
	const char *returned =
		scope->of_calls ? after_prefix(ref->name, RETURN_FIELD_PREFIX) : NULL;
	const char *name = returned ? returned : after_prefix(ref->name, FIELD_PREFIX);
	struct span base = span_of(name ? name : ref->name), subscript;
	u64 index = 0;
	bool is_element = span_split(&base, '[', &subscript);

	if (is_element && !(span_strip_suffix(&subscript, "]") && span_to_u64(subscript, &index) &&
			    index < UINT32_MAX))
		return false;

	const struct field_decl *field =
		value_census_field(census, (const char *)base.data, base.size);

	if (!field || (is_element && !field->element_types))
		return false;
	*ref = (struct value_ref){ .name = ref->name,
				   .id = returned ? VALUE_RETURN_FIELD : VALUE_FIELD,
				   .field = field->name,
				   .flags = scope->of_calls && !name ? VALUE_OR_RETURNED : 0,
				   .element = is_element ? (u32)index + 1 : 0,
				   .types = is_element ? field->element_types : field->types,
				   .bits = field->bits };
	return true;
}

static bool find_common_field(struct value_ref *ref, const struct value_scope *scope)
{
	vec_for_each(type, &scope->catalog->types) {
		const struct tracepoint *tracepoint = scope->of_calls ? NULL : (*type)->tracepoint;
		const struct tracepoint_field *field =
			tracepoint ? tracepoint_find_field(tracepoint, ref->name) : NULL;

		if (field && after_prefix(ref->name, "common_")) {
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

/* Those of perf report 6.12 that are no named value. */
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
