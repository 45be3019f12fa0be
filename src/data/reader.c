// SPDX-License-Identifier: GPL-2.0-only
#include "data/reader.h"

#include <inttypes.h>

#include "data/frame.h"
#include "data/limits.h"
#include "data/reader_inline.h"

static void tell_progress(struct reader *reader, u64 offset)
{
	if (reader->progress && current_file(reader)->input.seekable)
		reader->progress(PROGRESS_READING, reader->size_before + offset,
				 reader->total_size);
}

/* The block is held so that its index lasts. Either may be NULL. */
static void use_index(struct reader *reader, struct block *block, struct record_index *index)
{
	if (block)
		block_hold(block);
	block_drop(reader->indexed_block);
	reader->indexed_block = block;
	reader->indexed =
		index ? (struct indexed_records){ index->records, index->records + index->count }
		      : (struct indexed_records){ 0 };
}

static bool take_block_from_workers(void *source, size_t size)
{
	struct reader *reader = source;
	struct window *window = &reader->outer;
	struct block_read read;

	if (!current_file(reader)->input.seekable || reader->skips_blocks ||
	    !read_ahead_take(&reader->ahead, current_file(reader), window->offset, size, &read))
		return false;
	tell_progress(reader, window->offset);
	block_drop(window->block);
	window->block = read.block;
	window->first = 0;
	window->next = (size_t)(window->offset - read.offset);
	window->filled = read.size;
	use_index(reader, read.block, read.block->indexes);
	return true;
}

void reader_use_workers(struct reader *reader, struct pool *pool, unsigned int workers,
			bool indexes)
{
	reader->ahead = (struct read_ahead){ .recording = reader->recording,
					     .blocks = &reader->blocks,
					     .pool = pool,
					     .indexes = indexes,
					     .depth = 2 * (size_t)workers - 1 };
	reader->outer.replace = take_block_from_workers;
}

static long fetch_from_file(void *source, u8 *data, size_t size, u64 offset)
{
	struct reader *reader = source;
	struct recording_file *file = current_file(reader);

	if (offset >= file->data_end)
		return 0;
	tell_progress(reader, offset);
	if (reader->idle && input_would_wait(&file->input, offset)) {
		int result = reader->idle(reader->idle_ctx);

		if (result)
			return result;
	}
	return input_read(&file->input, data, MIN(size, file->data_end - offset), offset,
			  reader->err);
}

static long fetch_from_zstd(void *source, u8 *data, size_t size, u64 offset UNUSED)
{
	struct reader *reader = source;
	struct error cause;
	long got = unpacker_expand(&reader->unpacker, data, size, &cause);

	if (got >= 0)
		return got;
	if (got != PTD_E_DAMAGED)
		return error_fail(reader->err, got, "%s: offset %#" PRIx64 ": %s",
				  current_file(reader)->input.name, reader->unpacker.offset,
				  cause.message);
	report(reader, reader->unpacker.offset,
	       "cannot decompress (%s); compressed records are skipped until a new zstd frame starts",
	       cause.message);
	return 0;
}

static void start_file(struct reader *reader)
{
	if (reader->file)
		reader->size_before += current_file(reader)[-1].input.size;
	reader->outer.mark = current_file(reader)->data_start;
	window_restart(&reader->outer, reader->outer.mark);
	window_restart(&reader->inner, 0);
	reader->inner_lost = false;
	unpacker_free(&reader->unpacker);
}

int reader_open(struct reader *reader, struct recording *recording, struct error *err)
{
	struct input *input = &recording->files.items[0].input;

	*reader = (struct reader){
		.recording = recording,
		.err = err,
		.progress = recording->progress,
		.outer = { .blocks = &reader->blocks, .fetch = fetch_from_file, .source = reader },
		.inner = { .blocks = &reader->blocks, .fetch = fetch_from_zstd, .source = reader },
	};
	if (!input_can_rewind(input))
		return error_fail(err, PTD_E_ARGUMENT, "%s is a stream, and has been read already",
				  input->name);
	input->keeping = false;
	vec_for_each(file, &recording->files)
		reader->total_size += file->input.size;
	start_file(reader);
	return 0;
}

