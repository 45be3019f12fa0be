// SPDX-License-Identifier: GPL-2.0-only
/* The numbers of fields and of enumerators are those of the format's parquet.thrift. */
#include "output/parquet_footer.h"

#include "base/escape.h"

#define FORMAT_VERSION 2
#define CODEC_ZSTD 6
#define WRITER "ptdump version " PTD_VERSION

enum physical_type {
	PHYSICAL_BOOLEAN = 0,
	PHYSICAL_INT64 = 2,
	PHYSICAL_DOUBLE = 5,
	PHYSICAL_BYTE_ARRAY = 6,
};

enum repetition {
	REPETITION_OPTIONAL = 1,
	REPETITION_REPEATED = 2,
};

/* Older readers go by these, and newer ones by the logical type. */
enum converted_type {
	CONVERTED_UTF8 = 0,
	CONVERTED_LIST = 3,
	CONVERTED_DECIMAL = 5,
	CONVERTED_UINT_64 = 14,
};

enum logical_type {
	LOGICAL_STRING = 1,
	LOGICAL_LIST = 3,
	LOGICAL_DECIMAL = 5,
	LOGICAL_INTEGER = 10,
};

enum schema_field {
	SCHEMA_TYPE = 1,
	SCHEMA_REPETITION = 3,
	SCHEMA_NAME = 4,
	SCHEMA_CHILDREN = 5,
	SCHEMA_CONVERTED_TYPE = 6,
	SCHEMA_SCALE = 7,
	SCHEMA_PRECISION = 8,
	SCHEMA_LOGICAL_TYPE = 10,
};

enum chunk_field {
	CHUNK_TYPE = 1,
	CHUNK_ENCODINGS = 2,
	CHUNK_PATH = 3,
	CHUNK_CODEC = 4,
	CHUNK_VALUES = 5,
	CHUNK_UNCOMPRESSED_SIZE = 6,
	CHUNK_SIZE = 7,
	CHUNK_DATA_OFFSET = 9,
	CHUNK_DICTIONARY_OFFSET = 11,
	CHUNK_STATISTICS = 12,
};

enum file_field {
	FILE_VERSION = 1,
	FILE_SCHEMA = 2,
	FILE_ROWS = 3,
	FILE_ROW_GROUPS = 4,
	FILE_CREATED_BY = 6,
	FILE_COLUMN_ORDERS = 7,
};

static enum physical_type physical_type_of(enum parquet_type type)
{
	if (type >= PARQUET_DECIMAL)
		return PHYSICAL_BYTE_ARRAY;
	return type == PARQUET_BOOL	? PHYSICAL_BOOLEAN
	       : type == PARQUET_DOUBLE ? PHYSICAL_DOUBLE
					: PHYSICAL_INT64;
}

static void append_name(struct buf *out, const char *name)
{
	struct buf valid = { 0 };

	buf_valid_utf8(&valid, name, strlen(name));
	thrift_bare_bytes(out, valid.data, valid.size);
	if (valid.failed)
		buf_fail(out);
	buf_free(&valid);
}

static void name_element(struct thrift *element, const char *name)
{
	thrift_field(element, SCHEMA_NAME, THRIFT_BINARY);
	append_name(element->out, name);
}

static void annotate(struct thrift *element, enum converted_type converted,
		     enum logical_type logical)
{
	thrift_i32(element, SCHEMA_CONVERTED_TYPE, converted);
	if (logical == LOGICAL_DECIMAL) {
		thrift_i32(element, SCHEMA_SCALE, 0);
		thrift_i32(element, SCHEMA_PRECISION, DECIMAL_DIGITS);
	}

	struct thrift choice = thrift_struct(element, SCHEMA_LOGICAL_TYPE);
	struct thrift details = thrift_struct(&choice, logical);

	if (logical == LOGICAL_DECIMAL) {
		thrift_i32(&details, 1, 0); /* scale */
		thrift_i32(&details, 2, DECIMAL_DIGITS);
	} else if (logical == LOGICAL_INTEGER) {
		thrift_field(&details, 1, THRIFT_BYTE); /* bitWidth */
		buf_putc(details.out, 64);
		thrift_field(&details, 2, THRIFT_FALSE); /* isSigned */
	}
	thrift_end(&details);
	thrift_end(&choice);
}

static void describe_leaf(struct buf *out, const char *name, enum parquet_type type)
{
	struct thrift element = { out, 0 };

	thrift_i32(&element, SCHEMA_TYPE, physical_type_of(type));
	thrift_i32(&element, SCHEMA_REPETITION, REPETITION_OPTIONAL);
	name_element(&element, name);
	if (type == PARQUET_UNSIGNED)
		annotate(&element, CONVERTED_UINT_64, LOGICAL_INTEGER);
	else if (type == PARQUET_DECIMAL)
		annotate(&element, CONVERTED_DECIMAL, LOGICAL_DECIMAL);
	else if (type == PARQUET_TEXT)
		annotate(&element, CONVERTED_UTF8, LOGICAL_STRING);
	thrift_end(&element);
}

static void describe_list_level(struct buf *out, const char *name, enum repetition repetition)
{
	struct thrift element = { out, 0 };

	thrift_i32(&element, SCHEMA_REPETITION, repetition);
	name_element(&element, name);
	thrift_i32(&element, SCHEMA_CHILDREN, 1);
	if (repetition == REPETITION_OPTIONAL)
		annotate(&element, CONVERTED_LIST, LOGICAL_LIST);
	thrift_end(&element);
}

