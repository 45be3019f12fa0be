// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/context.h"
#include "intel-pt/flow/events.h"
#include "intel-pt/lookahead.h"

#define BRANCH_INTERRUPTS (BRANCH_TAKEN | BRANCH_CALL | BRANCH_ASYNC | BRANCH_INTERRUPT)
#define BRANCH_EXITS_GUEST (BRANCH_TAKEN | BRANCH_CALL | BRANCH_ASYNC | BRANCH_VM_EXIT)

#define TIMING_PACKETS \
	(BIT(PACKET_TSC) | BIT(PACKET_TMA) | BIT(PACKET_MTC) | BIT(PACKET_CYC) | BIT(PACKET_CBR))

/* A TNT packet has 47 bits at most, and no more TIPs than that are deferred past it. */
#define DEFERRED_TIPS_MAX 47

/* Between two looks at whether the chunk is full. */
#define SHORT_TNT_RUN_MAX 16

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

static void announce(struct flow *flow, u32 flag, bool is_set)
{
	flow->next_state = (flow->next_state & ~flag) | (is_set ? flag : 0);
}

static void announce_mode(struct flow *flow, const struct packet *packet)
{
	flow->next_mode = (unsigned int)packet->payload;
	if (flow->scan->options->config.event_trace)
		announce(flow, BRANCH_INTR_DISABLE, !(packet->detail & MODE_EXEC_IFLAG));
}

static bool toggles_iflag(const struct flow *flow)
{
	return (flow->state ^ flow->next_state) & BRANCH_INTR_DISABLE;
}

/* The trace is now a guest's or the host's, and no branch has shown how it came to be. */
static void cross_unseen(struct flow *flow)
{
	if (flow->next_in_guest == flow->in_guest)
		return;
	if (flow->is_enabled)
		step(flow, (struct step){ .kind = STEP_GAP });
	flow_set_in_guest(flow, flow->next_in_guest);
}

/* The packets after a PSB give the state, in any order, so they are read ahead as one. */
static u64 take_psb_group(struct flow *flow, const u8 *limit)
{
	struct lookahead ahead = lookahead_from(flow->scan, limit);
	struct packet packet;
	u64 ip = 0;

	announce(flow, BRANCH_IN_TX, false);
	flow->next_in_guest = false;
	while (lookahead_next(&ahead, &packet) && packet.type != PACKET_PSBEND &&
	       packet.type != PACKET_OVF && packet.type != PACKET_PSB) {
		if (packet.type == PACKET_FUP && packet.detail != IP_SUPPRESSED)
			ip = packet_ip(&packet, 0);
		else if (packet.type == PACKET_MODE_EXEC)
			announce_mode(flow, &packet);
		else if (packet.type == PACKET_MODE_TSX)
			announce(flow, BRANCH_IN_TX, packet.payload & MODE_TSX_IN_TX);
		else if (packet.type == PACKET_PIP)
			flow->next_in_guest = packet.payload & PIP_NON_ROOT;
	}
	cross_unseen(flow);
	flow->state = flow->next_state;
	flow->fup_role = FUP_STARTS_BRANCH;
	flow->async.from = 0;
	flow->is_enabled = ip;
	step(flow, (struct step){ STEP_SYNC, .to = ip });
	if (flow->options->ipc)
		flow_report_cycles(flow, false);
	flow_set_in_kernel(flow, ip >> 63);
	return ip;
}

static void take_psb(struct flow *flow, const u8 *limit)
{
	const struct packet_scan *scan = flow->scan;
	const struct packet psb = { chunk_bytes_aux_offset(&scan->input, scan->at),
				    .type = PACKET_PSB };

	flow->psb_ip = take_psb_group(flow, limit);
	flow->in_psb = true;
	flow_report_power(flow, &psb, flow->psb_ip);
	if (flow->engine && !flow->options->walks)
		flow_report_address(flow, flow->psb_ip);
}

/* Under erratum APL12: whether what follows this FUP shows that tracing was off at it. */
static bool is_stray_resumption(const struct flow *flow)
{
	const u64 need_tracing =
		BIT(PACKET_TNT) | BIT(PACKET_TIP) | BIT(PACKET_TIP_PGD) | BIT(PACKET_OVF);
	struct lookahead ahead = lookahead_from(flow->scan, NULL);
	struct packet packet;

	while (ahead.errata & ERRATUM_APL12 && lookahead_next(&ahead, &packet)) {
		if (packet.type == PACKET_TIP_PGE || packet.type == PACKET_PSBEND)
			return true;
		if (packet.type == PACKET_FUP || BIT(packet.type) & need_tracing)
			break;
	}
	return false;
}

