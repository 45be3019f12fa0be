// SPDX-License-Identifier: GPL-2.0-only
#include "data/frame.h"

#include <inttypes.h>

#include "base/simd.h"
#include "data/identify.h"

/* Enough to judge a place after damage by: the largest record and what follows it. */
#define SEARCH_VIEW (RECORD_SIZE_MAX + 8 * KIB)

/* A crash can leave long runs of zeros. The type of a header may start with up to three. */
static void skip_zeros(struct window *window, size_t keep, const struct simd *simd)
{
	const u8 *start = window_bytes(window);
	size_t zeros =
		(size_t)(simd->skip_zeros(start, start + window_size(window) - keep) - start);

	window_advance(window, zeros < sizeof(u32) ? 0 : zeros - (sizeof(u32) - 1));
}

int frame_search(struct reader *reader, struct window *window, bool final)
{
	const struct simd *simd = simd_select();

	for (;;) {
		int result = window_fill(window, SEARCH_VIEW + 8 * KIB, reader->err);

		if (result)
			return result;

		bool at_end = window_size(window) < SEARCH_VIEW + 8 * KIB;
		size_t keep = at_end ? RECORD_HEADER_SIZE - 1 : SEARCH_VIEW;

		if (window_size(window) > keep)
			skip_zeros(window, keep, simd);
		for (; window_size(window) > keep; window_advance(window, 1)) {
			struct span view = { window_bytes(window),
					     MIN(window_size(window), SEARCH_VIEW) };

			if (record_layout(
				    wire_load(view.data, reader->recording->swap, header, type)) &&
			    records_plausible(reader->recording, view,
					      final && at_end && view.size == window_size(window)))
				return FOUND;
		}
		if (at_end) {
			window_advance(window, window_size(window));
			return EXHAUSTED;
		}
	}
}

/* Skips from a header that cannot be right to the next record. */
static int skip_damage(struct reader *reader, const struct ptd_record *bad, const char *problem)
{
	struct window *window = &reader->outer;
	u64 start = window->offset;

	/* If it was the size of the record before that was wrong, others are hidden inside it. */
	if (window->mark < start &&
	    (current_file(reader)->input.seekable || window_reaches(window, window->mark)))
		window_seek(window, window->mark);
	else
		window_advance(window, 1);

	int result = frame_search(reader, window, true);

	if (result < 0)
		return result;
	if (window->offset < start)
		report(reader, window->mark - RECORD_HEADER_SIZE,
		       "a record's size takes in the records after it; resuming at %#" PRIx64,
		       window->offset);
	else
		report(reader, start,
		       "%s (type %u, size %u); %" PRIu64 " bytes are skipped, up to %s", problem,
		       bad->type, bad->size, window->offset - start,
		       result == FOUND ? "the next record" : "the end");
	window->mark = UINT64_MAX;
	return TRY_AGAIN;
}

static int end_of_file(struct reader *reader)
{
	const struct recording_file *file = current_file(reader);
	u64 offset = reader->outer.offset, left = window_size(&reader->outer);
	u64 expected = file->data_end;

	if (expected == UINT64_MAX)
		expected = file->input.seekable ? file->input.size : 0;
	if (left)
		report(reader, offset,
		       "the recording is cut off inside a record; its last %" PRIu64
		       " bytes are skipped",
		       left);
	else if (offset < expected)
		report(reader, offset,
		       "the recording is cut off %" PRIu64 " bytes before the end of its data",
		       expected - offset);
	if (window_size(&reader->inner))
		report(reader, reader->unpacker.offset,
		       "the compressed data ends inside a record; its last %zu bytes are skipped",
		       window_size(&reader->inner));
	if (!reader->file && reader->recording->unfinished)
		report(reader, offset + left,
		       "the recording is unfinished (perf was killed, or is still writing): its data size is 0 and it has no header features");
	return EXHAUSTED;
}

/* A record that runs past the end is where the recording was cut, unless records follow in it. */
static int overruns_file(struct reader *reader, const struct ptd_record *record)
{
	const struct recording_file *file = current_file(reader);
	struct window *window = &reader->outer;

	if (file->data_end <= file->input.size)
		return skip_damage(reader, record, "a record runs past the end of the data");
	for (size_t at = RECORD_HEADER_SIZE; at + RECORD_HEADER_SIZE < window_size(window);
	     at += 8) {
		struct span rest = { window_bytes(window) + at, window_size(window) - at };

		/* One record alone is no proof: an attr, for one, starts as an MMAP record does. */
		if (record->type != PTD_RECORD_FEATURE &&
		    wire_load(rest.data, record->swap, header, size) < rest.size &&
		    records_plausible(reader->recording, rest, true))
			return skip_damage(reader, record,
					   "a record runs past the end of the data");
	}
	return end_of_file(reader);
}

/* A type far from any known is believed only if the record after it is in order. */
static int check_strange_type(struct reader *reader, const struct ptd_record *record)
{
	struct window *window = &reader->outer;
	int result = window_fill(window, record->size + RECORD_HEADER_SIZE, reader->err);

	if (result)
		return result;
	if (window_size(window) == record->size)
		return FOUND;
	if (window_size(window) >= (size_t)record->size + RECORD_HEADER_SIZE) {
		struct ptd_record next;

		record_view(&next, window_bytes(window) + record->size, record->swap);
		if (next.size >= RECORD_HEADER_SIZE &&
		    (record_layout(next.type) || next.type == record->type))
			return FOUND;
	}
	return skip_damage(reader, record, "not a record header");
}

int frame_outer(struct reader *reader)
{
	struct window *window = &reader->outer;
	struct ptd_record header;
	int result = window_fill(window, RECORD_HEADER_SIZE, reader->err);

	if (result)
		return result;
	if (window_size(window) < RECORD_HEADER_SIZE)
		return end_of_file(reader);
	record_view(&header, window_bytes(window), reader->recording->swap);
	if (header.size < RECORD_HEADER_SIZE)
		return skip_damage(reader, &header, "a record cannot be smaller than its header");
	result = window_fill(window, header.size, reader->err);
	if (result)
		return result;
	if (window_size(window) < header.size)
		return overruns_file(reader, &header);
	return !record_type_is_strange(&header) ? FOUND : check_strange_type(reader, &header);
}

int frame_inner(struct reader *reader)
{
	struct window *window = &reader->inner;
	struct ptd_record header;
	int result = reader->inner_lost ? frame_search(reader, window, false) : FOUND;

	if (result != FOUND)
		return result;
	reader->inner_lost = false;
	result = window_fill(window, RECORD_HEADER_SIZE, reader->err);
	if (result || window_size(window) < RECORD_HEADER_SIZE)
		return result;
	record_view(&header, window_bytes(window), reader->recording->swap);
	if (header.size < RECORD_HEADER_SIZE || record_type_is_strange(&header)) {
		report(reader, reader->unpacker.offset,
		       "bad record header in compressed data (type %u, size %u); skipping to the next record",
		       header.type, header.size);
		reader->inner_lost = true;
		window_advance(window, 1);
		return TRY_AGAIN;
	}
	result = window_fill(window, header.size, reader->err);
	return result ? result : window_size(window) >= header.size;
}
