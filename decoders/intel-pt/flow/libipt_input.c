// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/libipt_input.h"

#include "intel-pt/flow/stubs.h"

enum {
	OPCODE_TIP = 0x0d,
	OPCODE_PGE = 0x11,
	OPCODE_PGD = 0x01,
	OPCODE_FUP = 0x1d,
	OPCODE_MODE = 0x99,
	OPCODE_LONG_TNT = 0xa302,
	OPCODE_PSBEND = 0x2302,
	MODE_LEAF_TSX = 0x20,
	SHORT_TNT_MAX = 6,
	LONG_TNT_SIZE = 8,
	RESTART_SIZE = PSB_SIZE + 2 + 9 + 2 + LONG_TNT_SIZE,
	STEP_SIZE_MAX = 32,
};

static u8 *put_address(u8 *out, u8 opcode, u64 ip)
{
	*out = (u8)(opcode | (ip ? IP_WHOLE : IP_SUPPRESSED) << 5);
	store_le64(out + 1, ip);
	return out + (ip ? 9 : 1);
}

static u8 *put_pair(u8 *out, unsigned int pair)
{
	out[0] = (u8)pair;
	out[1] = (u8)(pair >> 8);
	return out + 2;
}

static u8 *put_mode(u8 *out, unsigned int mode)
{
	return put_pair(out, OPCODE_MODE | (mode == 64 ? 1U : mode == 32 ? 2U : 0U) << 8);
}

/* Where to write a step, or NULL if memory ran out. The first leaves room for a restart. */
static u8 *open_mark(struct flow *flow)
{
	struct libipt_worker *input = libipt_of(flow);

	if (!input || !vec_reserve(&input->bytes, RESTART_SIZE + STEP_SIZE_MAX) ||
	    !vec_reserve(&input->marks, 1) || !flow_add(flow, ITEM_STEP)) {
		flow->scan->out_of_memory = true;
		return NULL;
	}
	input->bytes.count = MAX(input->bytes.count, RESTART_SIZE);
	return input->bytes.items + input->bytes.count;
}

static void close_mark(struct flow *flow, const u8 *end, struct mark mark)
{
	struct libipt_worker *input = libipt_of(flow);

	mark.end = input->bytes.count = (size_t)(end - input->bytes.items);
	mark.at = flow->scan->at;
	mark.state = flow->state;
	mark.mode = (u8)flow->mode;
	input->marks.items[input->marks.count++] = mark;
	flow->items_max -= MIN(flow->items_max, mark.decisions);
}

static u64 outside_stubs(struct flow *flow, u64 ip)
{
	u64 site = flow->options->stubs ? stub_site(flow, ip) : 0;

	return site ? site : ip;
}

static u64 long_tnt(u64 bits, unsigned int count)
{
	return (zero_extend(bits, count) | BIT(count)) << 16 | OPCODE_LONG_TNT;
}

void transcribe_tnt(struct flow *flow, u64 bits, unsigned int count)
{
	u8 *out = count ? open_mark(flow) : NULL;

	if (!out)
		return;
	store_le64(out, count <= SHORT_TNT_MAX ? (bits | BIT(count)) << 1 : long_tnt(bits, count));
	close_mark(flow, out + (count <= SHORT_TNT_MAX ? 1 : LONG_TNT_SIZE),
		   (struct mark){ .step.kind = STEP_PASS, .bits = bits, .decisions = (u8)count });
}

static u8 *enter_mode(struct flow *flow, u8 *out)
{
	if (flow->mode == flow->next_mode)
		return out;
	flow_enter(flow);
	return put_mode(out, flow->mode);
}

void transcribe_tip(struct flow *flow, u64 ip)
{
	u8 *out = open_mark(flow);

	if (!out)
		return;

	u64 site = outside_stubs(flow, ip);

	close_mark(flow, put_address(enter_mode(flow, out), OPCODE_TIP, site),
		   (struct mark){ { STEP_PASS, .to = ip }, site, .is_tip = true, .decisions = 1 });
}

/* libipt would run on past a PSB's address, so that is written as the end of tracing. */
void transcribe_step(struct flow *flow, const struct step *step)
{
	u8 *out = step->kind == STEP_WORD || step->kind == STEP_PASS ? NULL : open_mark(flow);

	if (!out)
		return;

	u64 site = outside_stubs(flow, step->to);

	if (step->kind == STEP_SYNC && site) {
		out = put_address(put_address(out, OPCODE_FUP, site), OPCODE_PGD, 0);
		flow_enter(flow);
	} else if (step->kind == STEP_BEGIN) {
		out = put_address(enter_mode(flow, out), OPCODE_PGE, site);
	} else if (step->kind == STEP_ASYNC) {
		out = put_address(out, OPCODE_FUP, outside_stubs(flow, step->from));
		out = step->flags & BRANCH_TRACE_END
			      ? put_address(out, OPCODE_PGD, site)
			      : put_address(enter_mode(flow, out), OPCODE_TIP, site);
	} else if (step->kind == STEP_REACH) {
		out = put_pair(out,
			       OPCODE_MODE | (MODE_LEAF_TSX | !!(flow->next_state & BRANCH_IN_TX))
						     << 8);
		out = put_address(out, OPCODE_FUP, site);
	} else {
		out = put_address(out, OPCODE_PGD, step->flags & BRANCH_VM_ENTRY ? 0 : step->to);
	}
	close_mark(flow, out, (struct mark){ *step, site, .decisions = 1 });
}

size_t libipt_input_restart(struct libipt_worker *input, size_t end, struct restart restart)
{
	const size_t start = MAX(end, RESTART_SIZE) - RESTART_SIZE;
	u8 *out = input->bytes.items + start;

	for (int i = 0; i < PSB_SIZE / 2; i++)
		out = put_pair(out, PSB_FIRST_BYTE | PSB_SECOND_BYTE << 8);
	out = put_address(put_mode(out, restart.mode), OPCODE_FUP, restart.ip);
	store_le64(put_pair(out, OPCODE_PSBEND),
		   restart.count ? long_tnt(restart.bits, restart.count) : 0);
	return start;
}
