// SPDX-License-Identifier: GPL-2.0-only
#include "output/event_columns.h"

#define DETAILS_NAME "fields"
#define STACK_NAME "stack"
#define CLASH_PREFIX "field_"

struct column_plan {
	struct event_columns *columns;
	bool is_parquet;
	bool has_stack;
	bool failed;
	struct column_names names;
};

static size_t add_column(struct column_plan *plan, struct table_column column)
{
	plan->failed |= !vec_push(&plan->columns->list, column);
	return plan->columns->list.count - 1;
}

static void add_builtin(struct column_plan *plan, enum value_id id)
{
	const struct value_ref ref = builtin_ref(id);

	add_column(plan, (struct table_column){ ref.name, ref.types, .is_narrow = ref.bits < 64,
						.text_lasts = ref.flags & VALUE_LASTS });
}

/* SQL engines ignore case, and need every name to differ. */
static bool is_taken(struct column_plan *plan, const char *name)
{
	const struct event_columns *columns = plan->columns;
	int (*compare)(const char *, const char *) = plan->is_parquet ? strcasecmp : strcmp;

	if (plan->is_parquet &&
	    column_name_is_taken(&plan->names, columns->list.items, columns->list.count, name))
		return true;
	for (size_t i = 0; !plan->is_parquet && i < columns->first_field; i++)
		if (!compare(name, columns->list.items[i].name))
			return true;
	return !compare(name, DETAILS_NAME) || (plan->has_stack && !compare(name, STACK_NAME));
}

/* A field called "pid" must not pass for the event's. */
static void add_field(struct column_plan *plan, struct table_column column)
{
	while (!plan->failed && is_taken(plan, column.name)) {
		char *name = arena_alloc(&plan->columns->arena,
					 sizeof(CLASH_PREFIX) + strlen(column.name));

		plan->failed = !name;
		if (name)
			memcpy(put_literal(name, CLASH_PREFIX), column.name,
			       strlen(column.name) + 1);
		column.name = name;
	}
	add_column(plan, column);
}

static void find_only_event(struct event_columns *columns, const struct value_scope *scope)
{
	size_t count = 0;

	vec_for_each(type, &scope->catalog->types) {
		if (scope_has_samples_of(scope, *type)) {
			columns->only_tracepoint = (*type)->tracepoint;
			count++;
		}
	}
	vec_for_each(probe, &scope->catalog->probes.probes) {
		if (scope_has_hits_of(scope, *probe)) {
			columns->only_probe = *probe;
			count++;
		}
	}
	if (count != 1) {
		columns->only_probe = NULL;
		columns->only_tracepoint = NULL;
	}
}

static bool needs_details(const struct event_columns *columns, const struct value_scope *scope)
{
	const struct catalog *catalog = scope->catalog;

	return !(columns->only_probe || columns->only_tracepoint) ||
	       !catalog->filter->events.names.count ||
	       (scope->trace && (itrace_needs_flow(scope->itrace, scope->trace->branches) ||
				 (scope->itrace->ptwrite && catalog->ptwrite_wanted)));
}

/* CSV has no types. */
static void add_csv_fields(struct column_plan *plan, const struct fetch_set *fetches)
{
	struct event_columns *columns = plan->columns;
	const char *name;

	for (size_t i = 0; columns->only_probe && i < columns->only_probe->arg_count; i++)
		add_field(plan, (struct table_column){ .name = columns->only_probe->args[i].name });
	for (size_t i = 0; columns->only_tracepoint &&
			   (name = tracepoint_field_name(columns->only_tracepoint, i));
	     i++)
		add_field(plan, (struct table_column){ .name = name });
	columns->first_fetched = columns->list.count;
	vec_for_each(fetch, &fetches->args)
		add_field(plan, (struct table_column){ .name = fetch->name });
}

static void add_parquet_fields(struct column_plan *plan)
{
	struct event_columns *columns = plan->columns;

	for (size_t i = 0; i < columns->census.expected; i++)
		add_field(plan, table_column_of_field(&columns->census.fields.items[i]));
	columns->first_fetched = columns->list.count;
}

/* An argument has its own column even if a tracepoint has a field of its name. */
static void add_parquet_fetches(struct column_plan *plan, const struct value_scope *scope)
{
	struct value_census census;

	plan->failed |= !value_census_take(&census, scope, true);
	for (size_t i = 0; i < scope->fetches->args.count && !plan->failed; i++) {
		const char *name = scope->fetches->args.items[i].name;

		add_field(plan,
			  table_column_of_field(value_census_field(&census, name, strlen(name))));
	}
	value_census_free(&census);
}

bool event_columns_plan(struct event_columns *columns, const struct value_scope *scope,
			enum output_format format, bool probes_only)
{
	const bool is_parquet = format == FORMAT_PARQUET;
	struct column_plan plan = { columns, is_parquet, .has_stack = is_parquet && !probes_only };
	struct value_scope recorded = *scope;

	*columns = (struct event_columns){ .details = NO_COLUMN, .stack = NO_COLUMN };
	recorded.fetches = &(const struct fetch_set){ 0 };
	if (is_parquet && !value_census_take(&columns->census, &recorded, true))
		return false;
	find_only_event(columns, scope);
	columns->first_field = probes_only				       ? EVENT_COLUMN_PERIOD
			       : columns->census.kinds & BIT(PTD_EVENT_BRANCH) ? BUILTIN_COLUMNS
									       : EVENT_COLUMN_TO;
	for (size_t i = 0; i < columns->first_field; i++)
		add_builtin(&plan, column_values[i]);
	if (is_parquet) {
		add_parquet_fields(&plan);
		add_parquet_fetches(&plan, scope);
	} else {
		add_csv_fields(&plan, scope->fetches);
	}
	if (needs_details(columns, scope))
		columns->details =
			add_column(&plan, (struct table_column){ DETAILS_NAME,
								 .types = BIT(PTD_FIELD_STRING) });
	if (plan.has_stack)
		columns->stack = add_column(
			&plan, (struct table_column){ STACK_NAME, BIT(PTD_FIELD_ARRAY),
						      BIT(PTD_FIELD_STRING), .text_lasts = true });
	plan.failed |= plan.names.lowered.failed;
	column_names_free(&plan.names);
	return !plan.failed;
}

void event_columns_free(struct event_columns *columns)
{
	vec_free(&columns->list);
	value_census_free(&columns->census);
	arena_free(&columns->arena);
}
