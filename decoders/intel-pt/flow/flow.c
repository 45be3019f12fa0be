// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/engine.h"

#include "intel-pt/psb.h"

#define BRANCH_INTERRUPTS (BRANCH_TAKEN | BRANCH_CALL | BRANCH_ASYNC | BRANCH_INTERRUPT)

/* Brings the time, the thread and its maps up to the current packet. */
static ALWAYS_INLINE void catch_up(struct flow *flow)
{
	struct packet_scan *scan = flow->scan;
	const struct aux_chunk *chunk = scan->chunk;

	scan->time = scan_now(scan);
	scan_keep_span(scan, scan->time);
	flow->model.time = scan->trace->config.timed ? scan->time : scan->stamp;
	if (likely(flow->model.span == chunk->spans.count - 1) || !chunk->spans.count)
		return;
	flow->model.span = (u32)chunk->spans.count - 1;
	if (blocks_enter(flow->blocks, &vec_last(&chunk->spans)->context, flow->mode) &&
	    flow->engine && flow->engine->relocate)
		flow->engine->relocate(flow, false);
}

static void step(struct flow *flow, struct step step)
{
	if (flow->engine)
		flow->engine->step(flow, &step);
}

/* Zero if it is withheld, or is relative to one that was lost. The scan has taken the packet. */
static ALWAYS_INLINE u64 address_in(const struct packet_scan *scan, const struct packet *packet)
{
	return packet->detail != IP_SUPPRESSED && scan->last_ip_is_known ? scan->last_ip : 0;
}

/* The packets after a PSB give the state, in any order, so they are read ahead as one. */
static u64 take_psb_group(struct flow *flow, const u8 *limit)
{
	u64 ip = 0;

	flow->in_tx = flow->next_in_tx = 0;
	for (const u8 *at = flow->scan->at + PSB_SIZE; at < limit;) {
		struct packet packet = packet_decode(at, 0);

		at += packet.size;
		if (at > limit || packet.type == PACKET_PSBEND || packet.type == PACKET_BAD ||
		    packet.type == PACKET_OVF || packet.type == PACKET_PSB)
			break;
		if (packet.type == PACKET_FUP && packet.detail != IP_SUPPRESSED)
			ip = packet_ip(&packet, 0);
		else if (packet.type == PACKET_MODE_EXEC)
			flow->next_mode = (unsigned int)packet.payload;
		else if (packet.type == PACKET_MODE_TSX && packet.payload & MODE_TSX_IN_TX)
			flow->in_tx = flow->next_in_tx = BRANCH_IN_TX;
	}
	flow->fup_role = FUP_STARTS_BRANCH;
	flow->async.from = 0;
	flow->is_enabled = ip;
	step(flow, (struct step){ STEP_SYNC, .to = ip });
	return ip;
}

static void take_psb(struct flow *flow, const u8 *limit)
{
	const struct packet_scan *scan = flow->scan;
	const struct packet psb = { chunk_bytes_aux_offset(&scan->input, scan->at),
				    .type = PACKET_PSB };

	flow->power_ip = take_psb_group(flow, limit);
	flow->in_psb = true;
	flow_report_power(flow, &psb, flow->power_ip);
}

static void take_fup(struct flow *flow, u64 ip)
{
	enum fup_role role = flow->fup_role;

	flow->fup_role = FUP_STARTS_BRANCH;
	if (!ip)
		return;
	if (role == FUP_RESUMES) {
		flow->is_enabled = true;
		step(flow, (struct step){ STEP_BEGIN, .to = ip });
	} else if (!flow->is_enabled) {
		return;
	} else if (role == FUP_MARKS_TRANSACTION) {
		step(flow, (struct step){ STEP_TRANSACTION, .to = ip });
		flow->in_tx = flow->next_in_tx;
	} else if (role == FUP_STANDS_ALONE) {
		step(flow, (struct step){ STEP_PASS, .to = ip });
	} else {
		flow->async =
			(struct step){ STEP_ASYNC, .from = ip,
				       .flags = role == FUP_ABORTS ? BRANCH_TAKEN | BRANCH_TX_ABORT
								   : BRANCH_INTERRUPTS };
	}
}

static void end_async(struct flow *flow, u64 to, u32 flags)
{
	struct step async = flow->async;

	/* As in perf, an interrupt that leads out of sight is not called one. */
	if (!to)
		async.flags &= ~(u32)(BRANCH_CALL | BRANCH_INTERRUPT);
	async.flags |= to ? flags : BRANCH_TRACE_END;
	async.to = to;
	flow->async.from = 0;
	step(flow, async);
	flow->in_tx = flow->next_in_tx;
}

