// SPDX-License-Identifier: GPL-2.0-only
#include "session/order.h"

#include <inttypes.h>

#include "data/identify.h"

#define RESIDENT_BLOCKS_MAX (24 * MIB / BLOCK_SIZE)

int order_open(struct order *order, struct recording *recording, struct error *err)
{
	*order = (struct order){ 0 };
	return reader_open(&order->reader, recording, err);
}

void order_close(struct order *order)
{
	vec_for_each(run, &order->heap)
		block_drop(run->block);
	block_drop(order->growing.block);
	block_drop(order->spent);
	vec_free(&order->heap);
	spool_close(&order->spool);
	reader_close(&order->reader);
}

static bool goes_before(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void sift_down(struct order *order)
{
	struct run *heap = order->heap.items;

	for (size_t at = 0, child; (child = 2 * at + 1) < order->heap.count; at = child) {
		if (child + 1 < order->heap.count && goes_before(&heap[child + 1], &heap[child]))
			child++;
		if (!goes_before(&heap[child], &heap[at]))
			break;

		struct run later = heap[at];

		heap[at] = heap[child];
		heap[child] = later;
	}
}

static int set_aside(struct order *order, struct run *run)
{
	const struct input *input = &order->reader.recording->files.items[run->file].input;
	int result = 0;

	run->spooled = run->compressed || !input->seekable;
	run->spool_offset = order->spool.size;
	if (run->spooled)
		result = spool_append(&order->spool, run->block->bytes + run->next, run->size,
				      order->reader.err);
	block_drop(run->block);
	run->block = NULL;
	order->set_aside_size += run->size;
	return result;
}

static int file_changed(const struct order *order, const struct run *run)
{
	return error_fail(order->reader.err, PTD_E_IO,
			  "%s: offset %#" PRIx64 ": the file changed while it was being read",
			  recording_file_name(order->reader.recording, run->file), run->offset);
}

static int bring_back(struct order *order, struct run *run)
{
	struct input *input = &order->reader.recording->files.items[run->file].input;
	struct error *err = order->reader.err;

	order->brought_back_size += run->size;
	if (order->at_end && order->reader.progress)
		order->reader.progress(PROGRESS_MERGING, order->brought_back_size,
				       order->set_aside_size);
	run->block = block_new(&order->reader.blocks);
	run->next = 0;
	if (!run->block)
		return error_nomem(err);
	if (run->spooled)
		return spool_read(&order->spool, run->block->bytes, run->size, run->spool_offset,
				  err);

	ssize_t got = input_read_fully(input, run->block->bytes, run->size, run->offset, err);

	if (got < 0)
		return (int)got;
	return got == run->size ? 0 : file_changed(order, run);
}

/* Ends the growing run, and puts it in the heap. */
static int seal(struct order *order)
{
	struct run run = order->growing;

	if (!run.block)
		return 0;
	if (!vec_reserve(&order->heap, 1))
		return error_nomem(order->reader.err);
	order->growing.block = NULL;
	if (!order->heap.count)
		spool_clear(&order->spool);

	int result = order->reader.blocks.in_use > RESIDENT_BLOCKS_MAX ? set_aside(order, &run) : 0;
	struct run *heap = order->heap.items;
	size_t at = order->heap.count++;

	for (; at && goes_before(&run, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = run;
	return result;
}

static int enqueue(struct order *order, const struct ptd_record *record, u64 time)
{
	struct run *run = &order->growing;
	u32 start = (u32)(record->bytes - record->block->bytes);

	if (unlikely(run->block != record->block || run->next + run->size != start ||
		     time < order->growing_until || run->file != record->file ||
		     (!run->compressed && run->offset + run->size != record->offset))) {
		int result = seal(order);

		if (result)
			return result;
		*run = (struct run){
			.time = time,
			.number = order->runs_made++,
			.block = block_hold(record->block),
			.next = start,
			.offset = record->offset,
			.file = record->file,
			.compressed = record->compressed,
		};
	}
	run->size += record->size;
	order->growing_until = time;
	order->latest = MAX(order->latest, time);
	return 0;
}

/* Views the next record of a run. It is checked again, as it may have been read again. */
static bool view_next(const struct order *order, const struct run *run, struct ptd_record *record)
{
	const struct recording *recording = order->reader.recording;

	record_view(record, run->block->bytes + run->next, recording->swap);
	if (record->size < RECORD_HEADER_SIZE || record->size > run->size ||
	    !record_is_from_kernel(record))
		return false;
	record_identify(recording, record);
	record->block = run->block;
	record->offset = run->offset;
	record->file = run->file;
	record->compressed = run->compressed;
	return true;
}

static int deliver(struct order *order, struct ptd_record *record)
{
	struct run *run = &order->heap.items[0];

	if (unlikely(!run->block)) {
		int result = bring_back(order, run);

		if (result)
			return result;
	}
	if (order->has_peeked)
		*record = order->peeked;
	else if (!view_next(order, run, record))
		return file_changed(order, run);
	run->next += record->size;
	run->size -= record->size;
	run->offset += run->compressed ? 0 : record->size;

	u64 number = run->number;

	if (likely(run->size)) {
		if (!view_next(order, run, &order->peeked))
			return file_changed(order, run);
		run->time = record_time(&order->peeked);
	} else {
		block_drop(order->spent);
		order->spent = run->block;
		*run = order->heap.items[--order->heap.count];
	}
	sift_down(order);
	order->has_peeked = order->heap.count && run->number == number;
	return 1;
}

/* What came before the round before this one can no longer be overtaken. */
static int finish_round(struct order *order)
{
	/* The files of a directory are read one after another, so their rounds mean nothing. */
	if (order->reader.recording->files.count > 1)
		return 0;
	order->release_until = order->latest_at_round;
	order->latest_at_round = order->latest;
	return seal(order);
}

/* perf gives the records that it makes up a time of zero or all ones. */
static bool is_orderable(u64 time)
{
	return time && time != UINT64_MAX;
}

int order_next(struct order *order, struct ptd_record *record)
{
	for (;;) {
		if (order->heap.count && order->heap.items[0].time <= order->release_until)
			return deliver(order, record);
		if (order->at_end)
			return 0;
		order->release_until = 0;
		order->has_peeked = false;

		int result = reader_next(&order->reader, record);

		if (result < 0)
			return result;
		if (!result) {
			order->at_end = true;
			order->release_until = UINT64_MAX;
			result = seal(order);
		} else if (is_orderable(record_time(record))) {
			result = enqueue(order, record, record_time(record));
		} else {
			result =
				record->type == PTD_RECORD_FINISHED_ROUND ? finish_round(order) : 0;
			return result ? result : 1;
		}
		if (result)
			return result;
	}
}
