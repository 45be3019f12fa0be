// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/engine.h"

void flow_report_branch(struct flow *flow, u64 from, u64 to, u32 flags, unsigned int size)
{
	struct aux_item *item =
		flags & flow->options->branches ? flow_add(flow, ITEM_BRANCH) : NULL;

	if (!item)
		return;
	item->branch.from = from;
	item->branch.to = to;
	item->length = (u8)size;
	item->flags = (u16)(flags | (flags & (BRANCH_ASYNC | BRANCH_TX_ABORT) ? 0 : flow->in_tx));
}

void flow_report_run(struct flow *flow, u64 ip, unsigned int count)
{
	struct aux_item *item =
		flow->options->instructions && count ? flow_add(flow, ITEM_RUN) : NULL;

	if (!item)
		return;
	item->run.ip = ip;
	item->run.count = count;
	item->mode = (u8)flow->mode;
}

void flow_report_error(struct flow *flow, enum trace_error code, u64 ip)
{
	struct aux_item *item = flow_add(flow, ITEM_ERROR);
	const struct image *image = blocks_region(flow->blocks, ip)->image;

	flow_set_track(flow, TRACK_LOST);
	flow->lost_in = code == TRACE_ERROR_NO_CODE && image ? image->binary : NULL;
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
	flow->stack_is_partial |= track == TRACK_LOST;
}

void flow_report_power(struct flow *flow, const struct packet *packet, u64 ip)
{
	struct aux_chunk *chunk = flow->scan->chunk;
	bool is_ratio = packet->type == PACKET_CBR;

	if (!flow->options->power || (is_ratio && (u8)packet->payload == flow->core_ratio))
		return;

	struct aux_item *item = flow_add(flow, ITEM_POWER);

	if (!item)
		return;
	item->packet = packet->type;
	item->power.payload = packet->type == PACKET_EXSTOP ? packet->fup_follows : packet->payload;
	item->power.ip = ip;
	if (is_ratio)
		chunk->last_ratio = flow->core_ratio = (u8)packet->payload;
}

void flow_report_begin(struct flow *flow, u64 ip)
{
	flow_report_branch(flow, 0, ip, BRANCH_TAKEN | BRANCH_TRACE_BEGIN, 0);
}

bool flow_can_read(struct flow *flow, u64 ip)
{
	if (blocks_find(flow->blocks, ip)->exit != EXIT_MISSING)
		return true;

	const struct image *image = blocks_region(flow->blocks, ip)->image;

	flow_set_track(flow, TRACK_LOST);
	flow->lost_in = image ? image->binary : NULL;
	return false;
}
