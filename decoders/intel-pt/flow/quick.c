// SPDX-License-Identifier: GPL-2.0-only
/* The engines of --itrace=q and qq, which read no code: they know only what packets give. */
#include "intel-pt/flow/engine.h"

static void ignore_tnt(struct flow *flow UNUSED, u64 bits UNUSED, unsigned int count UNUSED)
{
}

static void ignore_tip(struct flow *flow UNUSED, u64 ip UNUSED)
{
}

static void ignore_step(struct flow *flow UNUSED, const struct step *step UNUSED)
{
}

static void take_step(struct flow *flow, const struct step *step)
{
	switch (step->kind) {
	case STEP_BEGIN:
		flow_report_begin(flow, step->to);
		flow_report_address(flow, step->to);
		break;
	case STEP_END:
		flow_report_branch(flow, 0, step->to,
				   BRANCH_TAKEN | step->flags |
					   (step->flags & BRANCH_VM_ENTRY ? BRANCH_CALL : 0),
				   0);
		break;
	case STEP_ASYNC:
		if (!(step->flags & BRANCH_VM_EXIT))
			flow_report_address(flow, step->from);
		flow_report_branch(flow, step->from, step->to, step->flags, 0);
		FALLTHROUGH;
	case STEP_REACH:
	case STEP_PASS:
		flow_report_address(flow, step->to);
		break;
	default:
		break;
	}
}

const struct flow_engine packet_engine = { ignore_tnt, flow_report_address, .step = take_step };
const struct flow_engine psb_engine = { ignore_tnt, ignore_tip, .step = ignore_step };
