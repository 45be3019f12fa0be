// SPDX-License-Identifier: GPL-2.0-only
#include "output/parquet_group.h"

#include <zstd.h>

#include "base/escape.h"
#include "base/string_table.h"
#include "output/parquet_thrift.h"

#define PAGE_CELLS 2048 /* so that the cells of a dozen columns wait in the L2 cache */

/* Negative levels look only for repeats, and the lower ones give up sooner where there are none. */
#define ZSTD_LEVEL_OF_TEXT 1
#define ZSTD_LEVEL_OF_INDEXES (-1)
#define ZSTD_LEVEL_OF_DELTAS (-7)

#define BITMAP_ROWS_MAX (32 * PAGE_CELLS) /* sparser cells are quicker to describe as runs */

enum page_type {
	PAGE_DATA = 0,
	PAGE_DICTIONARY = 2,
};

/* Definition levels. A column that is no list has the first two, the second for a value. */
enum definition {
	DEFINED_NOTHING,
	DEFINED_CELL,
	DEFINED_NULL_ELEMENT,
	DEFINED_ELEMENT,
};

struct chunk_writer {
	enum parquet_type type;
	bool is_list;

	/*
	 * The cells of the page to come. For one with bytes, the word is the address of its size.
	 */
	u32 cell_count;
	u32 rows[PAGE_CELLS];
	u64 words[PAGE_CELLS];

	u32 rows_done;
	u64 least, greatest; /* of the integers so far, changed so that they compare as unsigned */
	struct chunk_summary summary;
	struct buf pages;
	struct string_table dictionary;
	struct idmap by_address; /* the dictionary's entry for text that lasts */
};

struct group_encoder {
	struct span rows;
	bool failed;
	ZSTD_CCtx *zstd;
	struct level_runs repetitions, definitions;
	VEC(u64) elements;
	struct buf page, packed;
	size_t column_count;
	struct chunk_writer columns[];
};

struct group_encoder *group_encoder_new(const struct table_column *columns, size_t count)
{
	struct group_encoder *encoder =
		calloc(1, sizeof(*encoder) + count * sizeof(*encoder->columns));

	if (!encoder || !(encoder->zstd = ZSTD_createCCtx())) {
		free(encoder);
		return NULL;
	}
	encoder->column_count = count;
	for (size_t i = 0; i < count; i++) {
		encoder->columns[i].type = parquet_type_of(&columns[i]);
		encoder->columns[i].is_list = column_is_list(&columns[i]);
	}
	return encoder;
}

void group_encoder_free(struct group_encoder *encoder)
{
	if (!encoder)
		return;
	for (size_t i = 0; i < encoder->column_count; i++)
		buf_free(&encoder->columns[i].pages);
	ZSTD_freeCCtx(encoder->zstd);
	buf_free(&encoder->repetitions.runs);
	buf_free(&encoder->definitions.runs);
	vec_free(&encoder->elements);
	buf_free(&encoder->page);
	buf_free(&encoder->packed);
	free(encoder);
}

static int zstd_level(enum page_type type, enum parquet_encoding encoding)
{
	if (type == PAGE_DICTIONARY)
		return ZSTD_LEVEL_OF_TEXT;
	return encoding == ENCODING_DELTA_BINARY_PACKED ? ZSTD_LEVEL_OF_DELTAS
							: ZSTD_LEVEL_OF_INDEXES;
}

/* Compresses `encoder->page` into `out`, with its header. */
static void write_page(struct group_encoder *encoder, struct chunk_summary *summary,
		       enum page_type type, u64 values, enum parquet_encoding encoding,
		       struct buf *out)
{
	struct buf *page = &encoder->page, *packed = &encoder->packed;
	size_t start = out->size, room = ZSTD_compressBound(page->size);

	encoder->failed |= page->failed || !buf_has_room(packed, room);
	if (encoder->failed)
		return;

	size_t size = ZSTD_compressCCtx(encoder->zstd, packed->data, room, page->data, page->size,
					zstd_level(type, encoding));
	struct thrift header = { out, 0 };

	encoder->failed |= ZSTD_isError(size);
	if (encoder->failed)
		return;
	thrift_i32(&header, 1, type);
	thrift_i32(&header, 2, page->size);
	thrift_i32(&header, 3, size);

