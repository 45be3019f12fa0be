/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Rows on their way to a Parquet file, which stores columns. This form never leaves the process.
 *
 * A row is its cells that are not null, each once and in any order, and then CELL_END. A cell is
 * the 16-bit number of its column and a 64-bit word: a number, or the address of text that lasts.
 * With CELL_HAS_BYTES, a 32-bit size and that many bytes take the place of the word. A list's bytes
 * are a cell for each element, or CELL_END for one that is null.
 */
#ifndef PTD_OUTPUT_PARQUET_ROW_H
#define PTD_OUTPUT_PARQUET_ROW_H

#include "base/bytes.h"
#include "output/table.h"

#define CELL_HAS_BYTES 0x8000
#define CELL_END 0xffff
#define CELL_SIZE (sizeof(u16) + sizeof(u64))
#define PARQUET_COLUMNS_MAX 30000

enum parquet_type {
	PARQUET_BOOL,
	PARQUET_SIGNED,
	PARQUET_UNSIGNED,
	PARQUET_DOUBLE,

	/* These are bytes, and go through a dictionary. */
	PARQUET_DECIMAL, /* for a column with both negative values and those past 2^63 */
	PARQUET_TEXT,
	PARQUET_BINARY,
};

#define DECIMAL_DIGITS 20

static inline bool column_is_list(const struct table_column *column)
{
	return column->types == BIT(PTD_FIELD_ARRAY) && column->element_types;
}

/* Of its values or their elements. Text, if no other type holds them all. */
enum parquet_type parquet_type_of(const struct table_column *column);

static inline char *put_cell(char *out, u16 column, u64 word)
{
	store_u16(out, column, false);
	store_u64(out + sizeof(u16), word, false);
	return out + CELL_SIZE;
}

static inline char *put_cell_end(char *out)
{
	store_u16(out, CELL_END, false);
	return out + sizeof(u16);
}

static inline void parquet_word_cell(struct buf *out, u16 column, u64 word)
{
	buf_commit(out, put_cell(buf_reserve(out, CELL_SIZE), column, word));
}

static inline void parquet_end_row(struct buf *out)
{
	buf_commit(out, put_cell_end(buf_reserve(out, sizeof(u16))));
}

/* What is appended between these two is the bytes of a cell. */
static inline size_t parquet_start_bytes(struct buf *out, u16 column)
{
	char *at = buf_reserve(out, CELL_SIZE);

	store_u16(at, column | CELL_HAS_BYTES, false);
	buf_commit(out, at + sizeof(u16) + sizeof(u32));
	return out->size;
}

static inline void parquet_end_bytes(struct buf *out, size_t start)
{
	if (likely(!out->failed))
		store_u32(out->data + start - sizeof(u32), (u32)(out->size - start), false);
}

/* Of any value. Nothing for a null. */
void parquet_cell(struct buf *out, u16 number, const struct table_column *column,
		  const struct ptd_field *value);

#endif
