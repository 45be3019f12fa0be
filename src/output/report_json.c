// SPDX-License-Identifier: GPL-2.0-only
#include "output/report_json.h"

#include "output/json.h"

static void member(struct buf *out, char separator, struct ptd_field field)
{
	buf_putc(out, separator);
	buf_json_string(out, field.name);
	buf_putc(out, ':');
	json_field(out, &field);
}

static void statistics(struct buf *out, const struct distribution *set,
		       const struct distribution_summary *summary)
{
	if (!set) {
		buf_puts(out, "{\"count\":0,\"min\":null,\"max\":null,\"sum\":0,\"mean\":null,"
			      "\"p50\":null,\"p90\":null,\"p99\":null}");
		return;
	}
	member(out, '{', field_number("count", PTD_FIELD_UNSIGNED, set->count));
	member(out, ',', field_of_number("min", set->kind, summary->min));
	member(out, ',', field_of_number("max", set->kind, summary->max));
	if (set->kind == NUMBER_DOUBLE) {
		member(out, ',', field_of_double("sum", summary->real_sum));
	} else {
		json_key(out, "sum");
		buf_distribution_sum(out, set->kind, summary);
	}
	member(out, ',', field_of_double("mean", summary->mean));
	member(out, ',', field_of_number("p50", set->kind, summary->p50));
	member(out, ',', field_of_number("p90", set->kind, summary->p90));
	member(out, ',', field_of_number("p99", set->kind, summary->p99));
	buf_putc(out, '}');
}

static void histogram(struct buf *out, const struct distribution *set,
		      const struct distribution_summary *summary)
{
	buf_putc(out, '[');
	for (size_t i = 0; set && i < summary->bins.count; i++) {
		const struct histogram_bin *bin = &summary->bins.items[i];

		buf_puts(out, i ? "," : "");
		member(out, '{',
		       field_of_number("from", set->kind,
				       histogram_bin_from(set->kind, bin->index)));
		member(out, ',',
		       field_of_number("to", set->kind, histogram_bin_to(set->kind, bin->index)));
		json_unsigned(out, "count", bin->count);
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
}

static void spreads(struct buf *out, const struct aggregation *aggregation,
		    const struct report_entry *entry, struct distribution_summary *summary)
{
	for (enum spread spread = 0; spread < SPREADS; spread++) {
		struct distribution *set = report_entry_spread(entry, spread);

		if (set && !distribution_summarize(set, summary))
			buf_fail(out);
		if (!aggregation->spreads[spread].name)
			continue;
		buf_puts(out, spread == SPREAD_STATS ? ",\"stats\":" : ",\"histogram\":");
		(spread == SPREAD_STATS ? statistics : histogram)(out, set, summary);
	}
}

static void weights(struct buf *out, const struct report *report, const struct report_table *table,
		    const struct report_entry *entry)
{
	json_unsigned(out, "samples", entry->sides[SIDE_CURRENT].samples);
	for (enum side side = 0; side <= report->aggregation->has_baseline; side++) {
		buf_puts(out, side == SIDE_BASELINE ? ",\"baseline_self\":" : ",\"self\":");
		json_known(out, table->has_self, entry->sides[side].self);
		buf_puts(out, side == SIDE_BASELINE ? ",\"baseline_total\":" : ",\"total\":");
		json_known(out, table->has_totals, entry->sides[side].total);
	}
}

void print_report_json(const struct report *report, struct document *document)
{
	struct distribution_summary summary = { 0 };
	struct buf *out = &document->text;

	vec_for_each(table, &report->tables) {
		for (size_t i = 0; i < table->entries.count && document_advance(document); i++) {
			const struct report_entry *entry = &table->entries.items[i];

			buf_puts(out, "{\"kind\":");
			buf_json_string(out, report_entry_kind(report->aggregation));
			json_string(out, "event",
				    table->event->name ? table->event->name->text : NULL);
			if (!table->keys)
				json_unsigned(out, "depth", entry->depth);
			json_key(out, "keys");
			for (size_t key = 0; key < report_key_count(table); key++)
				member(out, key ? ',' : '{',
				       report_entry_key(report, table, entry, key));
			buf_putc(out, '}');
			weights(out, report, table, entry);
			spreads(out, report->aggregation, entry, &summary);
			buf_puts(out, "}\n");
		}
	}
	vec_free(&summary.bins);
}
