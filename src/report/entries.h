/* SPDX-License-Identifier: GPL-2.0-only */
/* What a report lists: a table for each event, of rows or of the nodes of a tree. */
#ifndef PTD_REPORT_ENTRIES_H
#define PTD_REPORT_ENTRIES_H

#include "report/aggregation.h"

struct report_entry {
	struct row_weights sides[SIDES];
	struct row *row;		 /* NULL in a tree */
	const struct interned *function; /* in a tree */
	u32 depth;
	u8 code_kinds;
};

struct report_table {
	const struct report_event *event;
	const struct key_list *keys; /* NULL for a tree */
	struct weight_unit unit;
	bool has_self, has_totals;
	size_t hidden; /* entries under the limit */
	VEC(struct report_entry) entries;
};

/* Zero it, and set the first three members. */
struct report {
	const struct aggregation *aggregation;
	double percent_limit;
	bool by_change; /* the greatest change from the baseline comes first, not the heaviest */

	VEC(struct report_table) tables;
};

/* Fails with PTD_E_LIMIT if a tree has too many rows. Free it either way. */
int report_list(struct report *report, struct error *err);
void report_free(struct report *report);

/* A sort key's value, or in a tree the function, which is the only key. */
struct ptd_field report_entry_key(const struct report *report, const struct report_table *table,
				  const struct report_entry *entry, size_t index);

static inline size_t report_key_count(const struct report_table *table)
{
	return table->keys ? table->keys->count : 1;
}

static inline struct value_ref report_key_ref(const struct report_table *table, size_t index)
{
	return table->keys ? table->keys->refs[index] : builtin_ref(VALUE_SYM);
}

/* NULL if the entry has no such values. */
static inline struct distribution *report_entry_spread(const struct report_entry *entry,
						       enum spread spread)
{
	return entry->row && entry->row->spreads && entry->row->spreads[spread].count
		       ? &entry->row->spreads[spread]
		       : NULL;
}

static inline const char *report_entry_kind(const struct aggregation *aggregation)
{
	enum grouping grouping = aggregation->request.grouping;

	return grouping == GROUP_BY_CALLERS   ? "caller"
	       : grouping == GROUP_BY_CALLEES ? "callee"
					      : "entry";
}

static inline struct ptd_field field_of_double(const char *name, double real)
{
	return (struct ptd_field){
		.name = name, .type = PTD_FIELD_FLOAT, .count = sizeof(real), .real = real
	};
}

/* A number of a distribution. */
static inline struct ptd_field field_of_number(const char *name, enum number_kind kind, u64 number)
{
	static const enum ptd_field_type types[] = { [NUMBER_UNSIGNED] = PTD_FIELD_UNSIGNED,
						     [NUMBER_SIGNED] = PTD_FIELD_SIGNED,
						     [NUMBER_DOUBLE] = PTD_FIELD_FLOAT };

	return (struct ptd_field){
		.name = name, .type = types[kind], .count = sizeof(number), .value = number
	};
}

#endif
