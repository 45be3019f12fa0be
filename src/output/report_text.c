// SPDX-License-Identifier: GPL-2.0-only
#include "output/report_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "output/text_grid.h"

#define BAR_WIDTH 40
#define INDENTED_DEPTH_MAX 100
#define INDENT 2

/* A longer run of empty bins is left out. */
#define EMPTY_BINS_MAX 8

struct report_printer {
	const struct report *report;
	const struct aggregation *aggregation;
	const struct report_style *style;
	const struct report_table *table;
	struct document *out;
	struct text_grid grid;
	struct buf line;
	struct distribution_summary summary;
};

/* To four significant digits, in the unit that suits it. */
static void put_duration(struct buf *out, u64 nanoseconds)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	size_t unit = 0;
	u64 scale = 1;

	for (; unit + 1 < ARRAY_SIZE(units) && nanoseconds >= 1000 * scale - scale / 20; unit++)
		scale *= 1000;

	unsigned int decimals = !unit			    ? 0
				: nanoseconds < 10 * scale  ? 3
				: nanoseconds < 100 * scale ? 2
							    : 1;
	u64 steps = decimals == 3 ? 1000 : decimals == 2 ? 100 : decimals ? 10 : 1;
	u64 step = scale / steps, count = nanoseconds / step + (2 * (nanoseconds % step) >= step);

	buf_unsigned(out, count / steps);
	if (decimals) {
		buf_putc(out, '.');
		buf_commit(out, put_decimal_digits(buf_reserve(out, DIGITS_MAX),
						   (u32)(count % steps), decimals));
	}
	buf_puts(out, units[unit]);
}

static void put_weight(struct buf *out, u64 weight, struct weight_unit unit)
{
	if (unit.is_time)
		put_duration(out, weight);
	else
		buf_unsigned(out, weight);
}

static void put_percent(struct buf *out, u64 part, u64 whole)
{
	double hundredths = whole ? 10000.0 * (double)part / (double)whole + 0.5 : 0;
	u64 count = hundredths < 0x1p63 ? (u64)hundredths : BIT(63);

	buf_unsigned(out, count / 100);
	buf_putc(out, '.');
	buf_commit(out, put_decimal_digits(buf_reserve(out, DIGITS_MAX), (u32)(count % 100), 2));
	buf_putc(out, '%');
}

static void put_count(struct buf *out, u64 count, const char *noun)
{
	const size_t length = strlen(noun);

	buf_printf(out, "%" PRIu64 " %s%s", count, noun,
		   count == 1		     ? ""
		   : noun[length - 1] == 'h' ? "es"
					     : "s");
}

void describe_weight(struct buf *out, const struct weight_total *total, struct weight_unit unit,
		     const char *noun)
{
	put_count(out, total->samples, noun);
	if (unit.is_count)
		return;
	buf_puts(out, ", ");
	put_weight(out, total->weight, unit);
	if (!unit.is_time) {
		buf_putc(out, ' ');
		buf_text_string(out, unit.name);
	}
}

bool describe_loss(struct buf *out, const struct report_loss *loss)
{
	const struct {
		u64 count;
		const char *noun;
	} parts[] = { { loss->records, "record" },
		      { loss->trace_gaps, "trace segment" },
		      { loss->hits, "hit" } };
	const char *separator = "";

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (!parts[i].count)
			continue;
		buf_puts(out, separator);
		put_count(out, parts[i].count, parts[i].noun);
		separator = ", ";
	}
	if (loss->is_damaged)
		buf_printf(out, "%swhat is damaged in the file", separator);
	return *separator || loss->is_damaged;
}

static void end_line(struct report_printer *printer)
{
	if (printer->line.failed)
		buf_fail(&printer->out->text);
	print_fitted_line(&printer->out->text, buf_span(&printer->line), printer->style->width);
	printer->line.size = 0;
}

