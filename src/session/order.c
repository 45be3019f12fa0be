// SPDX-License-Identifier: GPL-2.0-only
#include "session/order.h"

#include <inttypes.h>

#define WAITING_BLOCKS_MAX (24 * MIB / BLOCK_SIZE)

/* A block in more pieces than this, such as one of perf record --overwrite, is sorted instead. */
#define RUNS_IN_BLOCK_MAX 32

/* Fewer samples than this from each run would not be worth the search. */
#define RUN_SHARE_MIN 8

struct waiting_run {
	struct sorted_run run; /* without a block while it is set aside */
	u32 start, size;       /* of its bytes in the block */
	bool is_spooled;
	u64 slot;
	struct waiting_run *next_spare;
};

int order_open(struct order *order, struct recording *recording, struct error *err)
{
	*order = (struct order){ 0 };
	return reader_open(&order->reader, recording, err);
}

void order_close(struct order *order)
{
	vec_for_each(entry, &order->heap)
		block_drop(((struct waiting_run *)entry->value)->run.block);
	vec_for_each(entry, &order->taken)
		block_drop(((struct waiting_run *)entry->value)->run.block);
	vec_free(&order->heap);
	vec_free(&order->taken);
	vec_free(&order->samples);
	vec_free(&order->free_slots);
	arena_free(&order->arena);
	spool_close(&order->spool);
	reader_close(&order->reader);
}

static void hold_block(struct order *order, struct sorted_run *run, struct block *block)
{
	run->block = block_hold(block);
	order->waiting_blocks += !block->waiting_runs++;
}

static struct input *input_of(const struct order *order, const struct sorted_run *run)
{
	return &order->reader.recording->files.items[run->file].input;
}

static int set_aside(struct order *order, struct waiting_run *waiting, const struct block *block)
{
	order->set_aside_size += waiting->size;
	waiting->is_spooled = waiting->run.compressed || !input_of(order, &waiting->run)->seekable;
	if (!waiting->is_spooled)
		return 0;
	waiting->slot = order->free_slots.count ? order->free_slots.items[--order->free_slots.count]
						: order->slot_count++;
	return spool_write(&order->spool, block->bytes + waiting->start, waiting->size,
			   waiting->slot * BLOCK_SIZE, order->reader.err);
}

static int file_changed(const struct order *order, const struct waiting_run *waiting)
{
	return error_fail(order->reader.err, PTD_E_IO,
			  "%s: offset %#" PRIx64 ": the file changed while it was being read",
			  input_of(order, &waiting->run)->name,
			  waiting->run.origin + waiting->start);
}

static int read_back(struct order *order, const struct waiting_run *waiting, u8 *bytes)
{
	struct error *err = order->reader.err;

	if (waiting->is_spooled)
		return vec_push(&order->free_slots, waiting->slot)
			       ? spool_read(&order->spool, bytes, waiting->size,
					    waiting->slot * BLOCK_SIZE, err)
			       : error_nomem(err);

	ssize_t got = input_read_fully(input_of(order, &waiting->run), bytes, waiting->size,
				       waiting->run.origin + waiting->start, err);

	return got < 0 ? (int)got : got == waiting->size ? 0 : file_changed(order, waiting);
}

static NOINLINE int bring_back(struct order *order, struct waiting_run *waiting)
{
	struct block *block = block_new(&order->reader.blocks);
	size_t end = waiting->start + waiting->size;

	order->brought_back_size += waiting->size;
	if (order->at_end && order->reader.progress)
		order->reader.progress(PROGRESS_MERGING, order->brought_back_size,
				       order->set_aside_size);
	if (!block)
		return error_nomem(order->reader.err);
	hold_block(order, &waiting->run, block);
	block_drop(block);

	int result = read_back(order, waiting, block->bytes + waiting->start);

	if (result)
		return result;

	struct record_index *index = block->indexes =
		record_index_new(order->reader.recording, block->bytes, waiting->start, end, true);

	if (!index)
		return error_nomem(order->reader.err);

	struct indexed_records all = { index->records, index->records + index->count };

	if (!index->count || all.end[-1].offset + all.end[-1].size != end)
		return file_changed(order, waiting);
	if (all.next->sorted_count < index->count)
		indexed_records_sort(all);
	waiting->run.records = all;
	return 0;
}

