/* SPDX-License-Identifier: GPL-2.0-only */
/* --itrace=i: picks samples from the runs of instructions in the flow, which come in time order. */
#ifndef PTD_INTEL_PT_FLOW_SAMPLER_H
#define PTD_INTEL_PT_FLOW_SAMPLER_H

#include "aux/decoder.h"
#include "intel-pt/flow/blocks.h"

struct instruction_sampler {
	const struct aux_setup *setup;
	struct sampling_period {
		u64 count;    /* instructions since the last sample */
		u64 interval; /* of time, in which that was, plus one */
	} * periods;	      /* by queue */
	struct blocks blocks;
	struct sample sample;
};

/* False if memory ran out. A zeroed sampler can be freed. */
bool sampler_init(struct instruction_sampler *sampler, const struct aux_setup *setup);
void sampler_free(struct instruction_sampler *sampler);

/* Emits the samples that fall in a run. `event` has its time and place. */
int sampler_emit(struct instruction_sampler *sampler, const struct aux_queue *queue,
		 const struct aux_item *run, struct ptd_event *event, struct emitter *to);

#endif
