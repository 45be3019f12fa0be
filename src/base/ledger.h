/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An append-only table of rows sorted by their first u64. It is built by one thread and then
 * read by any number. Past a budget that the ledgers of a store share, pages go to a spool, so
 * that an index of a recording does not grow in memory with the recording.
 */
#ifndef PTD_BASE_LEDGER_H
#define PTD_BASE_LEDGER_H

#include "base/bytes.h"
#include "base/spool.h"
#include "base/vec.h"

#define LEDGER_PAGE_SIZE 3072 /* a multiple of every row size in use */

/* A zeroed store is ready. */
struct ledger_store {
	struct spool spool;
	size_t resident;
};

struct ledger_page {
	u64 first_key;
	u8 *rows; /* NULL if they are in the spool */
	u64 spool_offset;
};

struct ledger {
	struct ledger_store *store;
	size_t row_size;
	size_t count;
	u64 last_key;
	VEC(struct ledger_page) pages; /* the full ones */
	VEC(u8) tail;
};

/* One reader's place in a ledger. A failure to read is sticky, and yields rows of zeros. */
struct ledger_cursor {
	const struct ledger *ledger;
	const u8 *rows;
	size_t first; /* the rows in view */
	size_t count;
	bool failed;
	u64 buffer[LEDGER_PAGE_SIZE / sizeof(u64)];
};

#define LEDGER(ledger_store, row_type) \
	((struct ledger){ .store = (ledger_store), .row_size = sizeof(row_type) })

/* For ledger_append(), when the tail may have no room for a row. */
int ledger_make_room(struct ledger *ledger, struct error *err);

static ALWAYS_INLINE int ledger_append_bytes(struct ledger *ledger, const void *row, size_t size,
					     struct error *err)
{
	bool is_full = ledger->tail.count + size > MIN(ledger->tail.capacity, LEDGER_PAGE_SIZE);
	int result = unlikely(is_full) ? ledger_make_room(ledger, err) : 0;

	if (result)
		return result;

	u8 *copy = memcpy(ledger->tail.items + ledger->tail.count, row, size);

	ledger->last_key = MAX(load_u64(row, false), ledger->last_key);
	store_u64(copy, ledger->last_key, false);
	ledger->tail.count += size;
	ledger->count++;
	return 0;
}

/* `row` points to the ledger's type of row. A key lower than the one before is raised to it. */
#define ledger_append(ledger, row, err) ledger_append_bytes(ledger, row, sizeof(*(row)), err)

/* The last row, which may still be changed except for its key; NULL if there is none. */
static inline void *ledger_last(const struct ledger *ledger)
{
	return ledger->count ? ledger->tail.items + ledger->tail.count - ledger->row_size : NULL;
}

void ledger_free(struct ledger *ledger);

static inline void ledger_open(struct ledger_cursor *cursor, const struct ledger *ledger)
{
	cursor->ledger = ledger;
	cursor->first = cursor->count = 0;
}

/* The failure to return once a cursor has `failed`. */
int ledger_error(struct error *err);

void ledger_turn_to(struct ledger_cursor *cursor, size_t index);

/* `index` is below the ledger's count. The row is valid until the cursor is used again. */
static inline const void *ledger_row(struct ledger_cursor *cursor, size_t index)
{
	if (index - cursor->first >= cursor->count)
		ledger_turn_to(cursor, index);
	return cursor->rows + (index - cursor->first) * cursor->ledger->row_size;
}

/* How many rows have a key of at most `key`. Quickest if that is a little over `guess`. */
size_t ledger_count_through(struct ledger_cursor *cursor, u64 key, size_t guess);

#endif
