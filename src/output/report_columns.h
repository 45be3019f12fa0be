/* SPDX-License-Identifier: GPL-2.0-only */
/* A report as one table for CSV and Parquet: a row for each entry, and for each histogram bin. */
#ifndef PTD_OUTPUT_REPORT_COLUMNS_H
#define PTD_OUTPUT_REPORT_COLUMNS_H

#include "output/table.h"
#include "report/entries.h"

#define REPORT_COLUMNS_MAX (SORT_KEYS_MAX + 24)

/* They follow from the options and the recording's events, so all slices have the same ones. */
struct report_columns {
	struct table_column columns[REPORT_COLUMNS_MAX];
	size_t count;
	const char *keys[SORT_KEYS_MAX]; /* as they were typed; a column can have another name */
	size_t key_count;
	struct arena names;
};

/* Takes a zeroed list, whose `names` are to be freed. False if memory ran out. */
bool report_columns_list(struct report_columns *list, const struct aggregation *aggregation);

int report_columns_write(const struct report_columns *list, const struct report *report,
			 struct table *table, struct error *err);

#endif
