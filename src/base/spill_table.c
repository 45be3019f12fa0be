// SPDX-License-Identifier: GPL-2.0-only
#include "base/spill_table.h"

#define RESIDENT_MAX (16 * MIB)

static int close_page(struct spill_table *table, struct error *err)
{
	struct spill_store *store = table->store;
	struct spill_page page = { load_u64(table->tail.items, false), NULL, store->spool.size };

	if (!vec_reserve(&table->pages, 1))
		return error_nomem(err);
	if (store->resident < RESIDENT_MAX) {
		page.rows = malloc(SPILL_PAGE_SIZE);
		if (!page.rows)
			return error_nomem(err);
		memcpy(page.rows, table->tail.items, table->tail.count);
		store->resident += SPILL_PAGE_SIZE;
	} else {
		int result = spool_append(&store->spool, table->tail.items, table->tail.count, err);

		if (result)
			return result;
	}
	table->pages.items[table->pages.count++] = page;
	table->tail.count = 0;
	return 0;
}

int spill_table_make_room(struct spill_table *table, struct error *err)
{
	if (table->tail.count + table->row_size > SPILL_PAGE_SIZE)
		return close_page(table, err);
	return vec_reserve(&table->tail, table->row_size) ? 0 : error_nomem(err);
}

void spill_table_free(struct spill_table *table)
{
	vec_for_each(page, &table->pages)
		free(page->rows);
	vec_free(&table->pages);
	vec_free(&table->tail);
}

int spill_error(struct error *err)
{
	return error_fail(err, PTD_E_IO, SPOOL_READ_FAILED);
}

void spill_turn_to(struct spill_cursor *cursor, size_t index)
{
	const struct spill_table *table = cursor->table;
	size_t per_page = SPILL_PAGE_SIZE / table->row_size, number = index / per_page;
	struct error err;

	cursor->first = number * per_page;
	cursor->count = MIN(per_page, table->count - cursor->first);
	cursor->rows =
		number < table->pages.count ? table->pages.items[number].rows : table->tail.items;
	if (cursor->rows)
		return;
	cursor->rows = (const u8 *)cursor->buffer;
	if (spool_read(&table->store->spool, cursor->buffer, per_page * table->row_size,
		       table->pages.items[number].spool_offset, &err)) {
		memset(cursor->buffer, 0, sizeof(cursor->buffer));
		cursor->failed = true;
	}
}

static u64 key_at(struct spill_cursor *cursor, size_t index)
{
	return load_u64(spill_row(cursor, index), false);
}

/* The first row of the last page that starts at or before `key`. */
static size_t page_start_for(const struct spill_table *table, u64 key)
{
	size_t low = 0, high = table->pages.count;

	if (load_u64(table->tail.items, false) <= key)
		low = high;
	while (low + 1 < high) {
		size_t middle = low + (high - low) / 2;

		*(table->pages.items[middle].first_key <= key ? &low : &high) = middle;
	}
	return low * (SPILL_PAGE_SIZE / table->row_size);
}

size_t spill_count_through(struct spill_cursor *cursor, u64 key, size_t guess)
{
	const struct spill_table *table = cursor->table;
	const size_t steps = 6;

	if (!table->count)
		return 0;
	if (guess && guess <= table->count && key_at(cursor, guess - 1) <= key)
		for (size_t at = guess; at < guess + steps; at++)
			if (at == table->count || key_at(cursor, at) > key)
				return at;

	size_t low = page_start_for(table, key);
	size_t high = MIN(low + SPILL_PAGE_SIZE / table->row_size, table->count);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (key_at(cursor, middle) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