void reader_close(struct reader *reader)
{
	read_ahead_close(&reader->ahead);
	use_index(reader, NULL, NULL);
	window_close(&reader->outer);
	window_close(&reader->inner);
	unpacker_free(&reader->unpacker);
	block_pool_free(&reader->blocks);
	buf_free(&reader->trailer);
}

static int next_trailer_piece(struct reader *reader, struct span *piece)
{
	struct window *window = &reader->outer;
	int result = reader->trailer_left ? window_fill(window, 1, reader->err) : 0;

	if (result || !reader->trailer_left)
		return result;
	if (!window_size(window)) {
		report(reader, window->offset,
		       "the recording is cut off %" PRIu64
		       " bytes before the end of the data of the record at %#" PRIx64,
		       reader->trailer_left, reader->trailer_owner);
		reader->trailer_left = 0;
		return EXHAUSTED;
	}
	*piece = (struct span){ window_bytes(window),
				MIN(window_size(window), reader->trailer_left) };
	window_advance(window, piece->size);
	reader->trailer_left -= piece->size;
	return FOUND;
}

int reader_trailer(struct reader *reader, struct span *piece)
{
	if (!reader->trailer.size)
		return next_trailer_piece(reader, piece);
	*piece = buf_span(&reader->trailer);
	reader->trailer.size = 0;
	return FOUND;
}

#define READ_AHEAD_AFTER_SKIP (3 * KIB)

static int skip_trailer(struct reader *reader)
{
	struct span piece;
	int result;

	if (current_file(reader)->input.seekable) {
		reader->skips_blocks = reader->trailer_left >= BLOCK_SIZE / 2;
		/* More trace is likely to follow, and would be read only to be skipped. */
		if (reader->trailer_left >= 2 * READ_AHEAD_AFTER_SKIP)
			reader->outer.read_ahead = READ_AHEAD_AFTER_SKIP;
		window_seek(&reader->outer, reader->outer.offset + reader->trailer_left);
		reader->trailer_left = 0;
	}
	do
		result = next_trailer_piece(reader, &piece);
	while (result == FOUND);
	return result;
}

/* The trailer of a seekable file is cut to what the file has of it. */
static int clip_trailer(struct reader *reader, struct ptd_record *record)
{
	const struct recording_file *file = current_file(reader);
	u64 start = reader->outer.offset;
	u64 room = MIN(file->data_end, file->input.size) - start;

	if (!file->input.seekable || record->trailer_size <= room)
		return 0;

	/* If the file is whole, it is the size that is wrong, and records follow somewhere. */
	if (file->data_end <= file->input.size) {
		int result = frame_search(reader, &reader->outer, true);

		if (result < 0)
			return result;
		room = reader->outer.offset - start;
		window_seek(&reader->outer, start);
	}
	report(reader, record->offset,
	       "this %s record claims %" PRIu64 " bytes of data, but they are cut off at %#" PRIx64
	       ", after %" PRIu64,
	       ptd_record_type_name(record->type), record->trailer_size, start + room, room);
	record->trailer_size = room;
	return 0;
}

static int read_trailer_ahead(struct reader *reader, struct ptd_record *record)
{
	struct span piece = { 0 };
	int result;

	if (record->trailer_size > LIMIT_FEATURE_SIZE)
		return error_fail(reader->err, PTD_E_LIMIT,
				  "%s: offset %#" PRIx64 ": tracing data of %" PRIu64
				  " bytes is past the limit of %zu MB",
				  current_file(reader)->input.name, record->offset,
				  record->trailer_size, LIMIT_FEATURE_SIZE / MIB);
	while ((result = next_trailer_piece(reader, &piece)) == FOUND)
		buf_append(&reader->trailer, piece.data, piece.size);
	record->trailer_size = reader->trailer.size;
	return reader->trailer.failed ? error_nomem(reader->err) : result;
}

