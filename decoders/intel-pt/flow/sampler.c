// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/sampler.h"

#define BLOCKS_MAX 200000

bool sampler_init(struct instruction_sampler *sampler, const struct aux_setup *setup)
{
	sampler->setup = setup;
	sampler->blocks.probes = &setup->catalog->probes;
	sampler->periods = calloc(setup->trace->queues.count + 1, sizeof(*sampler->periods));
	return sampler->periods;
}

void sampler_free(struct instruction_sampler *sampler)
{
	blocks_free(&sampler->blocks);
	free(sampler->periods);
}

/* How many more instructions it takes to the next sample, that one included. */
static u64 instructions_due(const struct aux_setup *setup, struct sampling_period *period, u64 time)
{
	const struct itrace *itrace = setup->itrace;

	if (!itrace->walks)
		return 1;
	/* Without a clock, an instruction counts as a tick or a nanosecond. */
	if (itrace->period_unit == PERIOD_INSTRUCTIONS || !setup->trace->config.timed)
		return itrace->period - period->count;
	if (itrace->period_unit == PERIOD_TICKS)
		time = tsc_from_time(&setup->trace->config, time);
	if (time / itrace->period + 1 == period->interval)
		return UINT64_MAX;
	period->interval = time / itrace->period + 1;
	return 1;
}

static void make_sample(struct instruction_sampler *sampler, struct ptd_event *event, u64 ip,
			u64 period)
{
	struct sample *values = &sampler->sample;

	values->pid = event->pid;
	values->tid = event->tid;
	values->cpu = event->cpu;
	values->time = event->time;
	values->ip = ip;
	values->period = period;
	event->kind = PTD_EVENT_INSTRUCTION;
	event->sample = (struct sample_event){
		.type = &sampler->setup->catalog->instructions.type,
		.values = values,
		.parts = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			 PERF_SAMPLE_PERIOD,
		.misc = ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.hw_id = -1,
	};
}

int sampler_emit(struct instruction_sampler *sampler, const struct aux_queue *queue,
		 const struct aux_item *run, struct ptd_event *event, struct emitter *to)
{
	const struct aux_setup *setup = sampler->setup;
	struct sampling_period *period = &sampler->periods[queue->number];
	bool is_wanted =
		setup->catalog->instructions.type.wanted && event_passes(setup->filter, event);
	u64 ip = run->run.ip, left = run->run.count, due;
	int result = 0;

	if (!blocks_prepare(&sampler->blocks, BLOCKS_MAX))
		return PTD_E_NOMEM;
	blocks_enter(&sampler->blocks, event->context, run->mode);
	while (!result && left && (due = instructions_due(setup, period, event->time)) <= left) {
		/* After the first sample, `ip` is that of an instruction that has been counted. */
		ip = blocks_skip(&sampler->blocks, ip, due - (left == run->run.count));
		left -= due;
		make_sample(sampler, event, ip, period->count + due);
		period->count = 0;
		if (sampler->blocks.out_of_memory)
			return PTD_E_NOMEM;
		result = is_wanted ? emit(to, event) : 0;
	}
	period->count += left;
	return result;
}
