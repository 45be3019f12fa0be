// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/scan.h"

#include "intel-pt/flow/flow.h"
#include "intel-pt/hit.h"
#include "intel-pt/psb.h"
#include "intel-pt/scan_fast.h"

/* Estimates from CYC overshoot by less than this many nanoseconds. A longer step back is real. */
#define SLIP_MAX 50000

static struct aux_item *add_item(struct packet_scan *scan, enum item_kind kind)
{
	scan->time = scan_now(scan);
	return scan_add(scan, &scan->chunk->items, kind, scan->time);
}

/* Whether the trace, at this time of the current span, is ahead of its thread's switch-in. */
static bool is_yet_to_run(struct packet_scan *scan, u64 time)
{
	return aux_stamps_are_times(scan->trace) && scan->trace->has_switches &&
	       scan->sched_rows_passed &&
	       scan_sched_row(scan, scan->sched_rows_passed - 1).arrived >= time;
}

/* Another thread may run now than when the gap began, and it may have lost words too. */
static void close_gap(struct packet_scan *scan)
{
	size_t gap = scan->open_gap;

	if (gap == NO_ITEM)
		return;
	scan->open_gap = NO_ITEM;

	const struct aux_item *resumption = add_item(scan, ITEM_GAP);

	if (!resumption)
		return;
	scan->chunk->items.items[gap].gap.until = resumption->time;
	if (is_yet_to_run(scan, resumption->time))
		scan->chunk->items.count--;
}

static void forget_packet_state(struct packet_scan *scan)
{
	pebs_abandon(scan);
	scan->item_size = 0;
	scan->fup_owner = FUP_FREE;
}

static void open_gap(struct packet_scan *scan, enum gap_reason reason)
{
	forget_packet_state(scan);
	if (scan->flow)
		flow_interrupt(scan);
	if (scan->open_gap != NO_ITEM)
		return;

	struct aux_item *gap = add_item(scan, ITEM_GAP);

	if (!gap)
		return;
	gap->reason = (u8)reason;
	gap->gap.until = UINT64_MAX;
	gap->gap.ip = scan->last_ip;
	scan->open_gap = scan->chunk->items.count - 1;
}

/* An exact time takes back what the estimate before it overshot. */
static void set_time(struct packet_scan *scan, u64 payload)
{
	struct aux_items *items = &scan->chunk->items;

	clock_set(&scan->clock, tsc_extend(payload, scan->input.reference));
	if (!scan->trace->config.timed)
		return;
	scan->time = time_from_tsc(&scan->trace->config, scan->clock.tsc);
	scan->time = MAX(scan->time, scan->paused_at);
	for (size_t i = items->count; i-- && items->items[i].time - scan->time - 1 < SLIP_MAX;)
		items->items[i].time = scan->time;
	/* Whatever a damaged trace says, the items of a chunk remain sorted. */
	if (items->count)
		scan->time = MAX(scan->time, vec_last(items)->time);
}

static ALWAYS_INLINE void take_fup(struct packet_scan *scan, const struct packet *fup)
{
	scan_take_ip(scan, fup);
	if (fup->detail != IP_SUPPRESSED && scan->last_ip_is_known) {
		if (likely(scan->fup_owner == FUP_WORD)) {
			struct aux_item *word = vec_last(&scan->chunk->items);

			word->word.ip = scan->last_ip;
			word->has_ip = true;
		} else if (scan->fup_owner == FUP_PEBS) {
			pebs_set_ip(scan, scan->last_ip);
		}
	}
	scan->fup_owner = FUP_FREE;
}

static ALWAYS_INLINE void take_word(struct packet_scan *scan, const struct packet *ptw)
{
	scan->fup_owner = ptw->fup_follows ? FUP_OTHER : FUP_FREE;
	if (unlikely(!scan->options->words))
		return;
	scan->time = scan_now(scan);

	struct aux_item *word = scan_add(scan, &scan->chunk->items, ITEM_WORD, scan->time);

	if (unlikely(!word))
		return;
	word->word.payload = ptw->payload;
	word->size = (u8)ptw->detail;
	if (ptw->fup_follows)
		scan->fup_owner = FUP_WORD;
}

