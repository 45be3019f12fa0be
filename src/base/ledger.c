// SPDX-License-Identifier: GPL-2.0-only
#include "base/ledger.h"

#define RESIDENT_MAX (16 * MIB)

static int close_page(struct ledger *ledger, struct error *err)
{
	struct ledger_store *store = ledger->store;
	struct ledger_page page = { load_u64(ledger->tail.items, false), NULL, store->spool.size };

	if (!vec_reserve(&ledger->pages, 1))
		return error_nomem(err);
	if (store->resident < RESIDENT_MAX) {
		page.rows = malloc(LEDGER_PAGE_SIZE);
		if (!page.rows)
			return error_nomem(err);
		memcpy(page.rows, ledger->tail.items, ledger->tail.count);
		store->resident += LEDGER_PAGE_SIZE;
	} else {
		int result =
			spool_append(&store->spool, ledger->tail.items, ledger->tail.count, err);

		if (result)
			return result;
	}
	ledger->pages.items[ledger->pages.count++] = page;
	ledger->tail.count = 0;
	return 0;
}

int ledger_make_room(struct ledger *ledger, struct error *err)
{
	if (ledger->tail.count + ledger->row_size > LEDGER_PAGE_SIZE)
		return close_page(ledger, err);
	return vec_reserve(&ledger->tail, ledger->row_size) ? 0 : error_nomem(err);
}

void ledger_free(struct ledger *ledger)
{
	vec_for_each(page, &ledger->pages)
		free(page->rows);
	vec_free(&ledger->pages);
	vec_free(&ledger->tail);
}

int ledger_error(struct error *err)
{
	return error_fail(err, PTD_E_IO, SPOOL_READ_FAILED);
}

void ledger_turn_to(struct ledger_cursor *cursor, size_t index)
{
	const struct ledger *ledger = cursor->ledger;
	size_t per_page = LEDGER_PAGE_SIZE / ledger->row_size, number = index / per_page;
	struct error err;

	cursor->first = number * per_page;
	cursor->count = MIN(per_page, ledger->count - cursor->first);
	cursor->rows = number < ledger->pages.count ? ledger->pages.items[number].rows
						    : ledger->tail.items;
	if (cursor->rows)
		return;
	cursor->rows = (const u8 *)cursor->buffer;
	if (spool_read(&ledger->store->spool, cursor->buffer, per_page * ledger->row_size,
		       ledger->pages.items[number].spool_offset, &err)) {
		memset(cursor->buffer, 0, sizeof(cursor->buffer));
		cursor->failed = true;
	}
}

static u64 key_at(struct ledger_cursor *cursor, size_t index)
{
	return load_u64(ledger_row(cursor, index), false);
}

/* The first row of the last page that starts at or before `key`. */
static size_t page_start_for(const struct ledger *ledger, u64 key)
{
	size_t low = 0, high = ledger->pages.count;

	if (load_u64(ledger->tail.items, false) <= key)
		low = high;
	while (low + 1 < high) {
		size_t middle = low + (high - low) / 2;

		*(ledger->pages.items[middle].first_key <= key ? &low : &high) = middle;
	}
	return low * (LEDGER_PAGE_SIZE / ledger->row_size);
}

size_t ledger_count_through(struct ledger_cursor *cursor, u64 key, size_t guess)
{
	const struct ledger *ledger = cursor->ledger;
	const size_t steps = 6;

	if (!ledger->count)
		return 0;
	if (guess && guess <= ledger->count && key_at(cursor, guess - 1) <= key)
		for (size_t at = guess; at < guess + steps; at++)
			if (at == ledger->count || key_at(cursor, at) > key)
				return at;

	size_t low = page_start_for(ledger, key);
	size_t high = MIN(low + LEDGER_PAGE_SIZE / ledger->row_size, ledger->count);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (key_at(cursor, middle) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