/* `run` names a block, but does not hold it yet. Its bytes go from `start` to `end`. */
static int add_run(struct order *order, struct sorted_run run, u32 start, u32 end)
{
	struct waiting_run *waiting = order->spare_runs
					      ? order->spare_runs
					      : arena_alloc(&order->arena, sizeof(*waiting));

	if (!waiting || !vec_reserve(&order->heap, 1))
		return error_nomem(order->reader.err);
	order->spare_runs = waiting->next_spare;
	*waiting = (struct waiting_run){ .run = run, .start = start, .size = end - start };
	waiting->run.number = order->runs_made++;
	waiting->run.block = NULL;
	order->latest = MAX(order->latest, run.records.end[-1].time);
	heap_push(order->heap.items, &order->heap.count,
		  (struct heap_entry){ run.records.next->time, waiting->run.number, waiting });
	if (!run.block->waiting_runs && order->waiting_blocks >= WAITING_BLOCKS_MAX)
		return set_aside(order, waiting, run.block);
	hold_block(order, &waiting->run, run.block);
	return 0;
}

/* Queues the record that was read last, and those that follow on from it. */
static int enqueue(struct order *order, const struct ptd_record *record)
{
	u32 start = (u32)(record->bytes - record->block->bytes);
	struct sorted_run run = { .block = record->block,
				  .origin = record->offset - (record->compressed ? 0 : start),
				  .file = record->file,
				  .compressed = record->compressed };
	struct indexed_records all;
	size_t runs;
	int result = reader_take_orderable(&order->reader, record, &all, &runs);

	while (!result && all.next < all.end) {
		bool sorts = runs > RUNS_IN_BLOCK_MAX;
		struct indexed_record *end = sorts ? all.end : all.next + all.next->sorted_count;
		u32 bytes_end = end[-1].offset + end[-1].size;

		run.records = (struct indexed_records){ all.next, end };
		if (sorts)
			indexed_records_sort(run.records);
		result = add_run(order, run, start, bytes_end);
		all.next = end;
		start = bytes_end;
	}
	return result;
}

/* Takes the first run off the heap, until the next call of return_taken(). */
static bool take_first(struct order *order)
{
	if (!vec_push(&order->taken, order->heap.items[0]))
		return false;
	heap_pop(order->heap.items, &order->heap.count);
	return true;
}

static void return_taken(struct order *order)
{
	vec_for_each(entry, &order->taken) {
		struct waiting_run *waiting = entry->value;
		struct sorted_run *run = &waiting->run;

		if (run->records.next < run->records.end) {
			heap_push(order->heap.items, &order->heap.count,
				  (struct heap_entry){ run->records.next->time, run->number,
						       waiting });
			continue;
		}
		order->waiting_blocks -= !--run->block->waiting_runs;
		block_drop(run->block);
		waiting->next_spare = order->spare_runs;
		order->spare_runs = waiting;
	}
	order->taken.count = 0;
}

static bool first_is_due(const struct order *order)
{
	return order->heap.count && order->heap.items[0].time <= order->release_until;
}

static int deliver(struct order *order, struct ptd_record *record)
{
	struct heap_entry *first = order->heap.items;
	struct waiting_run *waiting = first->value;
	struct sorted_run *run = &waiting->run;
	int result = likely(run->block) ? 0 : bring_back(order, waiting);

	if (result)
		return result;
	sorted_run_view(run, run->records.next++, order->reader.recording->swap, record);
	record_identify(order->reader.recording, record);
	if (unlikely(run->records.next == run->records.end))
		return take_first(order) ? 1 : error_nomem(order->reader.err);
	first->time = run->records.next->time;
	heap_sink(first, order->heap.count, 0);
	return 1;
}