static void print_title(struct report_printer *printer)
{
	const struct aggregation *aggregation = printer->aggregation;
	const struct report_table *table = printer->table;
	const char *noun = table->event->is_hit ? "hit"
			   : aggregation->keys.has_branches && table->event->has_branch_stack
				   ? "branch"
				   : "sample";
	struct buf *line = &printer->line;

	buf_puts(line, "# ");
	buf_text_string(line, report_event_name(table->event));
	buf_puts(line, ": ");
	describe_weight(line, &table->event->sides[SIDE_CURRENT], table->unit, noun);
	buf_puts(line, aggregation->request.off_cpu ? " off the CPU" : "");
	end_line(printer);
	if (aggregation->has_baseline) {
		buf_puts(line, "# Baseline: ");
		describe_weight(line, &table->event->sides[SIDE_BASELINE], table->unit, noun);
		end_line(printer);
	}
	for (enum side side = 0; side < SIDES; side++) {
		const char *where = side == SIDE_BASELINE ? " in the baseline" : "";

		buf_printf(line, "# Lost%s, and not counted: ", where);
		if (describe_loss(line, &aggregation->losses[side]))
			end_line(printer);
		line->size = 0;
	}
	if (aggregation->spreads[SPREAD_STATS].name) {
		buf_puts(line, "# Statistics of ");
		buf_text_string(line, aggregation->spreads[SPREAD_STATS].name);
		end_line(printer);
	}
}

/*
 * The *_cell() and *_cells() functions write their headings if `entry` is NULL. This one then
 * returns NULL, and otherwise the buffer for the caller to write the number to.
 */
static struct buf *number_cell(struct report_printer *printer, const struct report_entry *entry,
			       const char *heading)
{
	if (!entry)
		buf_text_string(&printer->grid.text, heading);
	return entry ? &printer->grid.text : NULL;
}

static void percent_cell(struct report_printer *printer, const struct report_entry *entry,
			 const char *heading, u64 weight)
{
	if (number_cell(printer, entry, heading))
		put_percent(&printer->grid.text, weight,
			    printer->table->event->sides[SIDE_CURRENT].weight);
	grid_end_number(&printer->grid);
}

static void weight_cell(struct report_printer *printer, const struct report_entry *entry,
			const char *heading, u64 weight)
{
	if (number_cell(printer, entry, heading))
		put_weight(&printer->grid.text, weight, printer->table->unit);
	grid_end_number(&printer->grid);
}

static void change_cell(struct report_printer *printer, const struct report_entry *entry,
			const char *heading, u64 before, u64 now)
{
	if (entry && now != before)
		buf_putc(&printer->grid.text, now > before ? '+' : '-');
	weight_cell(printer, entry, heading, MAX(now, before) - MIN(now, before));
}

static void ratio_cell(struct report_printer *printer, const struct report_entry *entry, u64 before,
		       u64 now)
{
	struct buf *out = number_cell(printer, entry, "");

	if (out && now != before && (!now || !before)) {
		buf_puts(out, now ? "new" : "gone");
	} else if (out && now != before) {
		buf_putc(out, now > before ? '+' : '-');
		put_percent(out, MAX(now, before) - MIN(now, before), before);
	}
	grid_end_number(&printer->grid);
}

/* A row is about its own samples, and a node of a tree about all below it. */
static u64 main_weight(const struct report_table *table, const struct row_weights *weights)
{
	return table->keys ? weights->self : weights->total;
}

static void weight_cells(struct report_printer *printer, const struct report_entry *entry)
{
	static const struct report_entry none;
	const struct report_table *table = printer->table;
	const struct row_weights *now = &(entry ? entry : &none)->sides[SIDE_CURRENT];
	const struct row_weights *before = &(entry ? entry : &none)->sides[SIDE_BASELINE];
	const bool total_differs =
		table->has_totals && (!table->keys || table->keys->has_frame_keys);

	if (printer->aggregation->has_baseline) {
		change_cell(printer, entry, "change", main_weight(table, before),
			    main_weight(table, now));
		ratio_cell(printer, entry, main_weight(table, before), main_weight(table, now));
		weight_cell(printer, entry, "baseline", main_weight(table, before));
		weight_cell(printer, entry, "now", main_weight(table, now));
		if (total_differs && table->keys)
			change_cell(printer, entry, "total change", before->total, now->total);
	} else {
		if (total_differs)
			percent_cell(printer, entry, "total", now->total);
		if (table->has_self)
			percent_cell(printer, entry, "self", now->self);
		weight_cell(printer, entry, table->unit.is_time ? "time" : table->unit.name,
			    main_weight(table, now));
	}
	if (printer->style->shows_samples && !table->unit.is_count) {
		if (number_cell(printer, entry, "samples"))
			buf_unsigned(&printer->grid.text, now->samples);
		grid_end_number(&printer->grid);
	}
}