	struct thrift own = thrift_struct(&header, type == PAGE_DATA ? 5 : 7);

	thrift_i32(&own, 1, values);
	thrift_i32(&own, 2, encoding);
	if (type == PAGE_DATA) {
		thrift_i32(&own, 3, ENCODING_RLE);
		thrift_i32(&own, 4, ENCODING_RLE);
	}
	thrift_end(&own);
	thrift_end(&header);
	summary->uncompressed_size += out->size - start + page->size;
	buf_append(out, packed->data, size);
	encoder->failed |= out->failed;
	page->size = 0;
}

static const u8 *address_in(u64 word)
{
	return (const u8 *)(uintptr_t)word; /* NOLINT(performance-no-int-to-ptr) */
}

static struct span bytes_at(const u8 *size)
{
	return (struct span){ size + sizeof(u32), load_u32(size, false) };
}

/* Reads the cell whose tag has just been read. */
static ALWAYS_INLINE u64 take_word(const u8 **at, u16 tag)
{
	const u8 *start = *at;

	if (tag & CELL_HAS_BYTES) {
		*at += sizeof(u32) + load_u32(start, false);
		return (uintptr_t)start;
	}
	*at += sizeof(u64);
	return load_u64(start, false);
}

static ALWAYS_INLINE u16 take_tag(const u8 **at)
{
	*at += sizeof(u16);
	return load_u16(*at - sizeof(u16), false);
}

static NOINLINE const struct interned *add_to_dictionary(struct group_encoder *encoder,
							 struct chunk_writer *column, u64 word)
{
	const u8 *at = address_in(word);
	bool is_in_row = word - (uintptr_t)encoder->rows.data < encoder->rows.size;
	struct span text = is_in_row ? bytes_at(at) : (struct span){ at, strlen((const char *)at) };
	const struct interned *entry = string_table_add(&column->dictionary, text.data, text.size);

	encoder->failed |=
		!entry || (!is_in_row && !idmap_put(&column->by_address, word, (void *)entry));
	return entry;
}

static void replace_by_indexes(struct group_encoder *encoder, struct chunk_writer *column,
			       u64 *words, size_t count)
{
	u64 last_word = 0, last_index = 0;

	for (size_t i = 0; i < count; i++) {
		if (words[i] != last_word) {
			const struct interned *entry = idmap_get(&column->by_address, words[i]);

			if (unlikely(!entry) &&
			    !(entry = add_to_dictionary(encoder, column, words[i])))
				return;
			last_word = words[i];
			last_index = entry->number;
		}
		words[i] = last_index;
	}
}

static u64 sign_flip(const struct chunk_writer *column)
{
	return column->type == PARQUET_SIGNED ? BIT(63) : 0;
}

static void widen_bounds(struct chunk_writer *column, const u64 *words, size_t count)
{
	u64 flip = sign_flip(column), least = column->least, greatest = column->greatest;

	for (size_t i = 0; i < count; i++) {
		least = MIN(least, words[i] ^ flip);
		greatest = MAX(greatest, words[i] ^ flip);
	}
	column->least = least;
	column->greatest = greatest;
}

static enum parquet_encoding encode_values(struct group_encoder *encoder,
					   struct chunk_writer *column, u64 *words, size_t count)
{
	struct buf *page = &encoder->page;
	const bool is_constant = count && !memcmp(words, words + 1, (count - 1) * sizeof(*words));

	if (column->type >= PARQUET_DECIMAL) {
		replace_by_indexes(encoder, column, words, is_constant ? 1 : count);

		size_t entries = column->dictionary.strings.count;
		unsigned int bits = significant_bits(MAX(entries, 2) - 1);

		/* zstd finds the stacks that repeat only if their indexes are whole bytes. */
		bits = column->is_list ? (unsigned int)align_up(bits, 8) : bits;
		if (is_constant)
			encode_equal_indexes(page, words[0], count, bits);
		else
			encode_indexes(page, words, count, bits);
		return ENCODING_RLE_DICTIONARY;
	}
	if (!count || column->type == PARQUET_BOOL || column->type == PARQUET_DOUBLE) {
		encode_plain(page, words, count, column->type == PARQUET_BOOL ? 1 : 64);
		return ENCODING_PLAIN;
	}
	widen_bounds(column, words, is_constant ? 1 : count);
	if (is_constant)
		encode_equal_deltas(page, words[0], count);
	else
		encode_deltas(page, words, count);
	return ENCODING_DELTA_BINARY_PACKED;
}

