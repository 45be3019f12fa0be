// SPDX-License-Identifier: GPL-2.0-only
#include "output/table.h"

#include "base/escape.h"
#include "output/parquet_file.h"
#include "output/parquet_row.h"
#include "output/text_parts.h"

struct table {
	struct table_options options;
	struct parquet_file *parquet; /* NULL for CSV */
};

static NOINLINE void csv_group(struct buf *out, const struct ptd_field *group)
{
	struct buf text = { 0 };

	text_value(&text, group);
	if (text.failed)
		buf_fail(out);
	buf_escape_csv(out, text.data, text.size);
	buf_free(&text);
}

void csv_value(struct buf *out, const struct ptd_field *field)
{
	if (field->type == PTD_FIELD_STRING)
		buf_escape_csv(out, field->bytes, field->count);
	else if (field->type == PTD_FIELD_CHAR)
		buf_escape_csv(out, &(u8){ (u8)field->value }, 1);
	else if (field->type == PTD_FIELD_BOOL)
		buf_puts(out, field->value ? "true" : "false");
	else if (field->type == PTD_FIELD_ARRAY || field->type == PTD_FIELD_STRUCT)
		csv_group(out, field);
	else
		buf_field_value(out, field);
}

static int write_csv_header(const struct table_options *options)
{
	struct buf header = { 0 };

	for (size_t i = 0; i < options->column_count; i++) {
		buf_puts(&header, i ? "," : "");
		buf_escape_csv(&header, options->columns[i].name, strlen(options->columns[i].name));
	}
	buf_puts(&header, "\r\n");

	int result = options->write(options->ctx, &header);

	buf_free(&header);
	return result;
}

static void lower(struct buf *out, const char *name)
{
	for (out->size = 0; *name; name++)
		buf_putc(out, *name >= 'A' && *name <= 'Z' ? (char)(*name - 'A' + 'a') : *name);
	buf_putc(out, '\0');
}

bool column_name_is_taken(struct column_names *names, const struct table_column *columns,
			  size_t count, const char *name)
{
	struct buf *text = &names->lowered;

	for (; names->count < count; names->count++) {
		lower(text, columns[names->count].name);
		if (text->failed || !string_table_add(&names->taken, text->data, text->size))
			buf_fail(text);
	}
	lower(text, name);
	return !text->failed && string_table_find(&names->taken, text->data, text->size);
}

void column_names_free(struct column_names *names)
{
	string_table_free(&names->taken);
	buf_free(&names->lowered);
}

int table_open(struct table **table, const struct table_options *options, struct error *err)
{
	*table = calloc(1, sizeof(**table));
	if (!*table)
		return error_nomem(err);
	(*table)->options = *options;
	if (options->format == FORMAT_PARQUET)
		return parquet_file_open(&(*table)->parquet, &(*table)->options, err);
	return options->continues ? 0 : write_csv_header(options);
}

void table_row(const struct table *table, const struct ptd_field *cells, struct buf *rows)
{
	for (size_t i = 0; i < table->options.column_count; i++) {
		if (table->parquet) {
			parquet_cell(rows, (u16)i, &table->options.columns[i], &cells[i]);
		} else {
			buf_puts(rows, i ? "," : "");
			csv_value(rows, &cells[i]);
		}
	}
	if (table->parquet)
		parquet_end_row(rows);
	else
		buf_puts(rows, "\r\n");
}

int table_write(struct table *table, struct buf *rows)
{
	return table->parquet ? parquet_file_add(table->parquet, rows)
			      : table->options.write(table->options.ctx, rows);
}

int table_finish(struct table *table)
{
	return table->parquet ? parquet_file_finish(table->parquet) : 0;
}

void table_free(struct table *table)
{
	if (table)
		parquet_file_free(table->parquet);
	free(table);
}
