/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A table of typed columns, written as CSV or as Parquet. Any thread turns rows into bytes, and
 * one thread passes those bytes on in order:
 *
 *	table_open(&table, &options, err);
 *	table_row(table, cells, &rows);		on any thread, any number of times
 *	table_write(table, &rows);		likewise, but on the thread that opened it
 *	table_finish(table);
 *	table_free(table);
 */
#ifndef PTD_OUTPUT_TABLE_H
#define PTD_OUTPUT_TABLE_H

#include "base/error.h"
#include "base/field.h"
#include "base/string_table.h"
#include "output/format.h"

/* The first two members are enough: { "samples", BIT(PTD_FIELD_UNSIGNED) }. */
struct table_column {
	const char *name;
	u32 types;	   /* BIT() of each type that its cells can have, besides null */
	u32 element_types; /* the same for the elements of arrays */
	bool is_narrow;	   /* no value reaches 2^63, so that a signed integer holds them all */
	bool text_lasts;   /* text ends with a NUL, and stays in place until table_free() */
};

/* The names that columns have taken. SQL engines ignore their case. A zeroed set is empty. */
struct column_names {
	struct string_table taken;
	struct buf lowered;
	size_t count; /* of the columns that it has seen */
};

/* `columns` may only grow between calls. Running out of memory shows in `names->lowered`. */
bool column_name_is_taken(struct column_names *names, const struct table_column *columns,
			  size_t count, const char *name);
void column_names_free(struct column_names *names);

/* Writes `bytes` and empties them. */
typedef int table_output_fn(void *ctx, struct buf *bytes);

struct table_options {
	enum output_format format; /* CSV or Parquet */
	const struct table_column *columns;
	size_t column_count;
	bool continues; /* CSV: it follows another slice, and so has no header */
	unsigned int jobs;
	table_output_fn *write;
	void *ctx;
};

struct table;

/* The columns and `err` must outlive the table. Free it whatever this returns. */
int table_open(struct table **table, const struct table_options *options, struct error *err);

/* Appends a row with a cell for each column. Running out of memory shows in `rows`. */
void table_row(const struct table *table, const struct ptd_field *cells, struct buf *rows);

/* Takes whole rows, and empties `rows`. */
int table_write(struct table *table, struct buf *rows);

/* Writes what is left. Without it, a Parquet file cannot be read. */
int table_finish(struct table *table);

void table_free(struct table *table);

/* A CSV cell without its comma. */
void csv_value(struct buf *out, const struct ptd_field *field);

#endif
