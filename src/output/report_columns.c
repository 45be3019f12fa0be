// SPDX-License-Identifier: GPL-2.0-only
#include "output/report_columns.h"

#include <stdio.h>
#include <strings.h>

#include "output/document.h"

#define TEXT_TYPES BIT(PTD_FIELD_STRING)
#define GROUP_TYPES (BIT(PTD_FIELD_ARRAY) | BIT(PTD_FIELD_STRUCT))

/* `kind` and `event`, and then the keys. */
#define FIRST_KEY_COLUMN 2

static void add_column(struct report_columns *list, const char *name, u64 types, bool is_narrow)
{
	list->columns[list->count++] =
		(struct table_column){ .name = name, .types = (u32)types, .is_narrow = is_narrow };
}

static void add_keys(struct report_columns *list, const struct value_ref *refs, size_t count)
{
	for (const struct value_ref *ref = refs; ref < refs + count; ref++) {
		if (!strcmp(ref->name, "event"))
			continue;
		list->keys[list->key_count++] = ref->name;
		add_column(list, ref->name,
			   ref->types & GROUP_TYPES ? (ref->types & ~GROUP_TYPES) | TEXT_TYPES
						    : ref->types,
			   ref->bits < 64);
	}
}

/* The types that field_of_number() can give for the value. */
static u64 number_types(const struct value_ref *ref)
{
	const u64 as_they_are = BIT(PTD_FIELD_SIGNED) | BIT(PTD_FIELD_FLOAT);

	return (ref->types & as_they_are) |
	       (ref->types & INTEGER_TYPES & ~as_they_are ? BIT(PTD_FIELD_UNSIGNED) : 0);
}

static void add_spreads(struct report_columns *list, const struct value_ref *spreads)
{
	static const char *const statistics[] = { "min", "max", "p50", "p90", "p99" };
	const struct value_ref *stats = &spreads[SPREAD_STATS],
			       *histogram = &spreads[SPREAD_HISTOGRAM];

	if (stats->name) {
		add_column(list, "count", BIT(PTD_FIELD_UNSIGNED), true);
		add_column(list, "sum", number_types(stats), stats->bits <= 32);
		add_column(list, "mean", BIT(PTD_FIELD_FLOAT), false);
		for (size_t i = 0; i < ARRAY_SIZE(statistics); i++)
			add_column(list, statistics[i], number_types(stats), stats->bits < 64);
	}
	if (histogram->name) {
		add_column(list, "bin_from", number_types(histogram), histogram->bits < 64);
		add_column(list, "bin_to", number_types(histogram), histogram->bits < 64);
		add_column(list, "bin_count", BIT(PTD_FIELD_UNSIGNED), true);
	}
}

static bool has_namesake(const struct report_columns *list, size_t index)
{
	for (size_t i = 0; i < list->count; i++)
		if (i != index && !strcasecmp(list->columns[i].name, list->columns[index].name))
			return true;
	return false;
}

/* A key such as `count` gives way, as `keys.count`. */
static bool rename_keys(struct report_columns *list)
{
	for (size_t i = FIRST_KEY_COLUMN; i < FIRST_KEY_COLUMN + list->key_count; i++) {
		while (has_namesake(list, i)) {
			const size_t size = sizeof("keys.") + strlen(list->columns[i].name);
			char *name = arena_alloc(&list->names, size);

			if (!name)
				return false;
			snprintf(name, size, "keys.%s", list->columns[i].name);
			list->columns[i].name = name;
		}
	}
	return true;
}

bool report_columns_list(struct report_columns *list, const struct aggregation *aggregation)
{
	const struct key_list *keys = &aggregation->keys.of_samples;
	const struct value_ref function = builtin_ref(VALUE_SYM);

	add_column(list, "kind", TEXT_TYPES, false);
	add_column(list, "event", TEXT_TYPES, false);
	if (aggregation->function) {
		add_keys(list, &function, 1);
		add_column(list, "depth", BIT(PTD_FIELD_UNSIGNED), true);
	} else {
		add_keys(list, keys->refs, keys->count);
	}
	add_column(list, "samples", BIT(PTD_FIELD_UNSIGNED), true);
	add_column(list, "self", BIT(PTD_FIELD_UNSIGNED), false);
	add_column(list, "total", BIT(PTD_FIELD_UNSIGNED), false);
	if (aggregation->has_baseline) {
		add_column(list, "baseline_self", BIT(PTD_FIELD_UNSIGNED), false);
		add_column(list, "baseline_total", BIT(PTD_FIELD_UNSIGNED), false);
	}
	add_spreads(list, aggregation->spreads);
	return rename_keys(list);
}

struct row_writer {
	const struct report_columns *list;
	const struct report *report;
	struct table *table;
	struct ptd_field cells[REPORT_COLUMNS_MAX];
	size_t count;
	struct distribution_summary summary;
	struct buf rows;
};

static void add_cell(struct row_writer *writer, struct ptd_field cell)
{
	writer->cells[writer->count++] = cell;
}

static struct ptd_field text_field(const char *text)
{
	return text ? field_bytes(NULL, PTD_FIELD_STRING, text, strlen(text)) : field_null(NULL);
}

