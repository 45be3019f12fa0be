/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tuned twin of reader_next(), for a caller's own loop over the sound records of the kernel's
 * that come next and have been read already. They may be none.
 */
#ifndef PTD_DATA_RECORD_RUN_H
#define PTD_DATA_RECORD_RUN_H

#include "data/identify.h"
#include "data/reader.h"

struct record_run {
	const u8 *start;
	const u8 *last; /* the last record that was taken */
	const u8 *next;
	const u8 *end;
	u64 count; /* of the reader's records, with those taken */
};

/* Whether `size` bytes start with a whole record of the kernel's, as they nearly always do. */
static ALWAYS_INLINE bool has_kernel_record(const u8 *bytes, size_t size, bool swap)
{
	if (size < RECORD_HEADER_SIZE)
		return false;

	u32 type = wire_load(bytes, swap, header, type);
	u16 record_size = wire_load(bytes, swap, header, size);

	return type && type < PTD_RECORD_ATTR && record_size >= RECORD_HEADER_SIZE &&
	       record_size <= size;
}

static inline struct window *current_window(struct reader *reader)
{
	return reader->unpacker.has_more ? &reader->inner : &reader->outer;
}

/* Whether the current window, if it holds anything, starts with a record. */
static inline bool is_between_records(const struct reader *reader)
{
	return !reader->trailer_left && !reader->trailer.size && !reader->inner_lost;
}

static ALWAYS_INLINE struct record_run record_run_start(struct reader *reader)
{
	const struct window *window = current_window(reader);

	if (!is_between_records(reader) || !window_size(window))
		return (struct record_run){ .count = reader->count };

	const u8 *start = window_bytes(window);

	return (struct record_run){ start, start, start, start + window_size(window),
				    reader->count };
}

/* Views the next record, but neither identifies it nor says where it is. False at the run's end. */
static ALWAYS_INLINE bool record_run_peek(const struct record_run *run, bool swap,
					  struct ptd_record *record)
{
	if (!has_kernel_record(run->next, (size_t)(run->end - run->next), swap))
		return false;
	record_view(record, run->next, swap);
	return true;
}

static ALWAYS_INLINE void record_run_take(struct record_run *run, const struct ptd_record *record)
{
	run->last = run->next;
	run->next += record->size;
	run->count++;
}

/* Moves the reader past what was taken. That is returned, and is valid as a record would be. */
static ALWAYS_INLINE struct span record_run_finish(struct record_run run, struct reader *reader)
{
	struct window *window = current_window(reader);
	const struct span taken = { run.start, (size_t)(run.next - run.start) };

	if (!taken.size)
		return taken;
	window->mark = window->offset + (u64)(run.last - run.start) + RECORD_HEADER_SIZE;
	window_advance(window, taken.size);
	reader->count = run.count;
	reader->recording->records_read = MAX(reader->recording->records_read, run.count);
	return taken;
}

#endif
