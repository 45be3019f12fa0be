/* SPDX-License-Identifier: GPL-2.0-only */
/* An open Intel PT decoder. */
#ifndef PTD_INTEL_PT_STATE_H
#define PTD_INTEL_PT_STATE_H

#include "aux/decoder.h"
#include "base/pool.h"
#include "intel-pt/assembly.h"
#include "intel-pt/flow/emulated.h"
#include "intel-pt/flow/flow.h"
#include "intel-pt/flow/sampler.h"
#include "intel-pt/pebs_sample.h"
#include "intel-pt/scan.h"

struct intel_pt_worker {
	struct packet_scan scan;
	struct flow_worker flow;
	struct sample transaction;
	struct pebs_sample pebs;
	struct hit hit;
	struct hit_verdicts verdicts;
};

struct intel_pt {
	struct aux_setup setup;
	struct trace_options options;
	struct flow_options flow;
	struct block_stores blocks;
	struct assembly assembly;
	struct partial_payloads payloads;
	struct instruction_sampler sampler;
	const struct event_type **pebs_types;  /* by attr_index; the catalog's list may yet move */
	enum pebs_source_format *pebs_sources; /* the same */
	u8 *core_ratios;		       /* by queue: the last that --itrace=p showed */
	struct intel_pt_worker *workers[WORKERS_MAX]; /* each made by its own thread */
};

/* NULL if memory ran out. */
struct intel_pt_worker *intel_pt_new_worker(struct intel_pt *pt, unsigned int number);

static inline struct intel_pt_worker *intel_pt_worker(struct intel_pt *pt, unsigned int number)
{
	return likely(pt->workers[number]) ? pt->workers[number] : intel_pt_new_worker(pt, number);
}

int intel_pt_emit(void *decoder, struct aux_slice *items, u64 through, struct emitter *to);

#endif
