/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An append-only table of rows sorted by their first u64. It is built by one thread and then
 * read by any number. Past a budget that the tables of a store share, pages go to a spool, so
 * that an index of a recording does not grow in memory with the recording.
 */
#ifndef PTD_BASE_SPILL_TABLE_H
#define PTD_BASE_SPILL_TABLE_H

#include "base/bytes.h"
#include "base/spool.h"
#include "base/vec.h"

#define SPILL_PAGE_SIZE 3072 /* a multiple of every row size in use */

/* A zeroed store is ready. */
struct spill_store {
	struct spool spool;
	size_t resident;
};

struct spill_page {
	u64 first_key;
	u8 *rows; /* NULL if they are in the spool */
	u64 spool_offset;
};

struct spill_table {
	struct spill_store *store;
	size_t row_size;
	size_t count;
	u64 last_key;
	VEC(struct spill_page) pages; /* the full ones */
	VEC(u8) tail;
};

/* One reader's place in a table. A failure to read is sticky, and yields rows of zeros. */
struct spill_cursor {
	const struct spill_table *table;
	const u8 *rows;
	size_t first; /* the rows in view */
	size_t count;
	bool failed;
	u64 buffer[SPILL_PAGE_SIZE / sizeof(u64)];
};

#define SPILL_TABLE(spill_store, row_type) \
	((struct spill_table){ .store = (spill_store), .row_size = sizeof(row_type) })

/* For spill_table_append(), when the tail may have no room for a row. */
int spill_table_make_room(struct spill_table *table, struct error *err);

static ALWAYS_INLINE int spill_table_append_bytes(struct spill_table *table, const void *row,
						  size_t size, struct error *err)
{
	bool is_full = table->tail.count + size > MIN(table->tail.capacity, SPILL_PAGE_SIZE);
	int result = unlikely(is_full) ? spill_table_make_room(table, err) : 0;

	if (result)
		return result;

	u8 *copy = memcpy(table->tail.items + table->tail.count, row, size);

	table->last_key = MAX(load_u64(row, false), table->last_key);
	store_u64(copy, table->last_key, false);
	table->tail.count += size;
	table->count++;
	return 0;
}

/* `row` points to the table's type of row. A key lower than the one before is raised to it. */
#define spill_table_append(table, row, err) \
	spill_table_append_bytes(table, row, sizeof(*(row)), err)

/* The last row, which may still be changed except for its key; NULL if there is none. */
static inline void *spill_table_last(const struct spill_table *table)
{
	return table->count ? table->tail.items + table->tail.count - table->row_size : NULL;
}

void spill_table_free(struct spill_table *table);

static inline void spill_cursor_open(struct spill_cursor *cursor, const struct spill_table *table)
{
	cursor->table = table;
	cursor->first = cursor->count = 0;
}

/* The failure to return once a cursor has `failed`. */
int spill_error(struct error *err);

void spill_turn_to(struct spill_cursor *cursor, size_t index);

/* `index` is below the table's count. The row is valid until the cursor is used again. */
static inline const void *spill_row(struct spill_cursor *cursor, size_t index)
{
	if (index - cursor->first >= cursor->count)
		spill_turn_to(cursor, index);
	return cursor->rows + (index - cursor->first) * cursor->table->row_size;
}

/* How many rows have a key of at most `key`. Quickest if that is a little over `guess`. */
size_t spill_count_through(struct spill_cursor *cursor, u64 key, size_t guess);

#endif
