/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts the instructions and cycles of each queue, whose items come in order: for the samples of
 * --itrace=i, and for instructions per cycle.
 */
#ifndef PTD_INTEL_PT_FLOW_SAMPLER_H
#define PTD_INTEL_PT_FLOW_SAMPLER_H

#include "aux/decoder.h"
#include "intel-pt/flow/flow.h"
#include "intel-pt/flow/ipc.h"

struct instruction_sampler {
	const struct aux_setup *setup;
	const struct flow_options *options;
	bool approximates; /* cycles are given for any instruction, not only where they are exact */
	struct queue_counts {
		u64 since_sample; /* instructions */
		u64 interval;	  /* of time, in which that sample was, plus one */
		struct ipc_counter ipc;
	} * queues;
	struct blocks blocks;
	struct sample sample;
};

/* False if memory ran out. A zeroed sampler can be freed. */
bool sampler_init(struct instruction_sampler *sampler, const struct aux_setup *setup,
		  const struct flow_options *options);
void sampler_free(struct instruction_sampler *sampler);

/* Emits the samples that fall in a run. `event` has its time and place. */
int sampler_emit(struct instruction_sampler *sampler, const struct aux_queue *queue,
		 const struct aux_item *run, struct ptd_event *event, struct emitter *to);

/* Is to see every branch. Returns what its line shows, if it `is_listed`. */
struct ipc sampler_branch_ipc(struct instruction_sampler *sampler, const struct aux_queue *queue,
			      u32 flags, bool is_listed);

/* Makes `event`, which has its time and place, a sample of the instruction at the item's `ip`. */
void make_flow_sample(struct ptd_event *event, struct sample *values, const struct event_type *type,
		      const struct aux_item *item);

#endif
