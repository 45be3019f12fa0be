// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/sampler.h"

bool sampler_init(struct instruction_sampler *sampler, const struct aux_setup *setup,
		  const struct flow_options *options)
{
	sampler->setup = setup;
	sampler->options = options;
	sampler->blocks.stores = options->blocks;
	sampler->blocks.patch_times = &options->patch_times;
	sampler->queues = calloc(setup->trace->queues.count + 1, sizeof(*sampler->queues));
	return sampler->queues;
}

void sampler_free(struct instruction_sampler *sampler)
{
	blocks_free(&sampler->blocks);
	free(sampler->queues);
}

/* How many more instructions it takes to the next sample, that one included. */
static u64 instructions_due(const struct instruction_sampler *sampler, struct queue_counts *counts,
			    u64 time)
{
	const struct aux_config *config = &sampler->setup->trace->config;
	const struct itrace *itrace = sampler->setup->itrace;

	if (!itrace->instructions)
		return UINT64_MAX;
	if (!sampler->options->walks)
		return 1;
	/* Without a clock, an instruction counts as a tick or a nanosecond. */
	if (itrace->period_unit == PERIOD_INSTRUCTIONS || !config->timed)
		return itrace->period - counts->since_sample;
	if (itrace->period_unit == PERIOD_TICKS)
		time = tsc_from_time(config, time);
	if (time / itrace->period + 1 == counts->interval)
		return UINT64_MAX;
	counts->interval = time / itrace->period + 1;
	return 1;
}

void make_flow_sample(struct ptd_event *event, struct sample *values, const struct event_type *type,
		      const struct aux_item *item)
{
	values->pid = event->pid;
	values->tid = event->tid;
	values->cpu = event->cpu;
	values->time = event->time;
	values->ip = item->run.ip;
	values->period = 1;
	event->kind = PTD_EVENT_INSTRUCTION;
	event->sample = (struct sample_event){
		.type = type,
		.values = values,
		.parts = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			 PERF_SAMPLE_PERIOD,
		.misc = item->run.ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.hw_id = -1,
		.mode = item->mode,
		.tsx = item->kind == ITEM_TRANSACTION ? item->tsx : TSX_NONE,
	};
}

int sampler_emit(struct instruction_sampler *sampler, const struct aux_queue *queue,
		 const struct aux_item *run, struct ptd_event *event, struct emitter *to)
{
	const struct aux_setup *setup = sampler->setup;
	const struct event_type *type = &setup->catalog->instructions.type;
	struct queue_counts *counts = &sampler->queues[queue->number];
	bool is_wanted = type->wanted && event_passes(setup->filter, event);
	u64 ip = run->run.ip, left = run->run.count, due;
	int result = 0;

	if (!blocks_prepare(&sampler->blocks))
		return PTD_E_NOMEM;
	blocks_enter(&sampler->blocks, event->context, run->mode);
	while (!result && left && (due = instructions_due(sampler, counts, event->time)) <= left) {
		/* After the first sample, `ip` is that of an instruction that has been counted. */
		ip = blocks_skip(&sampler->blocks, ip, due - (left == run->run.count));
		left -= due;
		ipc_advance(&counts->ipc, due, !left && run->run.has_packet);
		make_flow_sample(event, &sampler->sample, type, run);
		sampler->sample.ip = ip;
		sampler->sample.period = counts->since_sample + due;
		event->sample.ipc =
			ipc_since(&counts->ipc, &counts->ipc.at_last_sample, sampler->approximates);
		counts->since_sample = 0;
		if (sampler->blocks.out_of_memory)
			return PTD_E_NOMEM;
		result = is_wanted ? emit(to, event) : 0;
	}
	counts->since_sample += left;
	if (left)
		ipc_advance(&counts->ipc, left, run->run.has_packet);
	return result;
}

struct ipc sampler_branch_ipc(struct instruction_sampler *sampler, const struct aux_queue *queue,
			      u32 flags, bool is_listed)
{
	struct ipc_counter *counter = &sampler->queues[queue->number].ipc;

	/* Any other branch is the last instruction of the run before it. */
	if (flags & (BRANCH_ASYNC | BRANCH_TX_ABORT | BRANCH_TRACE_BEGIN))
		ipc_advance(counter, 0, true);
	return is_listed ? ipc_since(counter, &counter->at_last_branch, sampler->approximates)
			 : (struct ipc){ 0 };
}