/* Compression and the clock both start afresh, so that what follows depends on nothing before. */
static void take_psb(struct packet_scan *scan, const u8 *limit)
{
	u64 tsc;

	scan->last_ip = 0;
	scan->last_ip_is_known = true;
	if (psb_tsc(scan->at, MIN(limit, scan->at + PSB_GROUP_MAX), &tsc)) {
		scan->clock = clock_new(&scan->options->config);
		set_time(scan, tsc);
	}
}

/* Packets that may come between any two others. Returns false for the rest. */
static ALWAYS_INLINE bool take_timing(struct packet_scan *scan, const struct packet *packet)
{
	switch (packet->type) {
	case PACKET_CYC:
		scan->clock.cycles += packet->payload;
		scan->cyc_end = scan->at + packet->size;
		return true;
	case PACKET_MTC:
		clock_mtc(&scan->clock, (u8)packet->payload, scan->cyc_end == scan->at);
		return true;
	case PACKET_TSC:
		set_time(scan, packet->payload);
		return true;
	case PACKET_TMA:
		clock_tma(&scan->clock, packet);
		return true;
	case PACKET_CBR:
		clock_cbr(&scan->clock, (u8)packet->payload);
		return true;
	default:
		return false;
	}
}

static NOINLINE void take_other(struct packet_scan *scan, struct packet packet, const u8 *limit)
{
	bool was_in_block = scan->item_size;

	scan->item_size = (u8)packet_item_size_after(&packet, scan->item_size);
	if (was_in_block && !scan->item_size && packet.type != PACKET_BEP)
		pebs_abandon(scan);
	if (packet.type != PACKET_FUP)
		scan->fup_owner = packet.fup_follows ? FUP_OTHER : FUP_FREE;
	if (packet.type == PACKET_PSB)
		take_psb(scan, limit);
	if (packet.type != PACKET_OVF)
		close_gap(scan);

	switch (packet.type) {
	case PACKET_PTW:
		take_word(scan, &packet);
		break;
	case PACKET_FUP:
		take_fup(scan, &packet);
		break;
	case PACKET_TIP:
	case PACKET_TIP_PGE:
	case PACKET_TIP_PGD:
		scan_take_ip(scan, &packet);
		break;
	case PACKET_OVF:
		open_gap(scan, GAP_OVERFLOW);
		scan->last_ip = 0;
		scan->last_ip_is_known = true;
		break;
	case PACKET_BBP:
		scan->block = (u8)packet.payload;
		break;
	case PACKET_BEP:
		if (was_in_block && pebs_finish(scan, scan->last_ip) && packet.fup_follows)
			scan->fup_owner = FUP_PEBS;
		break;
	default:
		break;
	}
}

void scan_take(struct packet_scan *scan, const struct packet *packet, const u8 *limit)
{
	if (packet->type == PACKET_BIP)
		pebs_add(scan, packet);
	else if (!take_timing(scan, packet))
		take_other(scan, *packet, limit);
	else if (scan->clock.crystal_base)
		close_gap(scan);
}

