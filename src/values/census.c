// SPDX-License-Identifier: GPL-2.0-only
#include "values/census.h"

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

static bool counts_type(const struct value_scope *scope, const struct event_type *type,
			bool chosen_only)
{
	return chosen_only ? scope_has_samples_of(scope, type) : scope_makes_samples(scope, type);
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
static void count_trace(struct value_census *census, const struct value_scope *scope, bool all)
{
	const struct catalog *catalog = scope->catalog;
	const struct itrace *itrace = scope->itrace;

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
	const bool all = !chosen_only || !catalog->filter->events.names.count;

	*census = (struct value_census){ .kinds = scope->records ? BIT(PTD_EVENT_RECORD) : 0 };
	vec_for_each(type, &catalog->types)
		if (counts_type(scope, *type, chosen_only))
			count_samples(census, scope, *type);
	vec_for_each(probe, &catalog->probes.probes)
		if (chosen_only ? scope_has_hits_of(scope, *probe)
				: scope_makes_hits(scope, *probe))
			count_hits(census, scope, *probe);
	vec_for_each(type, &catalog->types)
		if (counts_type(scope, *type, chosen_only))
			count_fetches(census, scope, (*type)->name);
	if (!(census->kinds & BIT(PTD_EVENT_SAMPLE)))
		count_fetches(census, scope, NULL);
	if (scope->trace)
		count_trace(census, scope, all);
	census->expected = census->fields.count;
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
