/* SPDX-License-Identifier: GPL-2.0-only */
/* Calls as the rows of a table, for CSV and Parquet. docs/calls.md lists the columns. */
#ifndef PTD_OUTPUT_CALL_TABLE_H
#define PTD_OUTPUT_CALL_TABLE_H

#include "calls/pairing.h"
#include "output/table.h"

/* A column for one field of the entries, or of the exits. */
struct call_field_column {
	const char *field;
	enum pair_end end;
};

struct call_table {
	VEC(struct table_column) columns;
	VEC(struct call_field_column) fields; /* of the last columns; Parquet alone has these */
	bool has_field_texts, has_syscall;
	struct ptd_field *cells;
	struct buf texts[PAIR_ENDS];
	struct arena arena;
};

/* False if memory ran out. Free it either way. */
bool call_table_plan(struct call_table *own, const struct pairing *pairing,
		     enum output_format format);
void call_table_row(struct call_table *own, const struct table *table, const struct call *call,
		    struct buf *out);
void call_table_free(struct call_table *own);

#endif