static void put_real(struct buf *out, double value)
{
	buf_printf(out,
		   value > -1e15 && value < 1e15 && (value <= -100 || value >= 100) ? "%.1f"
										    : "%.4g",
		   value);
}

static void put_number(struct buf *out, enum number_kind kind, u64 number)
{
	const struct ptd_field field = field_of_number(NULL, kind, number);

	if (kind == NUMBER_DOUBLE)
		put_real(out, field.real);
	else
		buf_field_value(out, &field);
}

static const struct distribution *summarize(struct report_printer *printer,
					    const struct report_entry *entry, enum spread spread)
{
	struct distribution *set = entry ? report_entry_spread(entry, spread) : NULL;

	if (set && !distribution_summarize(set, &printer->summary)) {
		buf_fail(&printer->out->text);
		return NULL;
	}
	return set;
}

static void statistics_cells(struct report_printer *printer, const struct report_entry *entry)
{
	const struct distribution *set = summarize(printer, entry, SPREAD_STATS);
	const struct distribution_summary *summary = &printer->summary;
	const struct {
		const char *heading;
		const u64 *number;
	} columns[] = { { "min", &summary->min }, { "mean", NULL },
			{ "p50", &summary->p50 }, { "p90", &summary->p90 },
			{ "p99", &summary->p99 }, { "max", &summary->max } };

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		struct buf *out = number_cell(printer, entry, columns[i].heading);

		if (out && !set)
			buf_putc(out, '-');
		else if (out && columns[i].number)
			put_number(out, set->kind, *columns[i].number);
		else if (out)
			put_real(out, summary->mean);
		grid_end_number(&printer->grid);
	}
	if (number_cell(printer, entry, "sum") && set)
		buf_distribution_sum(&printer->grid.text, set->kind, summary);
	else if (entry)
		buf_putc(&printer->grid.text, '-');
	grid_end_number(&printer->grid);
}

static void put_key(const struct report_printer *printer, const struct report_entry *entry,
		    size_t index, struct buf *out)
{
	const struct value_ref ref = report_key_ref(printer->table, index);
	const struct ptd_field key =
		report_entry_key(printer->report, printer->table, entry, index);

	if (key.type == PTD_FIELD_NULL)
		buf_puts(out, ref.def ? "[unknown]" : "-");
	else if (key.type == PTD_FIELD_STRING && is_path_key(&ref) && *basename(key.bytes))
		buf_text_string(out, basename(key.bytes));
	else if (key.type == PTD_FIELD_CHAR)
		buf_escape_text(out, &(const char){ (char)key.value }, 1);
	else
		buf_field_value(out, &key);
	if (ref.id == VALUE_SYM && entry->code_kinds == CODE_INLINED)
		buf_puts(out, " (inlined)");
}

/* Levels that would push the names off a terminal, or bloat a file, are given as a number. */
static void put_indent(struct report_printer *printer, size_t depth)
{
	const size_t levels =
		printer->style->width ? printer->style->width / 4 / INDENT : INDENTED_DEPTH_MAX;

	buf_fill(&printer->grid.text, ' ', INDENT * MIN(depth, levels));
	if (depth > levels)
		buf_printf(&printer->grid.text, "%zu: ", depth);
}

static void key_cells(struct report_printer *printer, const struct report_entry *entry)
{
	const struct report_table *table = printer->table;
	struct buf *out = &printer->grid.text;

	for (size_t i = 0; i < report_key_count(table); i++) {
		if (entry) {
			put_indent(printer, entry->depth);
			put_key(printer, entry, i, out);
		} else if (table->keys) {
			buf_text_string(out, table->keys->refs[i].name);
		} else {
			buf_puts(out, table->has_self ? "callees" : "callers");
		}
		grid_end_name(&printer->grid);
	}
}