/* Gathers the elements, and returns how many levels the list takes. */
static u64 add_list(struct group_encoder *encoder, struct span list)
{
	const u8 *at = list.data, *end = at + list.size;
	u64 count = 0;

	if (!vec_reserve(&encoder->elements, list.size / sizeof(u32) + 1)) {
		encoder->failed = true;
		return 0;
	}

	u64 *next = encoder->elements.items + encoder->elements.count, *counted = next;

	for (; at < end; count++) {
		u16 tag = take_tag(&at);

		if (likely(tag != CELL_END)) {
			*next++ = take_word(&at, tag);
			continue;
		}
		level_runs_add(&encoder->definitions, DEFINED_ELEMENT, (u64)(next - counted));
		level_runs_add(&encoder->definitions, DEFINED_NULL_ELEMENT, 1);
		counted = next;
	}
	encoder->elements.count = (size_t)(next - encoder->elements.items);
	level_runs_add(&encoder->definitions, DEFINED_ELEMENT, (u64)(next - counted));
	level_runs_add(&encoder->definitions, DEFINED_CELL, !count);
	count = MAX(count, 1);
	level_runs_add(&encoder->repetitions, 0, 1);
	level_runs_add(&encoder->repetitions, 1, count - 1);
	return count;
}

static u64 add_nulls(struct group_encoder *encoder, const struct chunk_writer *column, u64 count)
{
	level_runs_add(&encoder->definitions, DEFINED_NOTHING, count);
	level_runs_add(&encoder->repetitions, 0, column->is_list ? count : 0);
	return count;
}

/* For the rows before `end`. Returns how many levels there are. */
static u64 add_levels(struct group_encoder *encoder, const struct chunk_writer *column, u32 end)
{
	u32 next = column->rows_done;
	u64 count = 0;

	if (!column->is_list && column->cell_count == end - next) {
		level_runs_add(&encoder->definitions, DEFINED_CELL, column->cell_count);
		return column->cell_count;
	}
	if (!column->is_list && column->cell_count && end - next <= BITMAP_ROWS_MAX) {
		level_runs_add_bitmap(&encoder->definitions, next, end, column->rows,
				      column->cell_count);
		return end - next;
	}
	for (u32 i = 0; i < column->cell_count; next = column->rows[i++] + 1) {
		if (column->is_list && i + 8 < column->cell_count)
			__builtin_prefetch(address_in(column->words[i + 8]));
		count += add_nulls(encoder, column, column->rows[i] - next);
		level_runs_add(&encoder->definitions, DEFINED_CELL, !column->is_list);
		count += column->is_list ? add_list(encoder, bytes_at(address_in(column->words[i])))
					 : 1;
	}
	return count + add_nulls(encoder, column, end - next);
}

/* Of the rows before `end` that no page has yet. */
static NOINLINE void write_data_page(struct group_encoder *encoder, struct chunk_writer *column,
				     u32 end)
{
	encoder->elements.count = 0;

	u64 levels = add_levels(encoder, column, end);
	size_t count = column->is_list ? encoder->elements.count : column->cell_count;

	if (column->is_list)
		level_runs_flush(&encoder->repetitions, &encoder->page);
	level_runs_flush(&encoder->definitions, &encoder->page);

	enum parquet_encoding encoding = encode_values(
		encoder, column, column->is_list ? encoder->elements.items : column->words, count);

	write_page(encoder, &column->summary, PAGE_DATA, levels, encoding, &column->pages);
	column->summary.values += levels;
	column->summary.nulls += levels - count;
	column->rows_done = end;
	column->cell_count = 0;
}

static int compare_to_bound(struct span text, const struct chunk_bound *bound)
{
	int order = memcmp(text.data, bound->bytes, MIN(text.size, bound->size));

	return order ? order : COMPARE(text.size, bound->size);
}

