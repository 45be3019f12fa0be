// SPDX-License-Identifier: GPL-2.0-only
/* Finds the thread, and its maps, that the packets at one time of a chunk belong to. */
#include "intel-pt/lookahead.h"

static const struct thread *thread_by_time(struct packet_scan *scan, u64 time, u64 *until)
{
	const struct aux_queue *queue = scan->chunk->queue;

	if (queue->cpu < 0 || !queue->sched_rows.count)
		return queue->thread;

	const size_t before = scan->sched_rows_passed;
	size_t passed = spill_count_through(&scan->sched_rows, time, before);

	passed = MAX(passed, MAX(scan->sched_rows_min, 1));
	if (passed < queue->sched_rows.count)
		*until = scan_sched_row(scan, passed).since;
	scan->is_holding = scan->hold != HOLD_NONE && before && passed > before;
	if (scan->is_holding && scan->hold == HOLD_UNTIL_ARRIVAL) {
		u64 arrived = scan_sched_row(scan, passed - 1).arrived;

		scan->is_holding = time < arrived;
		*until = scan->is_holding ? MIN(*until, arrived) : *until;
	}
	scan->sched_rows_passed = passed - scan->is_holding;
	return scan_sched_thread(scan, scan->sched_rows_passed - 1);
}

/* The AUX record that closed the bytes being decoded, or NULL. Sets where the span ends. */
static const struct mark_row *closing_mark(struct packet_scan *scan)
{
	const struct chunk_bytes *input = &scan->input;
	size_t at = (size_t)(scan->at - input->bytes.items);
	const struct chunk_part *part = chunk_part_at(input, at);
	u64 aux_offset = part->aux_offset + (at - part->at);

	scan->marks_passed = spill_count_through(&scan->marks, aux_offset, scan->marks_passed);
	if (scan->marks_passed == scan->marks.table->count)
		return NULL;

	const struct mark_row *mark = spill_row(&scan->marks, scan->marks_passed);
	size_t part_end = part == vec_last(&input->parts) ? input->bytes.count + 1 : part[1].at;

	scan->span_end = scan->at + MIN(mark->aux_offset - aux_offset, part_end - at);
	return mark;
}

void scan_start_span(struct packet_scan *scan, u64 time)
{
	const struct aux_index *trace = scan->trace;
	struct aux_chunk *chunk = scan->chunk;
	bool by_time = aux_stamps_are_times(trace);
	bool by_mark = !by_time || (chunk->queue->cpu >= 0 && !trace->has_switches);
	u64 until = UINT64_MAX;

	scan->span_end = scan->input.bytes.items + scan->input.bytes.count + 1;

	const struct mark_row *mark = by_mark ? closing_mark(scan) : NULL;
	const struct thread *thread;

	if (by_time)
		scan->stamp = time;
	else
		scan->stamp = MAX(scan->stamp, mark ? mark->stamp : trace->last_stamp + 1);
	if (mark && mark->thread && chunk->queue->cpu >= 0)
		thread = mark->thread;
	else
		thread = thread_by_time(scan, scan->stamp, &until);
	scan->thread_until = until;

	struct context_span span = {
		.context = machine_context(trace->machine, thread, scan->stamp, &until),
		.thread = thread,
		.first = (u32)chunk->items.count,
		.in_guest = scan->in_guest,
	};

	if (scan->in_guest)
		span.context = (struct context){ .task = span.context.task };
	scan->span_since = by_time ? time : 0;
	scan->span_length = by_time ? until - time : UINT64_MAX;
	scan->out_of_memory |= !vec_push(&chunk->spans, span);
}

static u64 find_next_stamp(struct packet_scan *scan)
{
	struct lookahead ahead = lookahead_from(scan, NULL);
	struct clock clock = scan->clock;
	struct packet packet;
	u64 tsc = 0;

	while (!tsc && lookahead_next(&ahead, &packet)) {
		if (packet.type == PACKET_TSC) {
			tsc = tsc_extend(packet.payload, scan->input.reference);
		} else if (packet.type == PACKET_MTC && clock.crystal_base) {
			clock_mtc(&clock, (u8)packet.payload, false);
			tsc = clock.tsc;
		}
	}
	scan->next_stamp_at = ahead.at;
	if (!tsc && ahead.at >= ahead.end && scan->input.reference <= clock.tsc)
		return UINT64_MAX;
	if (!tsc)
		tsc = ahead.at < ahead.end ? clock.tsc : scan->input.reference;
	return time_from_tsc(&scan->trace->config, tsc);
}

u64 scan_next_stamp(struct packet_scan *scan)
{
	if (!scan->next_stamp_at || scan->at >= scan->next_stamp_at)
		scan->next_stamp = find_next_stamp(scan);
	return scan->next_stamp;
}