/* A tree, in depth-first order. A list has the three levels NAME.list.element. */
static void describe_schema(struct thrift *footer, const struct table_options *table)
{
	const struct table_column *column, *end = table->columns + table->column_count;
	struct thrift root = { footer->out, 0 };
	size_t count = 1;

	for (column = table->columns; column < end; column++)
		count += column_is_list(column) ? 3 : 1;
	thrift_list(footer, FILE_SCHEMA, THRIFT_STRUCT, count);
	name_element(&root, "schema");
	thrift_i32(&root, SCHEMA_CHILDREN, table->column_count);
	thrift_end(&root);
	for (column = table->columns; column < end; column++) {
		if (column_is_list(column)) {
			describe_list_level(footer->out, column->name, REPETITION_OPTIONAL);
			describe_list_level(footer->out, "list", REPETITION_REPEATED);
		}
		describe_leaf(footer->out, column_is_list(column) ? "element" : column->name,
			      parquet_type_of(column));
	}
}

void footer_start(struct thrift *footer, const struct table_options *table, u64 row_count,
		  u64 group_count)
{
	thrift_i32(footer, FILE_VERSION, FORMAT_VERSION);
	describe_schema(footer, table);
	thrift_i64(footer, FILE_ROWS, row_count);
	thrift_list(footer, FILE_ROW_GROUPS, THRIFT_STRUCT, group_count);
}

static void describe_statistics(struct thrift *chunk, const struct chunk_summary *summary)
{
	struct thrift statistics = thrift_struct(chunk, CHUNK_STATISTICS);

	thrift_i64(&statistics, 3, summary->nulls);
	if (summary->has_bounds) {
		thrift_bytes(&statistics, 5, summary->max.bytes, summary->max.size);
		thrift_bytes(&statistics, 6, summary->min.bytes, summary->min.size);
	}
	thrift_end(&statistics);
}

static void describe_chunk(struct buf *out, const struct table_column *column,
			   const struct chunk_summary *summary, u64 offset)
{
	const enum physical_type type = physical_type_of(parquet_type_of(column));
	const bool has_third_encoding = type == PHYSICAL_INT64 || type == PHYSICAL_BYTE_ARRAY;
	struct thrift outer = { out, 0 };

	thrift_i64(&outer, 2, 0); /* file_offset, which is required but has no use */

	struct thrift chunk = thrift_struct(&outer, 3);

	thrift_i32(&chunk, CHUNK_TYPE, type);
	thrift_list(&chunk, CHUNK_ENCODINGS, THRIFT_I32, 2 + has_third_encoding);
	buf_zigzag(out, ENCODING_PLAIN);
	buf_zigzag(out, ENCODING_RLE);
	if (has_third_encoding)
		buf_zigzag(out, type == PHYSICAL_INT64 ? ENCODING_DELTA_BINARY_PACKED
						       : ENCODING_RLE_DICTIONARY);
	thrift_list(&chunk, CHUNK_PATH, THRIFT_BINARY, column_is_list(column) ? 3 : 1);
	append_name(out, column->name);
	if (column_is_list(column)) {
		append_name(out, "list");
		append_name(out, "element");
	}
	thrift_i32(&chunk, CHUNK_CODEC, CODEC_ZSTD);
	thrift_i64(&chunk, CHUNK_VALUES, summary->values);
	thrift_i64(&chunk, CHUNK_UNCOMPRESSED_SIZE, summary->uncompressed_size);
	thrift_i64(&chunk, CHUNK_SIZE, summary->size);
	thrift_i64(&chunk, CHUNK_DATA_OFFSET, offset + summary->dictionary_size);
	if (summary->dictionary_size)
		thrift_i64(&chunk, CHUNK_DICTIONARY_OFFSET, offset);
	describe_statistics(&chunk, summary);
	thrift_end(&chunk);
	thrift_end(&outer);
}

void footer_group_entry(struct buf *out, const struct table_options *table,
			const struct row_group *group, u64 offset)
{
	struct thrift entry = { out, 0 };
	u64 uncompressed_size = 0;

	thrift_list(&entry, 1, THRIFT_STRUCT, table->column_count);
	for (size_t i = 0; i < table->column_count; i++) {
		describe_chunk(out, &table->columns[i], &group->summaries[i], offset);
		offset += group->summaries[i].size;
		uncompressed_size += group->summaries[i].uncompressed_size;
	}
	thrift_i64(&entry, 2, uncompressed_size);
	thrift_i64(&entry, 3, group->row_count);
	thrift_end(&entry);
}

void footer_end(struct thrift *footer, const struct table_options *table)
{
	thrift_bytes(footer, FILE_CREATED_BY, WRITER, strlen(WRITER));

	/* Readers use the statistics only if told that each column has the order of its type. */
	thrift_list(footer, FILE_COLUMN_ORDERS, THRIFT_STRUCT, table->column_count);
	for (size_t i = 0; i < table->column_count; i++) {
		struct thrift order = { footer->out, 0 };

		thrift_empty_struct(&order, 1);
		thrift_end(&order);
	}
	thrift_end(footer);
}