static void take_tsx(struct flow *flow, u64 state)
{
	flow->next_in_tx = state & MODE_TSX_IN_TX ? BRANCH_IN_TX : 0;
	if (flow->is_enabled && flow->fup_role != FUP_RESUMES)
		flow->fup_role = state & MODE_TSX_ABORT ? FUP_ABORTS : FUP_MARKS_TRANSACTION;
	else
		flow->in_tx = flow->next_in_tx;
}

/* Those that the scan has taken, and that may change the flow or say what the next FUP means. */
static void take_control(struct flow *flow, const struct packet *packet)
{
	u64 ip = address_in(flow->scan, packet);

	switch (packet->type) {
	case PACKET_FUP:
		take_fup(flow, ip);
		return;
	case PACKET_TIP:
		if (flow->async.from)
			end_async(flow, ip, 0);
		else if (flow->engine)
			flow->engine->tip(flow, ip);
		break;
	case PACKET_TIP_PGE:
		flow->async.from = 0;
		flow->is_enabled = true;
		step(flow, (struct step){ ip ? STEP_BEGIN : STEP_GAP, .to = ip });
		break;
	case PACKET_TIP_PGD:
		if (flow->async.from)
			end_async(flow, ip, BRANCH_TRACE_END);
		else
			step(flow, (struct step){ STEP_END, .to = ip });
		flow->is_enabled = false;
		break;
	case PACKET_MODE_TSX:
		take_tsx(flow, packet->payload);
		return;
	case PACKET_MODE_EXEC:
		/* With event tracing, this and a FUP tell of a change to the interrupt flag. */
		flow->next_mode = (unsigned int)packet->payload;
		if (flow->fup_role == FUP_STARTS_BRANCH)
			flow->fup_role = FUP_STANDS_ALONE;
		return;
	case PACKET_OVF:
		flow->in_tx = flow->next_in_tx = 0;
		flow->fup_role = FUP_RESUMES;
		return;
	default:
		if (packet->fup_follows)
			flow->fup_role = FUP_STANDS_ALONE;
		return;
	}
	flow->fup_role = FUP_STARTS_BRANCH;
}

static NOINLINE void take_other(struct flow *flow, struct packet packet, const u8 *limit)
{
	const u64 of_power = BIT(PACKET_CBR) | BIT(PACKET_MWAIT) | BIT(PACKET_PWRE) |
			     BIT(PACKET_EXSTOP) | BIT(PACKET_PWRX);
	struct packet_scan *scan = flow->scan;

	if (packet.type == PACKET_PTW) {
		catch_up(flow);
		step(flow, (struct step){ STEP_WORD, .to = packet.payload });
	}
	scan_take(scan, &packet, limit);
	catch_up(flow);
	if (BIT(packet.type) & of_power)
		flow_report_power(flow, &packet, flow->in_psb ? flow->power_ip : scan->last_ip);
	if (packet.type == PACKET_PSBEND || packet.type == PACKET_OVF)
		flow->in_psb = false;
	if (packet.type == PACKET_PSB)
		take_psb(flow, limit);
	else if (packet.type == PACKET_TNT && flow->engine)
		flow->engine->tnt(flow, packet.payload, packet.detail);
	else if (!flow->in_psb)
		take_control(flow, &packet);
}

/* Whether no packet is waiting for another to complete it. */
static bool is_between_events(const struct flow *flow)
{
	const struct packet_scan *scan = flow->scan;

	return !scan->item_size && scan->open_gap == NO_ITEM && scan->fup_owner == FUP_FREE &&
	       flow->fup_role == FUP_STARTS_BRANCH && !flow->async.from && !flow->in_psb;
}

const u8 *flow_packets(struct packet_scan *scan, const u8 *at, const u8 *limit)
{
	struct flow *flow = scan->flow;
	const struct flow_engine *engine = flow->engine;
	const struct aux_items *items = &scan->chunk->items;
	const size_t items_max = engine && engine->finish ? SIZE_MAX : flow->options->items_max;
	bool is_plain = false;

	while (at < limit) {
		struct packet packet = packet_decode(at, scan->item_size);

		if (unlikely(packet.size > limit - at || packet.type == PACKET_BAD))
			break;
		scan->at = at;
		if (unlikely(items->count >= items_max) && is_plain) {
			scan->is_paused = true;
			break;
		}
		if (unlikely(at >= scan->span_end))
			catch_up(flow);
		if (likely(packet.type == PACKET_TNT && is_plain)) {
			engine->tnt(flow, packet.payload, packet.detail);
		} else if (packet.type == PACKET_TIP && is_plain) {
			scan_take_ip(scan, &packet);
			engine->tip(flow, address_in(scan, &packet));
		} else if (packet.type == PACKET_PAD) {
			at = scan_skip_padding(scan, at, limit);
			continue;
		} else {
			take_other(flow, packet, limit);
			is_plain = engine && is_between_events(flow);
		}
		at += packet.size;
	}
	return at;
}

