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
	u32 in_tx;
	u8 mode;
	u8 decisions; /* the branches and events that it accounts for */
};

/* A zeroed one is empty. */
struct libipt_input {
	VEC(u8) bytes;
	VEC(struct mark) marks;
};

void transcribe_tnt(struct flow *flow, u64 bits, unsigned int count);
void transcribe_tip(struct flow *flow, u64 ip);
void transcribe_step(struct flow *flow, const struct step *step);

/* Overwrites what leads up to a mark's end with a PSB at its address. Returns the PSB's offset. */
size_t libipt_input_restart(struct libipt_input *input, const struct mark *mark);

#endif