static void begin(struct flow *flow, u64 ip)
{
	flow->async.from = 0;
	flow->is_enabled = false;
	flow_set_in_kernel(flow, false);
	cross_unseen(flow);
	if (flow->maps_may_lag && ip)
		flow_await_mapping(flow, ip);
	flow->is_enabled = true;
	flow->state = flow->next_state;
	step(flow, (struct step){ ip ? STEP_BEGIN : STEP_GAP, .to = ip });
	flow->in_kernel = ip >> 63;
}

/* A FUP while tracing is on. The branches that lead to it are listed before its own events. */
static void pass_fup(struct flow *flow, u64 ip, enum fup_role role)
{
	const bool is_branch = role == FUP_STARTS_BRANCH || role == FUP_ABORTS;
	const bool is_transaction = role == FUP_ABORTS || role == FUP_MARKS_TRANSACTION;
	const bool has_events =
		flow->waiting_count || (is_transaction && flow->options->transactions);
	const bool changes_state = role == FUP_MARKS_TRANSACTION || role == FUP_MARKS_IFLAG;

	if (changes_state || (has_events && flow->options->walks))
		step(flow, (struct step){ STEP_REACH, .to = ip });
	else if (!is_branch)
		step(flow, (struct step){ STEP_PASS, .to = ip });
	flow_report_waiting(flow, ip, true);
	if (is_transaction)
		flow_report_transaction(flow, ip, role == FUP_ABORTS);
	if (role == FUP_MARKS_IFLAG && toggles_iflag(flow))
		flow_report_iflag(flow, ip, false);
	if (changes_state)
		flow->state = flow->next_state;
	if (is_branch)
		flow->async =
			(struct step){ STEP_ASYNC, .from = ip,
				       .flags = role == FUP_ABORTS ? BRANCH_TAKEN | BRANCH_TX_ABORT
								   : BRANCH_INTERRUPTS };
}

static void take_fup(struct flow *flow, u64 ip)
{
	enum fup_role role = flow->fup_role;

	flow->fup_role = FUP_STARTS_BRANCH;
	if (ip && role == FUP_RESUMES && is_stray_resumption(flow))
		flow->is_enabled = false;
	else if (ip && role == FUP_RESUMES)
		begin(flow, ip);
	else if (ip && flow->is_enabled)
		pass_fup(flow, ip, role);
	flow_report_waiting(flow, ip, ip);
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
}

/* Each of these two branches is listed as the host's, and no engine walks across it. */
static void enter_guest(struct flow *flow, u64 ip)
{
	if (flow->async.from)
		end_async(flow, 0, 0);
	else
		step(flow, (struct step){ STEP_END, .to = ip, .flags = BRANCH_VM_ENTRY });
	begin(flow, ip);
}

static void exit_guest(struct flow *flow, u64 ip)
{
	if (flow->options->walks)
		step(flow, (struct step){ STEP_REACH, .to = flow->async.from });
	flow_set_in_guest(flow, false);
	flow->async.flags = BRANCH_EXITS_GUEST;
	end_async(flow, ip, 0);
}

static NOINLINE void take_tip(struct flow *flow, u64 ip)
{
	if (flow->in_kernel && !(ip >> 63))
		flow_set_in_kernel(flow, false);
	if (toggles_iflag(flow))
		flow->state |= BRANCH_INTR_TOGGLE;
	if (flow->next_in_guest && !flow->in_guest) {
		enter_guest(flow, ip);
	} else if (flow->in_guest && !flow->next_in_guest && flow->async.from) {
		exit_guest(flow, ip);
	} else {
		cross_unseen(flow);
		if (flow->maps_may_lag && ip && flow->options->walks)
			flow_await_mapping(flow, ip);
		if (flow->async.from)
			end_async(flow, ip, 0);
		else if (flow->engine)
			flow->engine->tip(flow, ip);
	}
	flow->state = flow->next_state;
	flow->in_kernel = ip >> 63;
}

static void take_pgd(struct flow *flow, u64 ip)
{
	if (flow->async.from)
		end_async(flow, ip, BRANCH_TRACE_END);
	else
		step(flow, (struct step){ STEP_END, .to = ip, .flags = BRANCH_TRACE_END });
	flow->state = flow->next_state;
	flow->is_enabled = false;
	flow_leave_thread(flow);
}

static void take_tsx(struct flow *flow, u64 state)
{
	announce(flow, BRANCH_IN_TX, state & MODE_TSX_IN_TX);
	if (flow->is_enabled && flow->fup_role != FUP_RESUMES)
		flow->fup_role = state & MODE_TSX_ABORT ? FUP_ABORTS : FUP_MARKS_TRANSACTION;
	else
		flow->state = flow->next_state;
}

