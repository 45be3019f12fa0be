/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The steps of a chunk, written out again as packets that libipt can read. It cannot take the
 * trace as it is: it knows no PEBS blocks, and would look for code at the addresses in stubs.
 */
#ifndef PTD_INTEL_PT_FLOW_LIBIPT_INPUT_H
#define PTD_INTEL_PT_FLOW_LIBIPT_INPUT_H

#include "intel-pt/flow/engine.h"

/* A step, or a TNT or TIP packet. Each has an ITEM_STEP, which holds its time and place. */
struct mark {
	struct step step;
	u64 site;     /* `step.to`, unless that is in a stub */
	const u8 *at; /* in the trace */
	size_t end;   /* in the input */
	u64 bits;     /* of a TNT */
	u32 state;
	bool is_tip;
	u8 mode;
	u8 decisions; /* the branches and events that it accounts for */
};

static inline bool mark_is_tnt(const struct mark *mark)
{
	return mark->step.kind == STEP_PASS && !mark->is_tip;
}

/* One worker's. It holds nothing of a chunk once that has been replayed. */
struct libipt_worker {
	VEC(u8) bytes;
	VEC(struct mark) marks;
	struct aux_items steps; /* the chunk's items as the scan left them */
	struct pt_image_section_cache *sections;
	struct pt_image *image;
	struct context context; /* that `image` shows part of */
};

static inline struct libipt_worker *libipt_of(const struct flow *flow)
{
	return flow->scan->flow_worker->libipt;
}

/* Where libipt is to start from: an address, and TNT bits that are still to be used. */
struct restart {
	u64 ip;
	unsigned int mode;
	u64 bits;
	unsigned int count;
};

void transcribe_tnt(struct flow *flow, u64 bits, unsigned int count);
void transcribe_tip(struct flow *flow, u64 ip);
void transcribe_step(struct flow *flow, const struct step *step);

/* Overwrites what leads up to `end`, a mark's or zero, with a PSB. Returns the PSB's offset. */
size_t libipt_input_restart(struct libipt_worker *input, size_t end, struct restart restart);

#endif
