// SPDX-License-Identifier: GPL-2.0-only
#include "output/event_csv.h"

#include "data/layout.h"
#include "output/csv.h"
#include "output/event_columns.h"
#include "output/event_text.h"
#include "output/text_parts.h"

static void field_cell(const struct ptd_field *field, struct buf *out)
{
	buf_putc(out, ',');
	if (field->type != PTD_FIELD_NULL)
		csv_value(out, field);
}

static ALWAYS_INLINE void builtin_cells(const struct ptd_event *event, enum event_column first,
					enum event_column last, struct buf *out)
{
	for (enum event_column column = first; column <= last; column++) {
		struct ptd_field value;

		if (builtin_read(column_values[column], event, &value))
			field_cell(&value, out);
		else
			buf_putc(out, ',');
	}
}

/* Here an address of zero counts as none. */
static void render_location_cells(const struct ptd_event *event, struct buf *out)
{
	if (ptd_event_ip(event))
		builtin_cells(event, EVENT_COLUMN_IP, EVENT_COLUMN_DSO, out);
	else
		buf_puts(out, ",,,");
}

static void sample_cells(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct frame frame = { ptd_event_ip(event), event_space(event) };

	number_cell(out, event_is_sample(event), ptd_event_period(event));
	snippet_append(&printer->snippets, address_key(event, frame), out,
		       render_location_cells(event, out));
	if (!event_is_sample(event)) {
		buf_puts(out, ",,,");
		return;
	}

	/* Read directly, as three calls through the table are slow beside the rest of a row. */
	const struct sample_event *sample = &event->sample;

	hex_cell(out, sample->parts & PERF_SAMPLE_ADDR, sample->values->addr);
	number_cell(out, sample->parts & PERF_SAMPLE_WEIGHT_TYPE, event_weight(event));
	number_cell(out, sample->hw_id >= 0, (u64)sample->hw_id);
}

static void append_builtin(struct buf *cell, enum value_id id, const struct ptd_event *event)
{
	struct ptd_field value;

	if (builtin_read(id, event, &value)) {
		buf_putc(cell, ' ');
		buf_puts(cell, value.name);
		buf_putc(cell, '=');
		buf_field_value(cell, &value);
	}
}

void append_details(struct printer *printer, const struct ptd_event *event)
{
	struct buf *cell = &printer->cell;

	if (event_is_sample(event)) {
		if (event->sample.values->raw.size)
			append_builtin(cell, VALUE_RAW, event);
	} else if (event->kind == PTD_EVENT_RECORD) {
		for (enum value_id id = VALUE_DIRECTION; id <= VALUE_EXEC; id++)
			append_builtin(cell, id, event);
		field_list_clear(&printer->fields);
		record_fields(event->record, &printer->fields);
		text_fields(cell, &printer->fields, 0);
		if (printer->fields.failed)
			buf_fail(cell);
	} else {
		event_details_text(event, cell);
	}
}

/* `listed` are the fields that have no column. */
static void details_cell(struct printer *printer, const struct ptd_event *event,
			 struct field_list listed, struct buf *out)
{
	struct buf *cell = &printer->cell;

	cell->size = 0;
	text_fields(cell, &listed, 0);
	append_details(printer, event);
	buf_putc(out, ',');
	if (cell->size)
		buf_escape_csv(out, cell->data + 1, cell->size - 1);
}

static void field_cells(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct event_columns *columns = printer->options->table_columns;
	const size_t fetches = printer->options->fetches->args.count;
	const size_t own_columns = columns->first_fetched - columns->first_field;
	bool has_fields = event_is_sample(event) || event->kind == PTD_EVENT_PROBE;
	struct field_list own = has_fields ? *event_fields(event) : (struct field_list){ 0 };
	size_t fetched = event_is_sample(event) ? MIN(fetches, own.fields.count) : 0;

	own.fields.count -= fetched;

	size_t in_columns = is_only_event(columns, event) ? MIN(own_columns, own.fields.count) : 0;

	for (size_t i = 0; i < in_columns; i++)
		field_cell(&own.fields.items[i], out);
	buf_fill(out, ',', own_columns - in_columns);
	for (size_t i = 0; i < fetched; i++)
		field_cell(&own.fields.items[own.fields.count + i], out);
	buf_fill(out, ',', fetches - fetched);
	if (in_columns)
		own.fields.count = 0;
	if (columns->details != NO_COLUMN)
		details_cell(printer, event, own, out);
}

void event_csv(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const char *name = event_or_record_name(event);

	if (!event_has_row(printer->options->table_columns, event))
		return;
	buf_puts(out, event_kind_name(event->kind));
	number_cell(out, event->timed, event->time);
	snippet_append(&printer->snippets, thread_key(event, 0), out,
		       builtin_cells(event, EVENT_COLUMN_CPU, EVENT_COLUMN_COMM, out));
	snippet_append(&printer->snippets, name_key(NULL, (uintptr_t)name), out,
		       text_cell(out, name));
	if (!printer->options->probes_only)
		sample_cells(printer, event, out);
	field_cells(printer, event, out);
	buf_puts(out, "\r\n");
	if (printer->cell.failed)
		buf_fail(out);
}
