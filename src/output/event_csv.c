// SPDX-License-Identifier: GPL-2.0-only
#include "output/event_csv.h"

#include "output/csv.h"
#include "output/event_json.h"
#include "output/event_text.h"
#include "output/text_parts.h"

static const char *const common_columns[] = {
	"kind", "time", "cpu", "pid", "tid", "comm", "event"
};
static const char *const sample_columns[] = { "period", "ip",	  "sym",  "dso",
					      "addr",	"weight", "hw_id" };
static const char details_column[] = "fields";

static size_t own_field_count(const struct print_options *options)
{
	size_t count = options->csv_probe ? options->csv_probe->arg_count : 0;

	while (options->csv_tracepoint && tracepoint_field_name(options->csv_tracepoint, count))
		count++;
	return count;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* A field called "pid" must not pass for the event's. */
static void field_heading(const struct print_options *options, const char *name, struct buf *out)
{
	bool is_taken = is_among(name, common_columns, ARRAY_SIZE(common_columns)) ||
			!strcmp(name, details_column) ||
			(!options->probes_only &&
			 is_among(name, sample_columns, ARRAY_SIZE(sample_columns)));

	buf_puts(out, is_taken ? ",field_" : ",");
	buf_escape_csv(out, name, strlen(name));
}

void event_csv_header(const struct print_options *options, struct buf *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(common_columns); i++)
		buf_printf(out, "%s%s", i ? "," : "", common_columns[i]);
	for (size_t i = 0; i < ARRAY_SIZE(sample_columns) && !options->probes_only; i++)
		buf_printf(out, ",%s", sample_columns[i]);
	for (unsigned int i = 0; i < own_field_count(options); i++)
		field_heading(options,
			      options->csv_probe
				      ? options->csv_probe->args[i].name
				      : tracepoint_field_name(options->csv_tracepoint, i),
			      out);
	vec_for_each(fetch, &options->fetches->args)
		field_heading(options, fetch->name, out);
	if (options->csv_details)
		buf_printf(out, ",%s", details_column);
	buf_puts(out, "\r\n");
}

static void field_cell(struct printer *printer, const struct ptd_field *field, struct buf *out)
{
	buf_putc(out, ',');
	if (field->type == PTD_FIELD_STRING) {
		buf_escape_csv(out, field->bytes, field->count);
	} else if (field->type == PTD_FIELD_CHAR) {
		buf_escape_csv(out, &(u8){ (u8)field->value }, 1);
	} else if (field->type == PTD_FIELD_ARRAY || field->type == PTD_FIELD_STRUCT) {
		printer->cell.size = 0;
		text_value(&printer->cell, field);
		buf_escape_csv(out, printer->cell.data, printer->cell.size);
	} else if (field->type != PTD_FIELD_NULL) {
		text_value(out, field);
	}
}

static void render_location_cells(const struct ptd_event *event, struct buf *out)
{
	u64 ip = ptd_event_ip(event);

	hex_cell(out, ip, ip);
	text_cell(out, ip ? ptd_event_symbol(event) : NULL);
	text_cell(out, ip ? ptd_event_dso(event) : NULL);
}

static void sample_cells(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct sample_event *sample = event_is_sample(event) ? &event->sample : NULL;
	const struct frame frame = { ptd_event_ip(event), event_space(event) };

	number_cell(out, sample, ptd_event_period(event));
	snippet_append(&printer->snippets, address_key(event, frame), out,
		       render_location_cells(event, out));
	if (!sample) {
		buf_puts(out, ",,,");
		return;
	}
	hex_cell(out, sample->parts & PERF_SAMPLE_ADDR, sample->values->addr);
	number_cell(out, sample->parts & PERF_SAMPLE_WEIGHT_TYPE,
		    sample->parts & PERF_SAMPLE_WEIGHT_STRUCT ? (u32)sample->values->weight
							      : sample->values->weight);
	number_cell(out, sample->hw_id >= 0, (u64)sample->hw_id);
}

static bool has_own_columns(const struct print_options *options, const struct ptd_event *event)
{
	if (event->kind == PTD_EVENT_PROBE)
		return options->csv_probe && event->probe.probe == options->csv_probe;
	return event_is_sample(event) && options->csv_tracepoint && event->sample.type &&
	       event->sample.type->tracepoint == options->csv_tracepoint;
}

/* `listed` are the fields that have no column. */
static void details_cell(struct printer *printer, const struct ptd_event *event,
			 struct field_list listed, struct buf *out)
{
	struct buf *cell = &printer->cell;

	cell->size = 0;
	text_fields(cell, &listed, 0);
	event_details_text(event, cell);
	if (event_is_sample(event) && event->sample.values->raw.size &&
	    !(event->sample.type && event->sample.type->tracepoint)) {
		buf_puts(cell, " raw=");
		buf_hex_bytes(cell, event->sample.values->raw.data, event->sample.values->raw.size);
	}
	buf_putc(out, ',');
	if (cell->size)
		buf_escape_csv(out, cell->data + 1, cell->size - 1);
}

static void field_cells(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct print_options *options = printer->options;
	bool has_fields = event_is_sample(event) || event->kind == PTD_EVENT_PROBE;
	struct field_list own = has_fields ? *event_fields(event) : (struct field_list){ 0 };
	size_t fetched =
		event_is_sample(event) ? MIN(options->fetches->args.count, own.fields.count) : 0;
	size_t columns = own_field_count(options);

	own.fields.count -= fetched;

	size_t in_columns = has_own_columns(options, event) ? MIN(columns, own.fields.count) : 0;

	for (size_t i = 0; i < in_columns; i++)
		field_cell(printer, &own.fields.items[i], out);
	buf_fill(out, ',', columns - in_columns);
	for (size_t i = 0; i < fetched; i++)
		field_cell(printer, &own.fields.items[own.fields.count + i], out);
	buf_fill(out, ',', options->fetches->args.count - fetched);
	if (in_columns)
		own.fields.count = 0;
	if (options->csv_details)
		details_cell(printer, event, own, out);
}

void event_csv(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct print_options *options = printer->options;
	const char *name = event->kind == PTD_EVENT_RECORD
				   ? ptd_record_type_name(event->record->type)
				   : ptd_event_name(event);

	if (!options->csv_details && !has_own_columns(options, event))
		return;
	buf_puts(out, event_kind_name(event->kind));
	number_cell(out, event->timed, event->time);
	snippet_append(&printer->snippets, thread_key(event, 0), out,
		       render_thread_cells(event, out));
	snippet_append(&printer->snippets, name_key(NULL, (uintptr_t)name), out,
		       text_cell(out, name));
	if (!options->probes_only)
		sample_cells(printer, event, out);
	field_cells(printer, event, out);
	buf_puts(out, "\r\n");
	if (printer->cell.failed)
		buf_fail(out);
}
