/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of a table of events. They depend on the recording's events, never on its rows. */
#ifndef PTD_OUTPUT_EVENT_COLUMNS_H
#define PTD_OUTPUT_EVENT_COLUMNS_H

#include "output/table.h"
#include "values/census.h"

#define NO_COLUMN SIZE_MAX

/* The first columns of every table, and then those of `script`. */
enum event_column {
	EVENT_COLUMN_KIND,
	EVENT_COLUMN_TIME,
	EVENT_COLUMN_CPU,
	EVENT_COLUMN_PID,
	EVENT_COLUMN_TID,
	EVENT_COLUMN_COMM,
	EVENT_COLUMN_EVENT,

	EVENT_COLUMN_PERIOD,
	EVENT_COLUMN_IP,
	EVENT_COLUMN_SYM,
	EVENT_COLUMN_DSO,
	EVENT_COLUMN_ADDR,
	EVENT_COLUMN_WEIGHT,
	EVENT_COLUMN_HW_ID,

	/* Only in Parquet, and if there are branches. */
	EVENT_COLUMN_TO,
	EVENT_COLUMN_TO_SYM,
	EVENT_COLUMN_TO_DSO,
	EVENT_COLUMN_FLAGS,

	BUILTIN_COLUMNS
};

static const enum value_id column_values[BUILTIN_COLUMNS] = {
	VALUE_KIND,   VALUE_TIME,   VALUE_CPU, VALUE_PID,    VALUE_TID,	   VALUE_COMM,
	VALUE_EVENT,  VALUE_PERIOD, VALUE_IP,  VALUE_SYM,    VALUE_DSO,	   VALUE_ADDR,
	VALUE_WEIGHT, VALUE_HW_ID,  VALUE_TO,  VALUE_TO_SYM, VALUE_TO_DSO, VALUE_FLAGS,
};

struct event_columns {
	VEC(struct table_column) list;
	size_t first_field;   /* the columns before it are those of enum event_column */
	size_t first_fetched; /* one for each argument of --fetch */
	size_t details;	      /* text for what has no column of its own; or NO_COLUMN */
	size_t stack;	      /* or NO_COLUMN */

	/* Set if just one probe or tracepoint is shown. Only then do fields get CSV columns. */
	const struct probe *only_probe;
	const struct tracepoint *only_tracepoint;

	struct value_census census; /* in Parquet, field N of it has column `first_field` + N */
	struct arena arena;
};

/* With `probes_only`, those of `ptwrite`. False if memory ran out. Free them either way. */
bool event_columns_plan(struct event_columns *columns, const struct value_scope *scope,
			enum output_format format, bool probes_only);
void event_columns_free(struct event_columns *columns);

static inline bool is_only_event(const struct event_columns *columns, const struct ptd_event *event)
{
	if (event->kind == PTD_EVENT_PROBE)
		return columns->only_probe && event->probe.probe == columns->only_probe;
	return columns->only_tracepoint && event_tracepoint(event) == columns->only_tracepoint;
}

/* A table that --event has narrowed to one probe or tracepoint holds nothing else. */
static inline bool event_has_row(const struct event_columns *columns, const struct ptd_event *event)
{
	return columns->details != NO_COLUMN || is_only_event(columns, event);
}

static inline struct table_column table_column_of_field(const struct field_decl *field)
{
	return (struct table_column){ field->name, field->types, field->element_types,
				      .is_narrow = !field->has_u64 };
}

#endif
