// SPDX-License-Identifier: GPL-2.0-only
#include "inject/trace_cut.h"

#include "inject/keep_range.h"

#define NO_PSB UINT64_MAX

/* An AUX or AUXTRACE record with a sample id is smaller than this. */
#define EDITED_SIZE_MAX 128

/* Finds places in one queue. Failure is sticky. */
struct psb_finder {
	const struct aux_index *trace;
	const struct aux_queue *queue;
	struct spill_cursor rows;
	struct error *err;
	int result;
};

/* The time of the first PSB from `position` on, or UINT64_MAX. */
static u64 time_from(struct psb_finder *f, u64 position)
{
	u64 time = UINT64_MAX;

	if (!f->result && position < queue_size(f->queue))
		f->result =
			f->trace->decoder->sync_time(f->trace, f->queue, position, &time, f->err);
	return time;
}

/* The position of the last PSB that is earlier than `time`, or NO_PSB. */
static u64 psb_before(struct psb_finder *f, u64 time)
{
	u64 low = 0, high = queue_size(f->queue);

	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if (time_from(f, middle) < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low - 1;
}

/*
 * Each end has a segment to spare. A PEBS record can be written a segment after its time, and the
 * first words after a gap cannot be told from the rest of a hit.
 */
static u64 find_begin(struct psb_finder *f, u64 first)
{
	u64 psb = psb_before(f, first);

	if (psb != NO_PSB)
		psb = psb_before(f, time_from(f, psb));
	return psb == NO_PSB ? 0 : psb;
}

static u64 find_end(struct psb_finder *f, u64 last)
{
	for (int segments = 0; segments < 2 && last != UINT64_MAX; segments++)
		last = time_from(f, psb_before(f, last + 1) + 1);
	return last == UINT64_MAX ? NO_PSB : psb_before(f, last + 1);
}

static struct piece_row piece_at(struct psb_finder *f, u64 position)
{
	spill_cursor_open(&f->rows, &f->queue->pieces);
	return *(const struct piece_row *)spill_row(&f->rows,
						    spill_count_through(&f->rows, position, 0) - 1);
}

static struct trace_place place_in(const struct piece_row *piece, u64 position)
{
	u64 skip = position - piece->position;

	return (struct trace_place){ piece->file_offset + skip, piece->aux_offset + skip };
}

/*
 * The time of the record that made the row `later` rows after the one in force at `time`.
 */
static u64 sched_boundary(struct psb_finder *f, u64 time, size_t later)
{
	spill_cursor_open(&f->rows, &f->queue->sched_rows);

	size_t count = spill_count_through(&f->rows, time, 0) + later;

	if (!count || count > f->queue->sched_rows.count)
		return later ? time : 0;

	const struct sched_row *sched = spill_row(&f->rows, count - 1);

	return later ? MAX(sched->arrived, time) : sched->since;
}

static void plan_begin(struct psb_finder *f, u64 begin, struct queue_cut *cut)
{
	struct piece_row piece = piece_at(f, begin);

	cut->begin = place_in(&piece, begin);
	cut->first_buffer_end = piece.file_offset + piece.size;
	cut->begin_time = time_from(f, begin);
	cut->since = sched_boundary(f, cut->begin_time, 0);
}

static void plan_end(struct psb_finder *f, u64 end, struct queue_cut *cut)
{
	const struct aux_config *config = &f->trace->config;
	struct piece_row piece = piece_at(f, end - 1);

	cut->end = place_in(&piece, end);
	cut->until = sched_boundary(f, time_from(f, end), 1);
	/* The sample that carries the end was taken at its reference, rounded down. */
	if (config->in_samples)
		cut->until = MAX(cut->until, time_from_tsc(config, piece.reference + 1) + 1);
}

static int plan_queue(struct psb_finder *f, struct keep_range range, struct queue_cut *cut)
{
	if (keep_range_is_empty(range))
		return 0;

	u64 begin = range.first ? find_begin(f, range.first) : 0, end = find_end(f, range.last);

	*cut = (struct queue_cut){ .is_kept = true,
				   .end = { UINT64_MAX, UINT64_MAX },
				   .until = UINT64_MAX };
	if (begin)
		plan_begin(f, begin, cut);
	if (end != NO_PSB && end > begin)
		plan_end(f, end, cut);
	if (!f->result && f->rows.failed)
		return spill_error(f->err);
	return f->result;
}

int trace_cut_plan(struct trace_cut *cut, const struct event_setup *setup)
{
	size_t count = setup->trace->queues.count;
	struct psb_finder finder = { .trace = setup->trace, .err = setup->err };
	struct keep_range *ranges = calloc(count + 1, sizeof(*ranges));

	*cut = (struct trace_cut){ setup->trace, calloc(count + 1, sizeof(*cut->queues)), 0 };

	int result =
		ranges && cut->queues ? keep_ranges_find(setup, ranges) : error_nomem(setup->err);

	for (size_t i = 0; i < count && !result; i++) {
		finder.queue = setup->trace->queues.items[i];
		result = plan_queue(&finder, ranges[i], &cut->queues[i]);
		cut->until = MAX(cut->until, cut->queues[i].until);
	}
	free(ranges);
	return result;
}

void trace_cut_free(struct trace_cut *cut)
{
	free(cut->queues);
}

const struct queue_cut *trace_cut_of(const struct trace_cut *cut, const struct ptd_record *record)
{
	const struct aux_queue *queue = aux_queue_of(cut->trace, record);

	return queue && cut->queues[queue->number].is_kept ? &cut->queues[queue->number] : NULL;
}

/* A copy of a record whose body can be changed, through what this returns. */
static u8 *edit(struct ptd_record *record, u8 bytes[EDITED_SIZE_MAX])
{
	record->bytes = memcpy(bytes, record->bytes, record->size);
	return bytes + RECORD_HEADER_SIZE;
}

static int copy_data(const struct aux_index *trace, const struct ptd_record *record, u64 offset,
		     u64 size, struct copier *copier)
{
	const struct piece_row piece = { .size = size,
					 .file_offset = offset,
					 .file = record->file };
	u8 data[64 * KIB];
	int result = 0;

	for (u64 done = 0, step; done < size && !result; done += step) {
		step = MIN(size - done, sizeof(data));
		result = piece_read(trace, &piece, done, data, step, copier->err);
		if (!result)
			result = copier_trailer(copier, record, (struct span){ data, step });
	}
	return result;
}

int trace_cut_auxtrace(const struct trace_cut *cut, const struct ptd_record *record,
		       const struct bound_tool *next, struct copier *copier)
{
	static const u8 padding[sizeof(u64)];
	const struct queue_cut *queue = trace_cut_of(cut, record);
	u64 start = record->offset + record->size, end = start + record->trailer_size;

	if (!queue || !record->trailer_size)
		return 0;

	u64 from = MAX(start, queue->begin.file_offset), to = MIN(end, queue->end.file_offset);

	if (from > start)
		to = MIN(to, queue->first_buffer_end);
	if (from >= to)
		return 0;

	/* What is left of a buffer that the file ends in may not end with a packet. */
	bool may_pad = to < end || record->trailer_size == record_get(record, auxtrace, size);
	u64 size = to - from;
	struct ptd_record part = *record;
	u8 bytes[EDITED_SIZE_MAX];

	wire_store(edit(&part, bytes), record->swap, auxtrace, offset,
		   record_get(record, auxtrace, offset) + from - start);
	part.trailer_size = may_pad ? align_up(size, sizeof(u64)) : size;

	int result = tool_pass(next, &part);

	if (!result)
		result = copy_data(cut->trace, &part, from, size, copier);
	if (result || part.trailer_size == size)
		return result;
	return copier_trailer(copier, &part, (struct span){ padding, part.trailer_size - size });
}

int trace_cut_aux(const struct trace_cut *cut, const struct ptd_record *record,
		  const struct bound_tool *next)
{
	const struct queue_cut *queue = trace_cut_of(cut, record);
	u64 start = record_get(record, aux, aux_offset), flags = record_get(record, aux, flags);
	u64 end = start + record_get(record, aux, aux_size), time = record_time(record);

	if (!queue)
		return 0;
	/* Only in a full trace do the offsets of these records count the stream. */
	if (cut->trace->config.snapshot || cut->trace->config.in_samples ||
	    record->size > EDITED_SIZE_MAX)
		return time >= queue->since && time <= queue->until ? tool_pass(next, record) : 0;

	u64 from = MAX(start, queue->begin.aux_offset), to = MIN(end, queue->end.aux_offset);

	if (from > to || (from == to && start != end))
		return 0;

	struct ptd_record part = *record;
	u8 bytes[EDITED_SIZE_MAX], *body = edit(&part, bytes);

	wire_store(body, record->swap, aux, aux_offset, from);
	wire_store(body, record->swap, aux, aux_size, to - from);
	if (to < end)
		wire_store(body, record->swap, aux, flags, flags & ~(u64)PERF_AUX_FLAG_TRUNCATED);
	return tool_pass(next, &part);
}