static void add_row(struct report_printer *printer, const struct report_entry *entry)
{
	weight_cells(printer, entry);
	if (printer->aggregation->spreads[SPREAD_STATS].name)
		statistics_cells(printer, entry);
	key_cells(printer, entry);
	grid_end_row(&printer->grid);
}

static void add_bin(struct report_printer *printer, enum number_kind kind, struct histogram_bin bin,
		    u64 peak)
{
	struct text_grid *grid = &printer->grid;
	const size_t width = printer->style->width;
	const size_t bar = width ? MIN(BAR_WIDTH, width / 3) : BAR_WIDTH;

	put_number(&grid->text, kind, histogram_bin_from(kind, bin.index));
	grid_end_number(grid);
	put_number(&grid->text, kind, histogram_bin_to(kind, bin.index));
	grid_end_number(grid);
	buf_unsigned(&grid->text, bin.count);
	grid_end_number(grid);
	buf_fill(&grid->text, '#', (bin.count * bar + peak - 1) / peak);
	grid_end_name(grid);
	grid_end_row(grid);
}

static void print_histogram(struct report_printer *printer, const struct report_entry *entry)
{
	static const char *const headings[] = { "from", "to", "count" };
	const struct distribution *set = summarize(printer, entry, SPREAD_HISTOGRAM);
	u64 peak = 1;

	if (!set)
		return;
	end_line(printer);
	buf_puts(&printer->line, "# ");
	buf_text_string(&printer->line, printer->aggregation->spreads[SPREAD_HISTOGRAM].name);
	for (size_t i = 0; i < report_key_count(printer->table); i++) {
		buf_puts(&printer->line, i ? ", " : " where ");
		buf_text_string(&printer->line, report_key_ref(printer->table, i).name);
		buf_puts(&printer->line, " = ");
		put_key(printer, entry, i, &printer->line);
	}
	end_line(printer);
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++) {
		buf_puts(&printer->grid.text, headings[i]);
		grid_end_number(&printer->grid);
	}
	grid_end_name(&printer->grid);
	grid_end_row(&printer->grid);
	vec_for_each(bin, &printer->summary.bins)
		peak = MAX(peak, bin->count);
	vec_for_each(bin, &printer->summary.bins) {
		int next = bin == printer->summary.bins.items ? bin->index : bin[-1].index + 1;

		for (; next < bin->index && bin->index - next <= EMPTY_BINS_MAX; next++)
			add_bin(printer, set->kind, (struct histogram_bin){ next, 0 }, peak);
		add_bin(printer, set->kind, *bin, peak);
	}
	grid_print(&printer->grid, printer->style->width, printer->out);
}

static void print_table(struct report_printer *printer)
{
	const struct report_table *table = printer->table;

	if (!printer->style->is_quiet)
		print_title(printer);
	if (table->entries.count && !printer->style->is_quiet)
		add_row(printer, NULL);
	vec_for_each(entry, &table->entries)
		add_row(printer, entry);
	grid_print(&printer->grid, printer->style->width, printer->out);
	if (table->hidden && !printer->style->is_quiet) {
		buf_puts(&printer->line, "# Left out: ");
		put_count(&printer->line, table->hidden, "row");
		buf_printf(&printer->line, " under %g%%", printer->report->percent_limit);
		end_line(printer);
	}
	vec_for_each(entry, &table->entries)
		print_histogram(printer, entry);
}

void print_report_text(const struct report *report, const struct report_style *style,
		       struct document *out)
{
	struct report_printer printer = {
		.report = report, .aggregation = report->aggregation, .style = style, .out = out
	};

	vec_for_each(table, &report->tables) {
		if (printer.table)
			end_line(&printer);
		printer.table = table;
		print_table(&printer);
	}
	if (printer.line.failed)
		buf_fail(&out->text);
	buf_free(&printer.line);
	vec_free(&printer.summary.bins);
}
