// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/events.h"

/* The CPU's state, as far as it belongs to a branch of this kind. */
static NOINLINE u32 take_state(struct flow *flow, u64 from, u64 to, u32 flags)
{
	const u32 can_toggle = BRANCH_SYSCALL | BRANCH_INTERRUPT | BRANCH_ASYNC | BRANCH_VM_ENTRY;
	u32 state = flow->state;

	if (flags & (BRANCH_ASYNC | BRANCH_TX_ABORT))
		state &= ~(u32)BRANCH_IN_TX;
	if (!(flags & can_toggle))
		state &= ~(u32)BRANCH_INTR_TOGGLE;
	if (state & BRANCH_INTR_TOGGLE)
		flow_report_iflag(flow, flags & BRANCH_VM_EXIT ? to : from, true);
	return state;
}

void flow_report_branch(struct flow *flow, u64 from, u64 to, u32 flags, unsigned int size)
{
	if (unlikely(flow->in_guest))
		return;

	const u32 state = unlikely(flow->state) ? take_state(flow, from, to, flags) : 0;
	struct aux_item *item =
		flags & flow->options->branches ? flow_add(flow, ITEM_BRANCH) : NULL;

	if (!item)
		return;
	item->branch.from = from;
	item->branch.to = to;
	item->length = (u8)size;
	item->flags = (u16)(flags | state);
}

void flow_report_run(struct flow *flow, u64 ip, unsigned int count, bool has_packet)
{
	struct aux_item *item =
		flow->options->instructions && count ? flow_add(flow, ITEM_RUN) : NULL;

	if (!item)
		return;
	item->run.ip = ip;
	item->run.count = count;
	item->run.has_packet = has_packet;
	item->mode = (u8)flow->mode;
}

void flow_report_address(struct flow *flow, u64 ip)
{
	flow->mode = flow->next_mode;
	flow_report_run(flow, ip, ip ? 1 : 0, true);
}

/* The host's calls are still open when a guest exits. */
static void lose_track(struct flow *flow, u64 ip, bool for_want_of_code)
{
	if (!flow->in_guest)
		returns_lose(&flow->returns, ip);
	flow_set_track(flow, TRACK_LOST);
	flow->lost_in = for_want_of_code ? blocks_region(flow->blocks, ip)->binary : NULL;
}

void flow_report_error(struct flow *flow, enum trace_error code, u64 ip)
{
	struct aux_item *item = flow->options->hides_errors ? NULL : flow_add(flow, ITEM_ERROR);

	lose_track(flow, ip, code == TRACE_ERROR_NO_CODE);
	if (!item)
		return;
	item->code = (u8)code;
	item->error.ip = ip;
	item->error.offset = chunk_bytes_file_offset(&flow->scan->input, flow->scan->at);
}

void flow_set_track(struct flow *flow, enum track track)
{
	const u8 *at = flow->scan->at;

	if (flow->track == TRACK_LOST && flow->lost_in && at > flow->lost_at)
		binary_add_cost(flow->lost_in, (u64)(at - flow->lost_at));
	flow->track = track;
	flow->lost_at = at;
	flow->returns.is_partial |= track == TRACK_LOST;
}

void flow_report_gap(struct flow *flow)
{
	returns_clear(&flow->returns);
	flow_set_track(flow, TRACK_LOST);
	flow->lost_in = NULL;
	flow->last_bits = 0;
}

void flow_report_begin(struct flow *flow, u64 ip)
{
	flow_report_branch(flow, 0, ip, BRANCH_TAKEN | BRANCH_TRACE_BEGIN, 0);
}

bool flow_can_read(struct flow *flow, u64 ip)
{
	if (blocks_find(flow->blocks, ip)->exit != EXIT_MISSING)
		return true;
	lose_track(flow, ip, true);
	return false;
}