static int start_trailer(struct reader *reader, struct ptd_record *record)
{
	record->bytes = memcpy(reader->leader, record->bytes, record->size);
	record->block = NULL;

	int result = clip_trailer(reader, record);

	reader->trailer_left = record->trailer_size;
	reader->trailer_owner = record->offset;
	reader->outer.mark = reader->outer.offset;
	if (!result && record->type == PTD_RECORD_TRACING_DATA)
		result = read_trailer_ahead(reader, record);
	return result;
}

static int start_unpacking(struct reader *reader, const struct ptd_record *record)
{
	if (reader->unpacker.broken) {
		window_restart(&reader->inner, 0);
		reader->inner_lost = true;
	}
	return unpacker_feed(&reader->unpacker, record, reader->err);
}

/* What a record that is not the kernel's, or not in order, asks of the reader. */
static int handle_special(struct reader *reader, struct ptd_record *record)
{
	bool is_compressed =
		record->type == PTD_RECORD_COMPRESSED || record->type == PTD_RECORD_COMPRESSED2;
	int result = 0;

	record->trailer_size = record_trailer_size(record);
	if ((record->trailer_size && record->size > sizeof(reader->leader)) ||
	    (record->compressed && (record->trailer_size || is_compressed))) {
		record->trailer_size = 0;
		record->malformed = true;
	}
	if (record->malformed) {
		report(reader, record->offset,
		       "the contents of a %s record do not agree with its size of %u bytes; it is skipped",
		       ptd_record_type_name(record->type), record->size);
		return 0;
	}
	if (is_compressed)
		return start_unpacking(reader, record);
	if (record->trailer_size)
		result = start_trailer(reader, record);
	if (result || !is_first_pass(reader))
		return result;
	if (record->type != PTD_RECORD_FINISHED_ROUND) {
		read_ahead_forget_indexes(&reader->ahead);
		use_index(reader, NULL, NULL);
	}
	return recording_absorb(reader->recording, record, buf_span(&reader->trailer), reader->err);
}

/* Bare trace data reads as one AUXTRACE record. */
static int next_raw(struct reader *reader, struct ptd_record *record)
{
	u8 *body = reader->leader + RECORD_HEADER_SIZE;

	if (reader->count)
		return EXHAUSTED;
	reader->trailer_left = current_file(reader)->input.size;
	wire_store(reader->leader, false, header, type, PTD_RECORD_AUXTRACE);
	wire_store(reader->leader, false, header, size,
		   RECORD_HEADER_SIZE + sizeof(struct wire_auxtrace));
	wire_store(body, false, auxtrace, size, reader->trailer_left);
	wire_store(body, false, auxtrace, tid, UINT32_MAX);
	wire_store(body, false, auxtrace, cpu, UINT32_MAX);
	*record = (struct ptd_record){ 0 };
	record_view(record, reader->leader, false);
	record->trailer_size = reader->trailer_left;
	return FOUND;
}

/* Returns the window that now starts with a whole record, in `*window`. */
static int frame_next(struct reader *reader, struct window **window)
{
	int result = reader->trailer_left ? skip_trailer(reader) : 0;

	reader->trailer.size = 0;
	while (result >= 0) {
		bool is_inner = reader->unpacker.has_more;

		*window = is_inner ? &reader->inner : &reader->outer;
		result = is_inner ? frame_inner(reader) : frame_outer(reader);
		if (result == FOUND)
			break;
		if (result != EXHAUSTED || is_inner)
			continue;
		if (reader->file + 1 == reader->recording->files.count)
			break;
		reader->file++;
		start_file(reader);
	}
	return result;
}

