// SPDX-License-Identifier: GPL-2.0-only
/* The engine of --itrace=q, which reads no code: it knows only the addresses that packets give. */
#include "intel-pt/flow/engine.h"

static void take_tnt(struct flow *flow UNUSED, u64 bits UNUSED, unsigned int count UNUSED)
{
}

static void take_tip(struct flow *flow, u64 ip)
{
	flow_report_run(flow, ip, ip ? 1 : 0);
}

static void take_step(struct flow *flow, const struct step *step)
{
	switch (step->kind) {
	case STEP_BEGIN:
		flow_report_begin(flow, step->to);
		take_tip(flow, step->to);
		break;
	case STEP_END:
		flow_report_branch(flow, 0, step->to, BRANCH_TAKEN | BRANCH_TRACE_END, 0);
		break;
	case STEP_ASYNC:
		flow_report_branch(flow, step->from, step->to, step->flags, 0);
		break;
	default:
		break;
	}
}

const struct flow_engine packet_engine = { take_tnt, take_tip, .step = take_step };
