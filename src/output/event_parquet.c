// SPDX-License-Identifier: GPL-2.0-only
#include "output/event_parquet.h"

#include "base/escape.h"
#include "output/event_columns.h"
#include "output/event_csv.h"
#include "output/parquet_row.h"
#include "output/text_parts.h"
#include "stacks/walk.h"

/* A built-in column holds a number, or the address of text that lasts, so its cell is one word. */
static ALWAYS_INLINE char *put_builtins(char *at, const struct ptd_event *event,
					enum event_column first, enum event_column last)
{
	for (enum event_column column = first; column <= last; column++) {
		struct ptd_field value;

		if (builtin_read(column_values[column], event, &value))
			at = put_cell(at, (u16)column,
				      value.type == PTD_FIELD_STRING ? (uintptr_t)value.bytes
								     : value.value);
	}
	return at;
}

static void render_thread(const struct ptd_event *event, struct buf *out)
{
	char *at = put_builtins(buf_reserve(out, BUILTIN_COLUMNS * CELL_SIZE), event,
				EVENT_COLUMN_KIND, EVENT_COLUMN_KIND);

	buf_commit(out, put_builtins(at, event, EVENT_COLUMN_CPU, EVENT_COLUMN_COMM));
}

/* An address in `column`, and its symbol and binary in the two after it. */
static ALWAYS_INLINE void place_cells(const struct ptd_event *event, struct frame frame,
				      enum event_column column, struct buf *out)
{
	const struct located place = frame_locate(event, frame);
	char *at = put_cell(buf_reserve(out, 3 * CELL_SIZE), (u16)column, frame.address);

	if (place.symbol)
		at = put_cell(at, (u16)(column + 1), (uintptr_t)place.symbol->name);
	if (place.range->dso)
		at = put_cell(at, (u16)(column + 2), (uintptr_t)place.range->dso);
	buf_commit(out, at);
}

static void render_flags(const struct event_columns *columns, const struct ptd_event *event,
			 struct buf *out)
{
	const struct ptd_field flags = event_builtin(VALUE_FLAGS, event);

	parquet_cell(out, EVENT_COLUMN_FLAGS, &columns->list.items[EVENT_COLUMN_FLAGS], &flags);
}

static bool has_branch_columns(const struct event_columns *columns, const struct ptd_event *event)
{
	return event->kind == PTD_EVENT_BRANCH && columns->first_field > EVENT_COLUMN_FLAGS;
}

static void branch_cells(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct branch_event *branch = &event->branch;

	place_cells(event, branch_target(branch), EVENT_COLUMN_TO, out);
	snippet_append(&printer->snippets, name_key(branch->type, branch->flags), out,
		       render_flags(printer->options->table_columns, event, out));
}

static void script_cells(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	if (event_has_ip(event))
		place_cells(event, (struct frame){ ptd_event_ip(event), event_space(event) },
			    EVENT_COLUMN_IP, out);
	if (has_branch_columns(printer->options->table_columns, event))
		branch_cells(printer, event, out);
	if (!event_is_sample(event))
		return;

	const struct sample_event *sample = &event->sample;
	char *at = buf_reserve(out, BUILTIN_COLUMNS * CELL_SIZE);

	if (sample_has_period(event))
		at = put_cell(at, EVENT_COLUMN_PERIOD, sample->values->period);
	if (sample->parts & (PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_TYPE))
		at = put_builtins(at, event, EVENT_COLUMN_ADDR, EVENT_COLUMN_WEIGHT);
	if (sample->hw_id >= 0)
		at = put_cell(at, EVENT_COLUMN_HW_ID, (u64)sample->hw_id);
	buf_commit(out, at);
}

static ALWAYS_INLINE void function_cell(const struct symbol *function, struct buf *out)
{
	char *at = buf_reserve(out, CELL_SIZE);

	buf_commit(out, function ? put_cell(at, 0, (uintptr_t)function->name) : put_cell_end(at));
}

static void inlined_cells(const struct inlined_call *call, struct buf *out)
{
	for (; call; call = call->outer)
		function_cell(call->function, out);
}