static struct ptd_field count_field(bool is_known, u64 count)
{
	return field_number(NULL, is_known ? PTD_FIELD_UNSIGNED : PTD_FIELD_NULL, count);
}

static void start_row(struct row_writer *writer, const char *kind, const struct report_table *table,
		      const struct report_entry *entry)
{
	const struct report_columns *list = writer->list;

	for (size_t i = 0; i < list->count; i++)
		writer->cells[i] = field_null(NULL);
	writer->cells[0] = text_field(kind);
	writer->cells[1] = text_field(table->event->name ? table->event->name->text : NULL);
	for (size_t column = 0; column < list->key_count; column++)
		for (size_t key = 0; key < report_key_count(table); key++)
			if (!strcmp(list->keys[column], report_key_ref(table, key).name))
				writer->cells[FIRST_KEY_COLUMN + column] =
					report_entry_key(writer->report, table, entry, key);
	writer->count = FIRST_KEY_COLUMN + list->key_count;
}

static const struct distribution *summarize(struct row_writer *writer,
					    const struct report_entry *entry, enum spread spread)
{
	struct distribution *set = report_entry_spread(entry, spread);

	if (!set || distribution_summarize(set, &writer->summary))
		return set;
	buf_fail(&writer->rows);
	return NULL;
}

/* Null if 64 bits cannot hold it. */
static struct ptd_field sum_field(enum number_kind kind, const struct distribution_summary *summary)
{
	if (kind == NUMBER_DOUBLE)
		return field_of_double(NULL, summary->real_sum);
	if (kind == NUMBER_SIGNED ? summary->sum != (s64)summary->sum
				  : summary->sum != (u64)summary->sum)
		return field_null(NULL);
	return field_of_number(NULL, kind, (u64)summary->sum);
}

static void add_statistics(struct row_writer *writer, const struct distribution *set)
{
	const struct distribution_summary *summary = &writer->summary;
	const u64 numbers[] = { summary->min, summary->max, summary->p50, summary->p90,
				summary->p99 };

	add_cell(writer, count_field(true, set ? set->count : 0));
	if (!set) {
		const u32 types = writer->list->columns[writer->count].types;

		add_cell(writer, types == BIT(PTD_FIELD_FLOAT)
					 ? field_of_double(NULL, 0)
					 : field_number(NULL, lowest_bit(types), 0));
		return;
	}
	add_cell(writer, sum_field(set->kind, summary));
	add_cell(writer, field_of_double(NULL, summary->mean));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		add_cell(writer, field_of_number(NULL, set->kind, numbers[i]));
}

static void add_bins(struct row_writer *writer, const struct report_table *table,
		     const struct report_entry *entry)
{
	const struct distribution *set = summarize(writer, entry, SPREAD_HISTOGRAM);

	for (size_t i = 0; set && i < writer->summary.bins.count; i++) {
		const struct histogram_bin *bin = &writer->summary.bins.items[i];
		const struct ptd_field cells[] = {
			field_of_number(NULL, set->kind, histogram_bin_from(set->kind, bin->index)),
			field_of_number(NULL, set->kind, histogram_bin_to(set->kind, bin->index)),
			count_field(true, bin->count),
		};

		start_row(writer, "bin", table, entry);
		memcpy(writer->cells + writer->list->count - ARRAY_SIZE(cells), cells,
		       sizeof(cells));
		table_row(writer->table, writer->cells, &writer->rows);
	}
}

static void add_entry(struct row_writer *writer, const struct report_table *table,
		      const struct report_entry *entry)
{
	const struct aggregation *aggregation = writer->report->aggregation;

	start_row(writer, report_entry_kind(aggregation), table, entry);
	if (!table->keys)
		add_cell(writer, count_field(true, entry->depth));
	add_cell(writer, count_field(true, entry->sides[SIDE_CURRENT].samples));
	for (enum side side = 0; side <= aggregation->has_baseline; side++) {
		add_cell(writer, count_field(table->has_self, entry->sides[side].self));
		add_cell(writer, count_field(table->has_totals, entry->sides[side].total));
	}
	if (aggregation->spreads[SPREAD_STATS].name)
		add_statistics(writer, summarize(writer, entry, SPREAD_STATS));
	table_row(writer->table, writer->cells, &writer->rows);
	add_bins(writer, table, entry);
}

int report_columns_write(const struct report_columns *list, const struct report *report,
			 struct table *table, struct error *err)
{
	struct row_writer writer = { .list = list, .report = report, .table = table };
	int result = 0;

	vec_for_each(each, &report->tables) {
		for (size_t i = 0; i < each->entries.count && !result; i++) {
			add_entry(&writer, each, &each->entries.items[i]);
			if (writer.rows.failed)
				result = error_nomem(err);
			else if (writer.rows.size >= DOCUMENT_PIECE_SIZE ||
				 i + 1 == each->entries.count)
				result = table_write(table, &writer.rows);
		}
	}
	vec_free(&writer.summary.bins);
	buf_free(&writer.rows);
	return result ? result : table_finish(table);
}