void flow_interrupt(struct packet_scan *scan)
{
	struct flow *flow = scan->flow;

	flow->fup_role = FUP_STARTS_BRANCH;
	flow->async.from = 0;
	flow->in_psb = false;
	flow->is_enabled = true;
	catch_up(flow);
	step(flow, (struct step){ .kind = STEP_GAP });
}

/* Whether a thread that is wanted runs between the chunk's first PSB and the next chunk's. */
static bool is_wanted(struct packet_scan *scan)
{
	const struct flow_options *options = scan->options->flow;
	const struct aux_index *trace = scan->trace;
	const struct chunk_bytes *input = &scan->input;
	const u8 *bytes = input->bytes.items;
	struct aux_chunk *chunk = scan->chunk;
	u64 end = UINT64_MAX, tsc;
	bool wanted = false;

	if (!options->wants)
		return true;
	if (chunk->queue->cpu >= 0 && !(aux_stamps_are_times(trace) && trace->has_switches))
		return options->wants(options->ctx, chunk->queue->cpu, NULL);
	if (!aux_stamps_are_times(trace))
		return options->wants(options->ctx, -1, vec_last(&chunk->spans)->context.task);
	if (psb_tsc(bytes + input->end, bytes + input->bytes.count, &tsc))
		end = time_from_tsc(&trace->config, tsc_extend(tsc, input->reference));

	size_t span_count = chunk->spans.count;

	for (u64 time = scan->time; !wanted; time += scan->span_length) {
		scan_start_span(scan, time);
		if (scan->out_of_memory)
			break;
		wanted = options->wants(options->ctx, chunk->queue->cpu,
					vec_last(&chunk->spans)->context.task);
		chunk->spans.count = span_count;
		if (!scan->span_length || scan->span_length >= end - MIN(time, end))
			break;
	}
	scan->sched_rows_passed = 0;
	scan->span_end = scan->at;
	return wanted;
}

static const struct flow_engine *choose_engine(struct packet_scan *scan)
{
	const struct flow_options *options = scan->options->flow;

	if (!scan->trace->config.branches || !is_wanted(scan))
		return NULL;
	if (options->walks)
		return options->engine == ENGINE_LIBIPT ? &libipt_engine : &fast_engine;
	return options->branches || options->instructions ? &packet_engine : NULL;
}

bool flow_start(struct packet_scan *scan, bool resumes)
{
	struct blocks *blocks = scan->blocks;
	const struct flow_options *options = scan->options->flow;

	if (!scan->flow)
		scan->flow = calloc(1, sizeof(*scan->flow));

	struct flow *flow = scan->flow;

	blocks->probes = scan->options->probes;
	if (!flow || !vec_reserve(&scan->chunk->items, 1) ||
	    !blocks_prepare(blocks, options->blocks_max))
		return false;
	if (!resumes) {
		*flow = (struct flow){
			.options = options, .mode = 64, .next_mode = 64, .input = flow->input
		};
		scan_start_span(scan, scan->time);
		if (scan->out_of_memory)
			return false;
		flow->engine = choose_engine(scan);
	}
	flow->scan = scan;
	flow->blocks = blocks;
	flow->model.span = UINT32_MAX;
	catch_up(flow);
	if (flow->engine && flow->engine->relocate)
		flow->engine->relocate(flow, true);
	return true;
}

void flow_finish(struct packet_scan *scan)
{
	struct flow *flow = scan->flow;
	const u8 *end = scan->input.bytes.items + scan->input.bytes.count;

	if (!scan->is_paused && scan->at < end) {
		catch_up(flow);
		take_psb_group(flow, end);
	}
	if (flow->engine && flow->engine->finish)
		flow->engine->finish(flow);
	flow_set_track(flow, flow->track);
	scan->out_of_memory |= flow->blocks->out_of_memory;
}

void flow_free(struct packet_scan *scan)
{
	if (scan->flow)
		libipt_engine_free(scan->flow);
	free(scan->flow);
}
