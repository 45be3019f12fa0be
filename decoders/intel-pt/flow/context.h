/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps a flow in the right thread and maps. The records' times give those only roughly: the
 * trace's clock is a lower bound, and the kernel goes on running a thread after its last record.
 */
#ifndef PTD_INTEL_PT_FLOW_CONTEXT_H
#define PTD_INTEL_PT_FLOW_CONTEXT_H

#include "intel-pt/flow/engine.h"

/* For flow_catch_up(). */
void flow_hold_thread(struct flow *flow);
void flow_enter_span(struct flow *flow);

/* Brings the time, the thread and its maps up to the current packet. */
static ALWAYS_INLINE void flow_catch_up(struct flow *flow)
{
	struct packet_scan *scan = flow->scan;

	scan->time = scan_now(scan);
	if (unlikely(flow->in_kernel || scan->hold))
		flow_hold_thread(flow);
	scan_keep_span(scan, scan->time);
	flow->model.time = scan->trace->config.timed ? scan->time : scan->stamp;
	flow->maps_may_lag =
		scan->span_since + scan->span_length - scan->time < flow->options->clock_lag;
	if (unlikely(flow->model.span != scan->chunk->spans.count - 1))
		flow_enter_span(flow);
}

/* Whether the kernel is being traced from here on. */
void flow_set_in_kernel(struct flow *flow, bool in_kernel);
void flow_set_in_guest(struct flow *flow, bool in_guest);

/* If only a mapping made before the next timing packet has code at `ip`, it is later than that. */
void flow_await_mapping(struct flow *flow, u64 ip);

/* A branch has led to __switch_to, so the CPU is the next thread's. */
void flow_switch_thread(struct flow *flow);

/* Tracing has stopped. */
void flow_leave_thread(struct flow *flow);

/* Whether it is between a switch's two records, with no sign yet of which thread is running. */
bool flow_is_in_switch(struct flow *flow);

/* Whether a thread that is wanted runs between the chunk's first PSB and the next chunk's. */
bool flow_is_wanted(struct flow *flow);

#endif