static void set_bound(struct chunk_bound *bound, struct span text)
{
	bound->size = (u8)text.size;
	memcpy(bound->bytes, text.data, text.size);
}

static void widen_text_bounds(struct chunk_summary *summary, struct span text, bool is_first)
{
	summary->has_bounds = (is_first || summary->has_bounds) && text.size <= BOUND_SIZE_MAX;
	if (summary->has_bounds && (is_first || compare_to_bound(text, &summary->min) < 0))
		set_bound(&summary->min, text);
	if (summary->has_bounds && (is_first || compare_to_bound(text, &summary->max) > 0))
		set_bound(&summary->max, text);
}

static void write_dictionary_page(struct group_encoder *encoder, struct chunk_writer *column,
				  struct buf *out)
{
	struct buf *page = &encoder->page;

	vec_for_each(entry, &column->dictionary.strings) {
		buf_fill(page, 0, sizeof(u32));

		size_t start = page->size;

		if (column->type == PARQUET_TEXT)
			buf_valid_utf8(page, (*entry)->text, (*entry)->length);
		else
			buf_append(page, (*entry)->text, (*entry)->length);
		if (page->failed)
			break;

		const struct span text = { (const u8 *)page->data + start, page->size - start };

		store_le32(page->data + start - sizeof(u32), (u32)text.size);
		if (column->type == PARQUET_TEXT)
			widen_text_bounds(&column->summary, text, !(*entry)->number);
	}
	write_page(encoder, &column->summary, PAGE_DICTIONARY, column->dictionary.strings.count,
		   ENCODING_PLAIN, out);
}

static void finish_chunk(struct group_encoder *encoder, struct chunk_writer *column,
			 struct row_group *group)
{
	struct chunk_summary *summary = &column->summary;
	size_t start = group->chunks.size;

	write_data_page(encoder, column, (u32)group->row_count);
	if (column->type >= PARQUET_DECIMAL)
		write_dictionary_page(encoder, column, &group->chunks);
	if (column->least <= column->greatest) {
		summary->has_bounds = true;
		summary->min.size = summary->max.size = sizeof(u64);
		store_le64(summary->min.bytes, column->least ^ sign_flip(column));
		store_le64(summary->max.bytes, column->greatest ^ sign_flip(column));
	}
	summary->dictionary_size = group->chunks.size - start;
	buf_append(&group->chunks, column->pages.data, column->pages.size);
	summary->size = group->chunks.size - start;
	string_table_free(&column->dictionary);
	idmap_free(&column->by_address);
}

/* Deals the cells to their columns, and returns the number of rows. */
static u32 read_rows(struct group_encoder *encoder)
{
	const u8 *at = encoder->rows.data, *end = at + encoder->rows.size;
	u32 row = 0;

	for (u16 tag; at < end; row++) {
		prefetch_ahead(at, 1024);
		prefetch_ahead(at, 1024 + 64);
		while ((tag = take_tag(&at)) != CELL_END) {
			struct chunk_writer *column = &encoder->columns[tag & ~CELL_HAS_BYTES];
			u64 word = take_word(&at, tag);

			if (unlikely(column->cell_count == PAGE_CELLS))
				write_data_page(encoder, column, row);

			u32 count = column->cell_count++;

			/* There are more columns than the CPU follows streams. */
			prefetch_ahead(&column->rows[count], 128);
			prefetch_ahead(&column->words[count], 128);
			column->rows[count] = row;
			column->words[count] = word;
		}
	}
	return row;
}

void group_encode(struct group_encoder *encoder, struct row_group *group)
{
	struct chunk_writer *columns = encoder->columns;

	for (struct chunk_writer *column = columns; column < columns + encoder->column_count;
	     column++) {
		column->rows_done = 0;
		column->least = UINT64_MAX;
		column->greatest = 0;
		column->summary = (struct chunk_summary){ 0 };
		column->pages.size = 0;
	}
	encoder->rows = buf_span(&group->rows);
	group->row_count = read_rows(encoder);
	group->chunks.size = 0;
	for (size_t i = 0; i < encoder->column_count; i++) {
		finish_chunk(encoder, &columns[i], group);
		group->summaries[i] = columns[i].summary;
	}
	if (encoder->failed)
		buf_fail(&group->chunks);
}
