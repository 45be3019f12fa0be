// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/events.h"

static struct aux_item *add_event(struct flow *flow, enum packet_type type, u64 payload, u64 ip)
{
	struct aux_item *item = flow_add(flow, ITEM_POWER);

	if (item) {
		item->packet = (u8)type;
		item->power.payload = payload;
		item->power.ip = ip;
	}
	return item;
}

void flow_report_power(struct flow *flow, const struct packet *packet, u64 ip)
{
	bool is_ratio = packet->type == PACKET_CBR;

	if (!flow->options->power || (is_ratio && (u8)packet->payload == flow->core_ratio))
		return;
	add_event(flow, packet->type, packet->payload, ip);
	if (is_ratio)
		flow->scan->chunk->last_ratio = flow->core_ratio = (u8)packet->payload;
}

void flow_await_address(struct flow *flow, const struct packet *packet)
{
	const bool is_interrupt = packet->type == PACKET_CFE || packet->type == PACKET_EVD;

	if (!(is_interrupt ? flow->options->interrupts : flow->options->power))
		return;
	flow->waiting[flow->waiting_count++] = *packet;
	if (flow->waiting_count == ARRAY_SIZE(flow->waiting) ||
	    (!packet->fup_follows &&
	     (packet->type == PACKET_EXSTOP || (packet->type == PACKET_CFE && !flow->is_enabled))))
		flow_report_waiting(flow, flow->scan->last_ip, false);
}

void flow_report_waiting(struct flow *flow, u64 ip, bool is_from_fup)
{
	for (unsigned int i = 0; i < flow->waiting_count; i++) {
		const struct packet *packet = &flow->waiting[i];
		struct aux_item *item = add_event(flow, packet->type, packet->payload, ip);

		if (!item)
			break;
		item->detail = (u8)packet->detail;
		item->has_ip = is_from_fup || packet->fup_follows;
	}
	flow->waiting_count = 0;
}

void flow_report_iflag(struct flow *flow, u64 ip, bool via_branch)
{
	const bool turns_on = flow->state & BRANCH_INTR_DISABLE;
	struct aux_item *item =
		flow->options->interrupts ? add_event(flow, PACKET_MODE_EXEC, turns_on, ip) : NULL;

	if (item)
		item->detail = via_branch;
}

void flow_report_transaction(struct flow *flow, u64 ip, bool aborts)
{
	struct aux_item *item =
		flow->options->transactions ? flow_add(flow, ITEM_TRANSACTION) : NULL;

	if (!item)
		return;
	item->run.ip = ip;
	item->mode = (u8)flow->mode;
	item->tsx = aborts ? TSX_ABORT : flow->next_state & BRANCH_IN_TX ? TSX_BEGIN : TSX_COMMIT;
}

void flow_report_cycles(struct flow *flow, bool is_ahead)
{
	struct aux_item *item = flow_add(flow, ITEM_CYCLES);

	if (!item)
		return;
	item->cycles.count = flow->cycles.count;
	item->cycles.is_exact = flow->cycles.is_exact && is_ahead;
	item->cycles.is_ahead = is_ahead;
	flow->cycles.count = 0;
}

/* Without CYC packets, the time that has passed and the core's clock ratio give an estimate. */
static void estimate_cycles(struct flow *flow, const struct packet *packet)
{
	const struct intel_pt_config *config = &flow->scan->options->config;
	struct cycle_count *cycles = &flow->cycles;
	const u64 tsc = flow->scan->clock.tsc;

	if (flow->is_enabled && tsc > cycles->tsc && config->nonturbo_ratio)
		cycles->count += (tsc - cycles->tsc) * cycles->core_ratio / config->nonturbo_ratio;
	cycles->tsc = tsc;
	if (packet->type == PACKET_CBR)
		cycles->core_ratio = (u8)packet->payload;
}

/* A CYC times the packet after it. For an interrupt, that is its FUP or its TIP. */
void flow_count_cycles(struct flow *flow, const struct packet *packet)
{
	const u64 of_branches =
		BIT(PACKET_TNT) | BIT(PACKET_TIP) | BIT(PACKET_TIP_PGE) | BIT(PACKET_TIP_PGD);
	struct cycle_count *cycles = &flow->cycles;

	if (!flow->scan->options->config.cyc)
		estimate_cycles(flow, packet);
	if (packet->type == PACKET_CYC) {
		cycles->count += flow->is_enabled ? packet->payload : 0;
		cycles->is_exact = true;
	} else if (BIT(packet->type) & of_branches) {
		flow_report_cycles(flow, true);
		cycles->is_exact = false;
	} else if (!flow->async.from) {
		cycles->is_exact &=
			packet->type == PACKET_FUP && !flow->in_psb && flow->fup_role <= FUP_ABORTS;
	}
}