/* Returns `limit`, or the bad packet that it stopped at. A packet cut by `limit` is dropped. */
static const u8 *scan_packets(struct packet_scan *scan, const u8 *at, const u8 *limit)
{
	bool is_fast = scan->trace->simd != &simd_scalar && !scan->trace->config.branches &&
		       !(scan->options->config.errata & ERRATUM_SKD007);

	while (at < limit) {
		bool is_quiet = !scan->item_size && scan->open_gap == NO_ITEM;

		if (is_fast && is_quiet && scan->fup_owner == FUP_FREE)
			at = scan_fast(scan, at, limit);

		struct packet packet = packet_decode(at, scan->item_size);

		if (unlikely(packet.size > limit - at))
			break;
		scan->at = at;
		if (packet.type == PACKET_PAD) {
			at = scan_skip_padding(scan, at, limit);
			continue;
		}
		if (unlikely(scan_stray_bytes(scan, &packet))) {
			at += scan_stray_bytes(scan, &packet);
			continue;
		}
		if (take_timing(scan, &packet)) {
			if (unlikely(scan->open_gap != NO_ITEM) && scan->clock.crystal_base)
				close_gap(scan);
		} else if (packet.type == PACKET_PTW && is_quiet) {
			take_word(scan, &packet);
		} else if (packet.type == PACKET_FUP && is_quiet) {
			take_fup(scan, &packet);
		} else if (packet.type == PACKET_BIP) {
			pebs_add(scan, &packet);
		} else if (packet.type == PACKET_TNT && is_quiet) {
			scan->fup_owner = FUP_FREE;
		} else if (unlikely(packet.type == PACKET_BAD)) {
			/* The bytes past `limit` may be what made it look bad. */
			return limit - at < PSB_SIZE && at[0] == PSB_FIRST_BYTE &&
					       (at + 1 == limit || at[1] == PSB_SECOND_BYTE)
				       ? limit
				       : at;
		} else {
			take_other(scan, packet, limit);
		}
		at += packet.size;
	}
	return limit;
}

static void report_bad_packet(struct packet_scan *scan, const u8 *at)
{
	struct aux_item *error = add_item(scan, ITEM_ERROR);

	if (error) {
		error->code = TRACE_ERROR_BAD_PACKET;
		error->error.offset = chunk_bytes_file_offset(&scan->input, at);
		error->error.ip = scan->last_ip;
	}
	open_gap(scan, GAP_UNDECODABLE);
}

/* Decodes bytes that nothing is missing from. Returns whether it ended in step with the packets. */
static bool scan_unbroken(struct packet_scan *scan, const u8 *at, const u8 *limit, bool in_step)
{
	while (at < limit) {
		if (!in_step) {
			const u8 *psb = psb_find(scan->trace->simd, at, limit);

			scan->chunk->skipped_bytes += (u64)((psb ? psb : limit) - at);
			if (!psb)
				return false;
			at = psb;
		}
		if (scan->flow)
			at = flow_packets(scan, at, limit);
		if (scan->is_paused)
			return true;
		at = scan_packets(scan, at, limit);
		in_step = at == limit;
		if (!in_step)
			report_bad_packet(scan, at++);
	}
	return in_step;
}

/* When the AUX buffer has room again, tracing restarts with a whole packet, but without a PSB. */
static bool cross_gap(struct packet_scan *scan, const struct chunk_part *part)
{
	scan->at = scan->input.bytes.items + part->at - 1;
	open_gap(scan, part->gap_before);
	scan->last_ip_is_known = false;
	scan->clock.crystal_base = 0;
	return part->gap_before == GAP_TRUNCATED;
}

static void scan_parts(struct packet_scan *scan)
{
	const struct chunk_bytes *input = &scan->input;
	const u8 *bytes = input->bytes.items, *const scan_start = scan->at, *at = scan_start;
	bool in_step = true;

	vec_for_each(part, &input->parts) {
		if (!part->gap_before || bytes + part->at <= scan_start || part->at > input->end)
			continue;
		scan_unbroken(scan, at, bytes + part->at, in_step);
		if (scan->is_paused)
			return;
		in_step = cross_gap(scan, part);
		at = bytes + part->at;
	}
	scan_unbroken(scan, at, bytes + input->end, in_step);
	if (scan->is_paused)
		return;
	forget_packet_state(scan);

	/* The next chunk's first PSB tells when this one, and any gap at its end, is over. */
	scan->at = bytes + input->end;
	if (input->end < input->bytes.count) {
		take_psb(scan, bytes + input->bytes.count);
		close_gap(scan);
	}
}

static u64 order_time(struct packet_scan *scan)
{
	if (scan->trace->config.timed)
		return scan_now(scan);
	scan_start_span(scan, 0);
	return scan->stamp;
}

