/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps of reader_next() that nearly every record takes, for loops that need them inline. */
#ifndef PTD_DATA_READER_INLINE_H
#define PTD_DATA_READER_INLINE_H

#include "data/identify.h"
#include "data/reader.h"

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

/* Says where the record at the window's start is, and moves past it. */
static ALWAYS_INLINE void take_record(const struct reader *reader, struct window *window,
				      struct ptd_record *record)
{
	record->block = window->block;
	record->file = (u16)reader->file;
	record->compressed = window == &reader->inner;
	record->offset = record->compressed ? reader->unpacker.offset : window->offset;
	window->mark = window->offset + RECORD_HEADER_SIZE; /* where to search from after damage */
	window_advance(window, record->size);
}

static ALWAYS_INLINE void count_records(struct reader *reader, u64 count)
{
	reader->count += count;
	reader->recording->records_read = MAX(reader->recording->records_read, reader->count);
}

/* The tuned twin of reader_next(), for the side band of a trace. False if anything else is next. */
static ALWAYS_INLINE bool reader_next_side_band(struct reader *reader, struct ptd_record *record)
{
	struct window *window = &reader->outer;

	if (reader->recording->swap || reader->unpacker.has_more || !is_between_records(reader) ||
	    !window_size(window) ||
	    !has_kernel_record(window_bytes(window), window_size(window), false))
		return false;
	/* Another core may have read the block. */
	prefetch_ahead(window_bytes(window), 8 * CACHE_LINE);
	record_view(record, window_bytes(window), false);
	if (!identify_side_band(reader->recording, record))
		return false;
	take_record(reader, window, record);
	count_records(reader, 1);
	return true;
}

#endif
