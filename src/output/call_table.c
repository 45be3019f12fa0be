// SPDX-License-Identifier: GPL-2.0-only
#include "output/call_table.h"

#include "output/call_rows.h"
#include "output/event_columns.h"

#define NUMBER_COLUMN(name)                                      \
	{                                                        \
		name, BIT(PTD_FIELD_UNSIGNED), .is_narrow = true \
	}
#define NAME_COLUMN(name)                                       \
	{                                                       \
		name, BIT(PTD_FIELD_STRING), .text_lasts = true \
	}

static const struct table_column first_columns[] = {
	NAME_COLUMN("kind"),	{ "time", BIT(PTD_FIELD_UNSIGNED), .is_narrow = false },
	NUMBER_COLUMN("cpu"),	NUMBER_COLUMN("pid"),
	NUMBER_COLUMN("tid"),	NAME_COLUMN("comm"),
	NAME_COLUMN("event"),	NAME_COLUMN("function"),
	NUMBER_COLUMN("depth"), NUMBER_COLUMN("duration"),
	NUMBER_COLUMN("self"),	{ "returned", BIT(PTD_FIELD_BOOL), .is_narrow = true },
};

static const char *const group_names[PAIR_ENDS] = { "fields", "return_fields" };

/* A name that is taken gets its group's as a prefix, again if need be. */
static bool add_field_column(struct call_table *own, struct column_names *names,
			     const struct field_decl *field, enum pair_end end)
{
	struct table_column column = table_column_of_field(field);

	while (column_name_is_taken(names, own->columns.items, own->columns.count, column.name)) {
		char *name = arena_alloc(&own->arena,
					 strlen(group_names[end]) + strlen(column.name) + 2);

		if (!name)
			return false;
		stpcpy(stpcpy(stpcpy(name, group_names[end]), "."), column.name);
		column.name = name;
	}
	return vec_push(&own->columns, column) &&
	       vec_push(&own->fields, (struct call_field_column){ field->name, end });
}

static bool add_field_columns(struct call_table *own, const struct pairing *pairing)
{
	const struct value_scope scope = event_setup_scope(&pairing->setup);
	struct value_census census;
	struct column_names names = { 0 };
	bool has_memory = value_census_take(&census, &scope, false);

	for (enum pair_end end = 0; end < PAIR_ENDS && has_memory; end++) {
		struct string_table at_end = { 0 };

		has_memory = pairing_list_fields(pairing, end, &at_end);
		vec_for_each(field, &census.fields)
			if (has_memory &&
			    string_table_find(&at_end, field->name, strlen(field->name)))
				has_memory = add_field_column(own, &names, field, end);
		string_table_free(&at_end);
	}
	has_memory &= !names.lowered.failed;
	column_names_free(&names);
	value_census_free(&census);
	return has_memory;
}

bool call_table_plan(struct call_table *own, const struct pairing *pairing,
		     enum output_format format)
{
	*own = (struct call_table){ .has_field_texts = format == FORMAT_CSV,
				    .has_syscall = pairing->boundaries.has_raw_syscalls };
	if (!vec_reserve(&own->columns, ARRAY_SIZE(first_columns) + PAIR_ENDS + 1))
		return false;
	memcpy(own->columns.items, first_columns, sizeof(first_columns));
	own->columns.count = ARRAY_SIZE(first_columns);
	for (enum pair_end end = 0; own->has_field_texts && end < PAIR_ENDS; end++)
		own->columns.items[own->columns.count++] =
			(struct table_column){ group_names[end], .types = BIT(PTD_FIELD_STRING) };
	if (own->has_syscall)
		own->columns.items[own->columns.count++] =
			(struct table_column)NAME_COLUMN("syscall");
	return (own->has_field_texts || add_field_columns(own, pairing)) &&
	       (own->cells = calloc(own->columns.count, sizeof(*own->cells)));
}

static struct ptd_field number_or_null(bool is_known, u64 value)
{
	return field_number(NULL, is_known ? PTD_FIELD_UNSIGNED : PTD_FIELD_NULL, value);
}

static struct ptd_field text_or_null(const char *text)
{
	return text ? field_bytes(NULL, PTD_FIELD_STRING, text, strlen(text)) : field_null(NULL);
}

void call_table_row(struct call_table *own, const struct table *table, const struct call *call,
		    struct buf *out)
{
	const struct ptd_field *groups[PAIR_ENDS] = { &call->fields, &call->return_fields };
	struct ptd_field *cell = own->cells;

	*cell++ = text_or_null("call");
	*cell++ = number_or_null(call->timed, call->time);
	*cell++ = number_or_null(call->cpu >= 0, (u64)call->cpu);
	*cell++ = number_or_null(call->pid >= 0, (u64)call->pid);
	*cell++ = number_or_null(call->tid >= 0, (u64)call->tid);
	*cell++ = text_or_null(call->task->comm);
	*cell++ = text_or_null(call->event);
	*cell++ = text_or_null(call->function->key);
	*cell++ = number_or_null(true, call->depth);
	*cell++ = number_or_null(call_has_duration(call), call->span);
	*cell++ = number_or_null(call_has_duration(call), call->span - call->in_callees);
	*cell++ = field_flag(NULL, call->returned);
	for (enum pair_end end = 0; own->has_field_texts && end < PAIR_ENDS; end++) {
		struct buf *text = &own->texts[end];

		text->size = 0;
		text_members(text, groups[end], " ");
		if (text->failed)
			buf_fail(out);
		*cell++ = text->size ? field_bytes(NULL, PTD_FIELD_STRING, text->data, text->size)
				     : field_null(NULL);
	}
	if (own->has_syscall)
		*cell++ = text_or_null(call->function->is_syscall ? call->function->name : NULL);
	vec_for_each(column, &own->fields) {
		const struct ptd_field *value = field_member(groups[column->end], column->field);

		*cell++ = value ? *value : field_null(NULL);
	}
	table_row(table, own->cells, out);
}

void call_table_free(struct call_table *own)
{
	vec_free(&own->columns);
	vec_free(&own->fields);
	free(own->cells);
	buf_free(&own->texts[PAIR_ENTRY]);
	buf_free(&own->texts[PAIR_EXIT]);
	arena_free(&own->arena);
}
