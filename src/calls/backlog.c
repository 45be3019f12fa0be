// SPDX-License-Identifier: GPL-2.0-only
#include "calls/backlog.h"

#define TAKE_SIZE (256 * KIB)
#define UNFILLED UINT64_MAX

struct place {
	u64 offset;
	u64 size;
};

int backlog_reserve(struct backlog *backlog, u64 *ticket, struct error *err)
{
	const struct place place = { .offset = UNFILLED };

	*ticket = backlog->places.size;
	return spill_buf_append(&backlog->places, &place, sizeof(place), err);
}

int backlog_fill(struct backlog *backlog, u64 ticket, const struct buf *row, struct error *err)
{
	const struct place place = { backlog->text.size, row->size };
	int result = row->failed ? error_nomem(err)
				 : spill_buf_append(&backlog->text, row->data, row->size, err);

	return result ? result
		      : spill_buf_write(&backlog->places, &place, sizeof(place), ticket, err);
}

int backlog_add(struct backlog *backlog, const struct buf *row, struct error *err)
{
	return backlog_fill(backlog, backlog->places.size, row, err);
}

int backlog_take(struct backlog *backlog, struct buf *out, struct error *err)
{
	struct place place;

	for (; backlog->next < backlog->places.size; backlog->next += sizeof(place)) {
		int result =
			spill_buf_read(&backlog->places, &place, sizeof(place), backlog->next, err);

		if (result || place.offset == UNFILLED || out->size >= TAKE_SIZE)
			return result;
		if (!buf_has_room(out, place.size))
			return error_nomem(err);
		result = spill_buf_read(&backlog->text, out->data + out->size, place.size,
					place.offset, err);
		if (result)
			return result;
		out->size += place.size;
	}
	backlog->next = backlog->places.size = backlog->text.size = 0;
	return 0;
}

void backlog_free(struct backlog *backlog)
{
	spill_buf_free(&backlog->places);
	spill_buf_free(&backlog->text);
}
