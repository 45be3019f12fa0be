/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The code that the kernel generates for a ptwrite probe. No file holds it, but its layout
 * follows from the definition: a PTWRITE for the header and for each argument, the instruction
 * displaced from the site, and a jump back.
 */
#ifndef PTD_PROBE_PTW_STUB_H
#define PTD_PROBE_PTW_STUB_H

#include "probe/definition.h"

#define PTW_DISPLACED_SIZE 16 /* the instruction, padded with NOPs */

/* Of the kernel patches. Nothing in a recording says which one made it. */
enum ptw_version {
	PTW_V1,
	PTW_V2,
	PTW_VERSIONS
};

/* Offsets count from the start of the stub. */
struct ptw_word {
	u8 payload_size; /* 4 or 8 */
	u8 length;	 /* of the PTWRITE instruction */
	u16 offset;

	/* v1 follows a memory read with a jump over a PTWRITE of 0, which runs if it faults. */
	u8 fixup_length; /* zero if there is none */
	u16 fixup_offset;
};

struct ptw_stub {
	unsigned int word_count;
	struct ptw_word words[1 + PTW_ARGS_MAX]; /* the header, then the arguments */
	u16 displaced_offset;
	u16 jump_back_offset;
};

/* `def` is a ptwrite probe. */
void ptw_stub_layout(const struct probe_def *def, enum ptw_version version, struct ptw_stub *stub);

#endif