/* Those that the scan has taken, and that may change the flow or say what the next FUP means. */
static void take_control(struct flow *flow, const struct packet *packet)
{
	u64 ip = address_in(flow->scan, packet);

	switch (packet->type) {
	case PACKET_FUP:
		take_fup(flow, ip);
		return;
	case PACKET_TNT:
		if (flow->engine)
			flow->engine->tnt(flow, packet->payload, packet->detail);
		/* Erratum SKD010 drops an overflow's FUP, and any later one is not that. */
		if (flow->fup_role != FUP_RESUMES)
			return;
		break;
	case PACKET_TIP:
		take_tip(flow, ip);
		break;
	case PACKET_TIP_PGE:
		begin(flow, ip);
		break;
	case PACKET_TIP_PGD:
		take_pgd(flow, ip);
		break;
	case PACKET_PIP:
		flow->next_in_guest = packet->payload & PIP_NON_ROOT;
		return;
	case PACKET_MODE_TSX:
		take_tsx(flow, packet->payload);
		return;
	case PACKET_MODE_EXEC:
		announce_mode(flow, packet);
		if (flow->fup_role == FUP_STARTS_BRANCH)
			flow->fup_role = toggles_iflag(flow) ? FUP_MARKS_IFLAG : FUP_STANDS_ALONE;
		return;
	case PACKET_OVF:
		announce(flow, BRANCH_IN_TX, false);
		flow->state = flow->next_state;
		flow->fup_role = FUP_RESUMES;
		return;
	default:
		if (packet->fup_follows)
			flow->fup_role = FUP_STANDS_ALONE;
		return;
	}
	flow->fup_role = FUP_STARTS_BRANCH;
}

static void take_event(struct flow *flow, const struct packet *packet)
{
	const u64 await_address = BIT(PACKET_MWAIT) | BIT(PACKET_PWRE) | BIT(PACKET_EXSTOP) |
				  BIT(PACKET_EVD) | BIT(PACKET_CFE);
	const u64 precede_fup = BIT(PACKET_FUP) | BIT(PACKET_MODE_TSX) | BIT(PACKET_MODE_EXEC);

	if (BIT(packet->type) & await_address)
		flow_await_address(flow, packet);
	else if (flow->waiting_count && !(BIT(packet->type) & precede_fup))
		flow_report_waiting(flow, flow->scan->last_ip, false);
	if (packet->type == PACKET_PWRX)
		flow_report_power(flow, packet, flow->scan->last_ip);
}

static NOINLINE void take_other(struct flow *flow, struct packet packet, const u8 *limit)
{
	struct packet_scan *scan = flow->scan;

	if (packet.type == PACKET_PTW) {
		flow_catch_up(flow);
		step(flow, (struct step){ STEP_WORD, .to = packet.payload });
	}
	scan_take(scan, &packet, limit);
	flow_catch_up(flow);
	if (unlikely(flow->options->ipc))
		flow_count_cycles(flow, &packet);
	if (BIT(packet.type) & TIMING_PACKETS) {
		if (packet.type == PACKET_CBR)
			flow_report_power(flow, &packet,
					  flow->in_psb ? flow->psb_ip : scan->last_ip);
		return;
	}
	take_event(flow, &packet);
	if (packet.type == PACKET_PSBEND || packet.type == PACKET_OVF)
		flow->in_psb = false;
	if (packet.type == PACKET_PSB)
		take_psb(flow, limit);
	else if (!flow->in_psb || packet.type == PACKET_TNT)
		take_control(flow, &packet);
}

/* Whether no packet is waiting for another to complete it. */
static bool is_between_events(const struct flow *flow)
{
	const struct packet_scan *scan = flow->scan;

	return flow->engine && !scan->item_size && scan->open_gap == NO_ITEM &&
	       scan->fup_owner == FUP_FREE && flow->fup_role == FUP_STARTS_BRANCH &&
	       !flow->async.from && !flow->in_psb && !flow->waiting_count &&
	       flow->next_in_guest == flow->in_guest;
}

/* The chunk has its share of items. Whether the rest, from this packet on, can make another. */
static NOINLINE bool can_pause(struct flow *flow, enum packet_type next)
{
	if (!is_between_events(flow) ||
	    (flow->thread_is_unsure &&
	     flow->scan->chunk->items.count < 4 * flow->options->items_max))
		return false;
	if (!flow->engine->finish)
		return true;
	flow->tips_since_full += next == PACKET_TIP;
	return next == PACKET_TNT || flow->tips_since_full > DEFERRED_TIPS_MAX;
}

/* Most of a trace is runs of one-byte TNT packets. Returns what follows this one. */
static ALWAYS_INLINE const u8 *take_short_tnts(struct flow *flow, const u8 *at, const u8 *limit)
{
	struct packet_scan *scan = flow->scan;
	void (*const take)(struct flow *, u64, unsigned int) = flow->engine->tnt;

	limit = MIN(MIN(limit, scan->span_end), at + MIN(SHORT_TNT_RUN_MAX, limit - at));
	do {
		const struct packet tnt = packet_tnt(*at >> 1, 1);

		scan->at = at;
		take(flow, tnt.payload, tnt.detail);
	} while (++at < limit && packet_is_short_tnt(*at));
	return at;
}