/* The first place in the order at which the run's next `count` records are no longer all of it. */
static struct heap_entry bound_after(const struct sorted_run *run, size_t count)
{
	const struct indexed_record *after = run->records.next + count;

	return (struct heap_entry){ MIN(after, run->records.end - 1)->time, run->number + 1, NULL };
}

static void lower(struct heap_entry *bound, struct heap_entry other)
{
	if (heap_before(&other, bound))
		*bound = other;
}

/* Moves the run past its plain samples that come before `bound`, and returns those. */
static struct sorted_run cut_before(struct sorted_run *run, struct heap_entry bound, size_t most)
{
	struct sorted_run part = *run;
	struct indexed_record *low = run->records.next;
	struct indexed_record *high = low + MIN(low->plain_count, most);

	while (low < high) {
		struct indexed_record *middle = low + (high - low) / 2;

		if (heap_before(&(struct heap_entry){ middle->time, run->number, NULL }, &bound))
			low = middle + 1;
		else
			high = middle;
	}
	part.records.end = run->records.next = low;
	return part;
}

int order_take_samples(struct order *order, u64 until, struct sample_runs *samples)
{
	struct heap_entry bound = { until, 0, NULL };

	return_taken(order);
	order->samples.count = samples->count = 0;
	lower(&bound, (struct heap_entry){ order->release_until, UINT64_MAX, NULL });
	while (order->heap.count && heap_before(order->heap.items, &bound)) {
		struct waiting_run *waiting = order->heap.items[0].value;
		const struct sorted_run *run = &waiting->run;
		int result = likely(run->block) ? 0 : bring_back(order, waiting);

		if (result)
			return result;
		if (!run->records.next->plain_count || order->taken.count == SAMPLE_RUNS_MAX) {
			bound = order->heap.items[0];
			break;
		}
		if (!take_first(order))
			return error_nomem(order->reader.err);
		lower(&bound, bound_after(run, run->records.next->plain_count));
	}
	if (!order->taken.count)
		return 0;
	if (!vec_reserve(&order->samples, order->taken.count))
		return error_nomem(order->reader.err);

	const struct sorted_run *first = &((struct waiting_run *)order->taken.items->value)->run;
	size_t share = JOB_LOAD / mean_load(first->records) / order->taken.count + RUN_SHARE_MIN;

	vec_for_each(entry, &order->taken) {
		const struct sorted_run *run = &((struct waiting_run *)entry->value)->run;

		if (run->records.next->plain_count > share)
			lower(&bound, bound_after(run, share));
	}
	vec_for_each(entry, &order->taken) {
		struct sorted_run part =
			cut_before(&((struct waiting_run *)entry->value)->run, bound, share);

		if (part.records.next < part.records.end)
			order->samples.items[order->samples.count++] = part;
	}
	*samples = (struct sample_runs){ order->samples.items, order->samples.count };
	return 0;
}

/* What came before the round before this one can no longer be overtaken. */
static void finish_round(struct order *order)
{
	/* The files of a directory are read one after another, so their rounds mean nothing. */
	if (order->reader.recording->files.count > 1)
		return;
	order->release_until = order->latest_at_round;
	order->latest_at_round = order->latest;
}

int order_next(struct order *order, struct ptd_record *record)
{
	return_taken(order);
	for (;;) {
		if (first_is_due(order))
			return deliver(order, record);
		if (order->at_end)
			return 0;
		order->release_until = 0;

		int result = reader_next(&order->reader, record);

		if (result < 0)
			return result;
		if (!result) {
			order->at_end = true;
			order->release_until = UINT64_MAX;
			continue;
		}
		if (!record_is_orderable(record)) {
			if (record->type == PTD_RECORD_FINISHED_ROUND)
				finish_round(order);
			return 1;
		}
		result = enqueue(order, record);
		if (result)
			return result;
	}
}