static NOINLINE int next_slowly(struct reader *reader, struct ptd_record *record)
{
	struct window *window = NULL;

	if (reader->recording->container == CONTAINER_RAW)
		return next_raw(reader, record);

	int result = frame_next(reader, &window);

	if (result == EXHAUSTED)
		reader->recording->read_to_end = true;
	if (result != FOUND)
		return result;
	record_view(record, window_bytes(window), reader->recording->swap);
	record_identify_any(reader->recording, record);
	take_record(reader, window, record);
	if (record_is_from_kernel(record) && !record->malformed)
		return FOUND;
	result = handle_special(reader, record);
	return result ? result : FOUND;
}

int reader_next(struct reader *reader, struct ptd_record *record)
{
	struct recording *recording = reader->recording;
	struct window *window = current_window(reader);
	int result = FOUND;

	if (likely(is_between_records(reader) && window_size(window) &&
		   has_kernel_record(window_bytes(window), window_size(window), recording->swap))) {
		record_view(record, window_bytes(window), recording->swap);
		record_identify(recording, record);
		take_record(reader, window, record);
		if (unlikely(record->malformed))
			handle_special(reader, record);
	} else {
		result = next_slowly(reader, record);
	}
	if (result == FOUND)
		count_records(reader, 1);
	return result;
}

/* Moves past `count` records, of which the last has `last_size` bytes. */
static void skip_records(struct reader *reader, struct window *window, size_t size,
			 size_t last_size, u64 count)
{
	window_advance(window, size);
	window->mark = window->offset - last_size + RECORD_HEADER_SIZE;
	count_records(reader, count);
}

struct span reader_take_run(struct reader *reader)
{
	const struct recording *recording = reader->recording;
	struct window *window = current_window(reader);

	if (!is_between_records(reader) || !window_size(window))
		return (struct span){ 0 };

	const u8 *start = window_bytes(window), *next = start, *end = start + window_size(window);
	size_t count = 0, last_size = 0;

	for (; has_kernel_record(next, (size_t)(end - next), recording->swap);
	     next += last_size, count++) {
		struct ptd_record record;

		record_view(&record, next, recording->swap);
		record_identify(recording, &record);
		if (unlikely(record.malformed))
			break;
		last_size = record.size;
	}
	if (count)
		skip_records(reader, window, (size_t)(next - start), last_size, count);
	return (struct span){ start, (size_t)(next - start) };
}

/* Moves on in the index to the record at `offset` of the block. False if it does not list that. */
static bool seek_in_index(struct reader *reader, const struct block *block, size_t offset)
{
	struct indexed_records *indexed = &reader->indexed;
	struct indexed_record *high = indexed->end;

	if (block != reader->indexed_block)
		return false;
	while (indexed->next < high && indexed->next->offset < offset) {
		struct indexed_record *middle = indexed->next + (high - indexed->next) / 2;

		if (middle->offset < offset)
			indexed->next = middle + 1;
		else
			high = middle;
	}
	return indexed->next < indexed->end && indexed->next->offset == offset;
}

int reader_take_orderable(struct reader *reader, const struct ptd_record *last,
			  struct indexed_records *taken, size_t *runs)
{
	struct window *window = last->compressed ? &reader->inner : &reader->outer;
	struct block *block = last->block;
	size_t start = (size_t)(last->bytes - block->bytes);

	if (!seek_in_index(reader, block, start)) {
		struct record_index *index = record_index_new(reader->recording, block->bytes,
							      start, window->filled, false);

		if (!index)
			return error_nomem(reader->err);
		index->next = block->indexes;
		block->indexes = index;
		use_index(reader, block, index);
	}
	*taken = indexed_records_adjacent(reader->indexed, runs);
	reader->indexed.next = taken->end;

	const struct indexed_record *final = taken->end - 1;

	skip_records(reader, window, final->offset + final->size - window->next, final->size,
		     (u64)(final - taken->next));
	return 0;
}
