// SPDX-License-Identifier: GPL-2.0-only
#include "session/tool.h"

#define SLOT(type, member) [PTD_RECORD_##type] = offsetof(struct ptd_tool, member)

static const u16 slots[RECORD_TYPES] = {
	SLOT(MMAP, mmap),
	SLOT(LOST, lost),
	SLOT(COMM, comm),
	SLOT(EXIT, exit),
	SLOT(THROTTLE, throttle),
	SLOT(UNTHROTTLE, unthrottle),
	SLOT(FORK, fork),
	SLOT(READ, read),
	SLOT(SAMPLE, sample),
	SLOT(MMAP2, mmap2),
	SLOT(AUX, aux),
	SLOT(ITRACE_START, itrace_start),
	SLOT(LOST_SAMPLES, lost_samples),
	SLOT(SWITCH, context_switch),
	SLOT(SWITCH_CPU_WIDE, switch_cpu_wide),
	SLOT(NAMESPACES, namespaces),
	SLOT(KSYMBOL, ksymbol),
	SLOT(BPF_EVENT, bpf_event),
	SLOT(CGROUP, cgroup),
	SLOT(TEXT_POKE, text_poke),
	SLOT(AUX_OUTPUT_HW_ID, aux_output_hw_id),
	SLOT(CALLCHAIN_DEFERRED, callchain_deferred),
	SLOT(ATTR, attr),
	SLOT(EVENT_TYPE, event_type),
	SLOT(TRACING_DATA, tracing_data),
	SLOT(BUILD_ID, build_id),
	SLOT(FINISHED_ROUND, finished_round),
	SLOT(ID_INDEX, id_index),
	SLOT(AUXTRACE_INFO, auxtrace_info),
	SLOT(AUXTRACE, auxtrace),
	SLOT(AUXTRACE_ERROR, auxtrace_error),
	SLOT(THREAD_MAP, thread_map),
	SLOT(CPU_MAP, cpu_map),
	SLOT(STAT_CONFIG, stat_config),
	SLOT(STAT, stat),
	SLOT(STAT_ROUND, stat_round),
	SLOT(EVENT_UPDATE, event_update),
	SLOT(TIME_CONV, time_conv),
	SLOT(FEATURE, feature),
	SLOT(COMPRESSED, compressed),
	SLOT(FINISHED_INIT, finished_init),
	SLOT(COMPRESSED2, compressed2),
	SLOT(BPF_METADATA, bpf_metadata),
	SLOT(SCHEDSTAT_CPU, schedstat_cpu),
	SLOT(SCHEDSTAT_DOMAIN, schedstat_domain),
};

void tool_bind(struct bound_tool *bound, const struct ptd_tool *tool, void *ctx)
{
	bound->every = tool->every;
	bound->unknown = tool->unknown ? tool->unknown : tool->other;
	bound->ctx = ctx;
	for (u32 type = 0; type < RECORD_TYPES; type++) {
		ptd_record_fn *own = bound->unknown;

		if (slots[type])
			memcpy(&own, (const char *)tool + slots[type], sizeof(own));
		bound->by_type[type] = own ? own : tool->other;
	}
}

int tool_drop(void *ctx UNUSED, const struct ptd_record *record UNUSED)
{
	return 0;
}