const u8 *flow_packets(struct packet_scan *scan, const u8 *at, const u8 *limit)
{
	struct flow *flow = scan->flow;
	const struct flow_engine *engine = flow->engine;
	const struct aux_items *items = &scan->chunk->items;
	bool is_plain = false;

	while (at < limit) {
		if (is_plain && packet_is_short_tnt(*at) && at < scan->span_end &&
		    items->count < flow->items_max) {
			at = take_short_tnts(flow, at, limit);
			continue;
		}

		struct packet packet = packet_decode(at, scan->item_size);

		if (unlikely(packet.size > limit - at || packet.type == PACKET_BAD))
			break;
		scan->at = at;
		if (unlikely(items->count >= flow->items_max) && can_pause(flow, packet.type)) {
			scan->is_paused = true;
			break;
		}
		if (unlikely(at >= scan->span_end))
			flow_catch_up(flow);
		if (packet.type == PACKET_TNT && is_plain) {
			engine->tnt(flow, packet.payload, packet.detail);
		} else if (packet.type == PACKET_TIP && is_plain) {
			scan_take_ip(scan, &packet);

			const u64 ip = address_in(scan, &packet);

			if (unlikely(flow->maps_may_lag || flow->in_kernel != ip >> 63))
				take_tip(flow, ip);
			else
				engine->tip(flow, ip);
		} else if (packet.type == PACKET_PAD) {
			at = scan_skip_padding(scan, at, limit);
			continue;
		} else if (unlikely(scan_stray_bytes(scan, &packet))) {
			at = MIN(at + scan_stray_bytes(scan, &packet), limit);
			continue;
		} else {
			take_other(flow, packet, limit);
			is_plain = is_between_events(flow) && !flow->options->ipc;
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
	flow_set_in_kernel(flow, false);
	flow_report_waiting(flow, scan->last_ip, false);
	step(flow, (struct step){ .kind = STEP_GAP });
}

static const struct flow_engine *choose_engine(struct flow *flow)
{
	const struct flow_options *options = flow->options;

	if (!flow->scan->trace->config.branches || !flow_is_wanted(flow))
		return NULL;
	if (options->walks)
		return options->engine == ENGINE_LIBIPT ? &libipt_engine : fast_engine(options);
	if (!options->branches && !options->instructions)
		return NULL;
	return options->only_psbs ? &psb_engine : &packet_engine;
}

bool flow_start(struct packet_scan *scan, bool resumes)
{
	struct blocks *blocks = &scan->flow_worker->blocks;
	const struct flow_options *options = scan->options->flow;

	if (!scan->flow)
		scan->flow = calloc(1, sizeof(*scan->flow));

	struct flow *flow = scan->flow;

	blocks->stores = options->blocks;
	blocks->patch_times = &options->patch_times;
	if (!flow || !vec_reserve(&scan->chunk->items, 1) || !blocks_prepare(blocks))
		return false;
	if (!resumes)
		*flow = (struct flow){ .switch_ip = options->switch_ip,
				       .mode = 64,
				       .next_mode = 64 };
	flow->options = options;
	flow->scan = scan;
	flow->blocks = blocks;
	flow->model.span = UINT32_MAX;
	flow->items_max = options->items_max;
	flow->last_bits = flow->tips_since_full = 0;
	flow->thread_is_unsure = false;
	if (!resumes) {
		scan_start_span(scan, scan->time);
		if (scan->out_of_memory)
			return false;
		flow->thread_is_unsure = flow_is_in_switch(flow);
		flow->engine = choose_engine(flow);
	}
	flow_catch_up(flow);
	if (flow->engine && flow->engine->relocate)
		flow->engine->relocate(flow, true);
	return !scan->out_of_memory;
}

void flow_finish(struct packet_scan *scan)
{
	struct flow *flow = scan->flow;

	flow_report_waiting(flow, scan->last_ip, false);
	if (!scan->is_paused && scan->at < scan->input.bytes.items + scan->input.bytes.count) {
		flow_catch_up(flow);
		if (flow->options->ipc)
			flow_count_cycles(flow, &(struct packet){ .type = PACKET_PSB });
		take_psb_group(flow, NULL);
	}
	if (flow->engine && flow->engine->finish)
		flow->engine->finish(flow);
	flow_set_track(flow, flow->track);
	scan->out_of_memory |= flow->blocks->out_of_memory;
}

void flow_worker_free(struct flow_worker *worker)
{
	libipt_engine_free(worker->libipt);
	blocks_free(&worker->blocks);
}