static void stack_cell(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const bool with_inlines = !event_stack_options(event)->no_inline;
	const size_t start = parquet_start_bytes(out, (u16)printer->options->table_columns->stack);
	struct stack_walk walk = stack_walk_start(event);
	struct stack_frame frame;

	while (stack_walk_next(&walk, &frame)) {
		const struct located place = stack_frame_locate(event, frame);

		inlined_cells(stack_frame_source(frame, place, with_inlines, false).inlined, out);
		function_cell(place.symbol, out);
	}
	parquet_end_bytes(out, start);
}

/* What a worker has found out about the fields with one name pointer. */
struct field_column {
	size_t number;	/* or NO_COLUMN */
	u32 word_types; /* BIT() of the types whose value is the cell's word */
};

static NOINLINE const struct field_column *
find_column(struct printer *printer, const struct ptd_field *field, const struct ptd_field *first)
{
	const struct event_columns *columns = printer->options->table_columns;
	const struct value_census *census = &columns->census;
	const struct field_decl *known =
		value_census_field(census, field->name, strlen(field->name));
	struct field_column *found = arena_alloc(&printer->arena, sizeof(*found));

	if (!found || !idmap_put(&printer->labels, (uintptr_t)field->name, found))
		return NULL;
	found->number = NO_COLUMN;

	/* A row has room for only the first of two fields with one name. */
	while (strcmp(first->name, field->name) != 0)
		first++;
	if (first != field || !known || known >= census->fields.items + census->expected)
		return found;
	found->number = columns->first_field + (size_t)(known - census->fields.items);

	const struct table_column *column = &columns->list.items[found->number];

	if (!column_is_list(column) && parquet_type_of(column) < PARQUET_DECIMAL)
		found->word_types = column->types;
	return found;
}

/* A field that the columns did not foresee goes to the details. */
static NOINLINE void any_field_cell(struct printer *printer, const struct ptd_field *field,
				    size_t number, struct buf *out)
{
	const struct table_column *columns = printer->options->table_columns->list.items;

	if (number != NO_COLUMN &&
	    BIT(field->type) & (columns[number].types | BIT(PTD_FIELD_NULL))) {
		parquet_cell(out, (u16)number, &columns[number], field);
		return;
	}
	buf_putc(&printer->cell, ' ');
	buf_text_string(&printer->cell, field->name);
	buf_putc(&printer->cell, '=');
	text_value(&printer->cell, field);
}

static void field_cells(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct field_list *list = event_fields(event);
	const struct ptd_field *fields = list->fields.items;
	const size_t count = list->fields.count;
	const size_t fetched =
		event_is_sample(event) ? MIN(printer->options->fetches->args.count, count) : 0;

	for (size_t i = 0; i < count - fetched; i++) {
		const struct field_column *column =
			idmap_get(&printer->labels, (uintptr_t)fields[i].name);

		if (unlikely(!column) && !(column = find_column(printer, &fields[i], fields)))
			buf_fail(out);
		else if (column->word_types >> fields[i].type & 1)
			parquet_word_cell(out, (u16)column->number, fields[i].value);
		else
			any_field_cell(printer, &fields[i], column->number, out);
	}
	for (size_t i = 0; i < fetched; i++)
		any_field_cell(printer, &fields[count - fetched + i],
			       printer->options->table_columns->first_fetched + i, out);
}

/* How the words of a probe's hits become cells, if each is a word in its column too. */
struct hit_columns {
	bool is_plain;
	struct {
		u64 mask;
		u64 sign_bit; /* zero unless it is signed */
		u16 number;
	} arguments[PTW_ARGS_MAX];
};