static void start_chunk(struct packet_scan *scan, struct aux_chunk *chunk)
{
	const struct chunk_bytes *input = &scan->input;

	scan->chunk = chunk;
	scan->at = scan->span_end = input->bytes.items + input->first_psb;
	scan->cyc_end = scan->next_stamp_at = NULL;
	scan->clock = clock_new(&scan->options->config);
	scan->time = scan->paused_at = scan->stamp = 0;
	scan->sched_rows_passed = scan->sched_rows_min = scan->marks_passed = 0;
	scan->hold = HOLD_NONE;
	scan->is_holding = scan->in_guest = false;
	scan->open_gap = NO_ITEM;
	spill_cursor_open(&scan->sched_rows, &chunk->queue->sched_rows);
	spill_cursor_open(&scan->marks, &chunk->queue->marks);
	pebs_start_chunk(scan);
	take_psb(scan, input->bytes.items + input->bytes.count);
	chunk->is_empty = false;
	chunk->start_time = order_time(scan);

	/* A trace that does not begin at its beginning may begin inside a probe hit. */
	if (!chunk->start && (input->first_psb || input->parts.items[0].gap_before))
		add_item(scan, ITEM_GAP);
}

/* The bytes and the flow go with the copy, and the worker's scan is free for another chunk. */
static void keep_rest(struct packet_scan *scan)
{
	struct packet_scan *rest = malloc(sizeof(*rest));

	scan->chunk->rest = rest;
	scan->is_paused = false;
	if (!rest) {
		scan->out_of_memory = true;
		return;
	}
	*rest = *scan;
	rest->paused_at = scan->time = scan_now(scan);
	scan->input = (struct chunk_bytes){ 0 };
	scan->flow = NULL;
}

static void resume_chunk(struct packet_scan *scan, struct aux_chunk *chunk)
{
	struct packet_scan *rest = chunk->rest;

	rest->flow_worker = scan->flow_worker;
	scan_free(scan);
	*scan = *rest;
	free(rest);
	chunk->rest = NULL;
	scan->chunk = chunk;
	scan->span_end = scan->at;
	spill_cursor_open(&scan->sched_rows, &chunk->queue->sched_rows);
	spill_cursor_open(&scan->marks, &chunk->queue->marks);
	pebs_start_chunk(scan);
	chunk->is_empty = false;
}

static void time_spans(struct aux_chunk *chunk)
{
	vec_for_each(span, &chunk->spans)
		if (span->first < context_span_end(chunk, span))
			span->time = chunk->items.items[span->first].time;
}

int scan_chunk(struct packet_scan *scan, struct aux_chunk *chunk, struct error *err)
{
	bool resumes = chunk->rest;

	if (resumes) {
		resume_chunk(scan, chunk);
	} else {
		int result = chunk_bytes_load(&scan->input, scan->trace, chunk->queue, chunk->start,
					      chunk->end, err);

		if (result)
			return result;
		if (!chunk->start)
			chunk->skipped_bytes = MIN(scan->input.first_psb, scan->input.bytes.count);
		if (!scan->input.has_psb)
			return 0;
		start_chunk(scan, chunk);
	}
	if (scan->options->flow && !flow_start(scan, resumes))
		return error_nomem(err);
	scan_parts(scan);
	if (scan->flow)
		flow_finish(scan);
	chunk->end_time = order_time(scan);
	pebs_end_chunk(scan);
	if (scan->is_paused)
		keep_rest(scan);
	if (scan->out_of_memory)
		return error_nomem(err);
	if (scan->sched_rows.failed || scan->marks.failed || scan->pebs.rows.failed)
		return spill_error(err);
	time_spans(chunk);
	if (scan->options->assemble)
		hits_settle_chunk(chunk, scan->options->probes);
	return 0;
}

void scan_free(struct packet_scan *scan)
{
	chunk_bytes_free(&scan->input);
	free(scan->flow);
}

void scan_drop_rest(struct aux_chunk *chunk)
{
	if (chunk->rest)
		scan_free(chunk->rest);
	free(chunk->rest);
	chunk->rest = NULL;
}
