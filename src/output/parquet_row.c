// SPDX-License-Identifier: GPL-2.0-only
#include "output/parquet_row.h"

#include "output/text_parts.h"

#define UNSIGNED_TYPES (BIT(PTD_FIELD_UNSIGNED) | BIT(PTD_FIELD_HEX))

enum parquet_type parquet_type_of(const struct table_column *column)
{
	u32 types = column_is_list(column) ? column->element_types : column->types;

	if (types == BIT(PTD_FIELD_BOOL))
		return PARQUET_BOOL;
	if (types == BIT(PTD_FIELD_FLOAT))
		return PARQUET_DOUBLE;
	if (types == BIT(PTD_FIELD_BYTES))
		return PARQUET_BINARY;
	if (!types || types & ~(UNSIGNED_TYPES | BIT(PTD_FIELD_SIGNED)))
		return PARQUET_TEXT;
	if (column->is_narrow || !(types & UNSIGNED_TYPES))
		return PARQUET_SIGNED;
	return types & BIT(PTD_FIELD_SIGNED) ? PARQUET_DECIMAL : PARQUET_UNSIGNED;
}

/* Two's complement, with the high byte first. */
static void append_decimal(struct buf *out, const struct ptd_field *value)
{
	u8 bytes[1 + sizeof(u64)];

	bytes[0] = value->type == PTD_FIELD_SIGNED && (s64)value->value < 0 ? 0xff : 0;
	store_u64(bytes + 1, value->value, !HOST_IS_BIG_ENDIAN);
	buf_append(out, bytes, sizeof(bytes));
}

/* As in JSON, a char above ASCII is taken for Latin-1. */
static void append_char(struct buf *out, u8 code)
{
	if (code < 0x80)
		buf_putc(out, (char)code);
	else
		buf_append(out, (const u8[]){ 0xc0 | code >> 6, 0x80 | (code & 0x3f) }, 2);
}

static void scalar_cell(struct buf *out, u16 number, enum parquet_type type, bool text_lasts,
			const struct ptd_field *value)
{
	if (type < PARQUET_DECIMAL) {
		parquet_word_cell(out, number, value->value);
		return;
	}
	if (text_lasts && value->type == PTD_FIELD_STRING) {
		parquet_word_cell(out, number, (uintptr_t)value->bytes);
		return;
	}

	size_t start = parquet_start_bytes(out, number);

	if (type == PARQUET_DECIMAL)
		append_decimal(out, value);
	else if (type == PARQUET_BINARY || value->type == PTD_FIELD_STRING)
		buf_append(out, value->bytes, value->count);
	else if (value->type == PTD_FIELD_CHAR)
		append_char(out, (u8)value->value);
	else
		text_value(out, value);
	parquet_end_bytes(out, start);
}

void parquet_cell(struct buf *out, u16 number, const struct table_column *column,
		  const struct ptd_field *value)
{
	if (value->type == PTD_FIELD_NULL)
		return;

	const enum parquet_type type = parquet_type_of(column);

	if (!column_is_list(column)) {
		scalar_cell(out, number, type, column->text_lasts, value);
		return;
	}

	size_t start = parquet_start_bytes(out, number);

	for (size_t i = 0; i < value->count; i++) {
		if (value->elements[i].type == PTD_FIELD_NULL)
			parquet_end_row(out);
		else if (type < PARQUET_DECIMAL)
			parquet_word_cell(out, 0, value->elements[i].value);
		else
			scalar_cell(out, 0, type, column->text_lasts, &value->elements[i]);
	}
	parquet_end_bytes(out, start);
}