static NOINLINE const struct hit_columns *plan_hits(struct printer *printer,
						    const struct ptd_event *event)
{
	const struct probe *probe = event->probe.probe;
	const struct field_list *list = event_fields(event);
	const struct ptd_field *fields = list->fields.items;
	struct hit_columns *plan = arena_alloc(&printer->arena, sizeof(*plan));

	if (!plan || !idmap_put(&printer->labels, (uintptr_t)probe, plan))
		return NULL;
	plan->is_plain = !event_is_cast(event) && list->fields.count == probe->arg_count;
	for (size_t i = 0; i < probe->arg_count && plan->is_plain; i++) {
		const struct ptw_arg *arg = &probe->args[i];
		const struct field_column *column = find_column(printer, &fields[i], fields);

		if (!column)
			return NULL;
		plan->arguments[i].mask = zero_extend(UINT64_MAX, arg->bits);
		plan->arguments[i].sign_bit =
			arg->type == PTD_FIELD_SIGNED ? BIT(arg->bits - 1) : 0;
		plan->arguments[i].number = (u16)column->number;
		plan->is_plain = column->word_types >> arg->type & 1;
	}
	return plan;
}

/* The cells of field_cells(), in half the time. False, with none written, for an unusual hit. */
static bool hit_cells(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct probe *probe = event->probe.probe;

	if (!probe)
		return false;

	const struct hit_columns *plan = idmap_get(&printer->labels, (uintptr_t)probe);

	if (unlikely(!plan) && !(plan = plan_hits(printer, event)))
		buf_fail(out);
	if (!plan || !plan->is_plain)
		return false;

	const struct hit *hit = event->probe.hit;
	char *at = buf_reserve(out, PTW_ARGS_MAX * CELL_SIZE);

	for (unsigned int i = 0; i + 1 < hit->count; i++) {
		u64 sign_bit = plan->arguments[i].sign_bit;
		u64 value = hit->words[1 + i].payload & plan->arguments[i].mask;

		at = put_cell(at, plan->arguments[i].number, (value ^ sign_bit) - sign_bit);
	}
	buf_commit(out, at);
	return true;
}

static NOINLINE void details_cell(struct printer *printer, struct buf *out)
{
	const size_t column = printer->options->table_columns->details;
	struct buf *cell = &printer->cell;

	if (cell->failed) {
		buf_fail(out);
	} else if (column != NO_COLUMN) {
		size_t start = parquet_start_bytes(out, (u16)column);

		buf_append(out, cell->data + 1, cell->size - 1);
		parquet_end_bytes(out, start);
	}
	cell->size = 0;
}

/* The fields and details that CSV has as text, in columns where there are any. */
static void own_cells(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	switch (event->kind) {
	case PTD_EVENT_PROBE:
		if (!hit_cells(printer, event, out))
			field_cells(printer, event, out);
		break;
	case PTD_EVENT_PTWRITE:
		if (event->ptwrite.after_gap)
			buf_puts(&printer->cell, " after_gap=1");
		FALLTHROUGH;
	case PTD_EVENT_POWER:
		field_cells(printer, event, out);
		break;
	case PTD_EVENT_SAMPLE:
	case PTD_EVENT_PEBS:
	case PTD_EVENT_INSTRUCTION:
		if (event_tracepoint(event) || printer->options->fetches->args.count)
			field_cells(printer, event, out);
		if (event->sample.parts & PERF_SAMPLE_RAW && !event_tracepoint(event))
			append_details(printer, event);
		break;
	default:
		if (!has_branch_columns(printer->options->table_columns, event))
			append_details(printer, event);
	}
	if (unlikely(printer->cell.size || printer->cell.failed))
		details_cell(printer, out);
}

void event_parquet(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct print_options *options = printer->options;
	const char *name = event_or_record_name(event);

	if (!event_has_row(options->table_columns, event))
		return;
	snippet_append(&printer->snippets, thread_key(event, event->kind), out,
		       render_thread(event, out));

	char *at = buf_reserve(out, 2 * CELL_SIZE);

	if (event->timed)
		at = put_cell(at, EVENT_COLUMN_TIME, event->time);
	if (name)
		at = put_cell(at, EVENT_COLUMN_EVENT, (uintptr_t)name);
	buf_commit(out, at);
	if (!options->probes_only)
		script_cells(printer, event, out);
	own_cells(printer, event, out);
	if (options->callchains && event_has_stack(event))
		stack_cell(printer, event, out);
	parquet_end_row(out);
}
