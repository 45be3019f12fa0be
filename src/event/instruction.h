/* SPDX-License-Identifier: GPL-2.0-only */
/* The length of one x86 instruction, and how execution goes on after it. */
#ifndef PTD_EVENT_INSTRUCTION_H
#define PTD_EVENT_INSTRUCTION_H

#include "base/util.h"
#include "event/branch.h"

#define INSTRUCTION_SIZE_MAX 15

/* How execution goes on after an instruction, and what the trace says about it. */
enum exit_kind {
	EXIT_CONDITIONAL, /* a TNT bit */
	EXIT_RETURN,	  /* a TNT bit if it is compressed, or else a TIP */
	EXIT_INDIRECT,	  /* a TIP */
	EXIT_DIRECT,	  /* nothing: the code has the target */
	EXIT_NEXT,
	EXIT_PTWRITE,
	EXIT_MISSING, /* there is no instruction to be had */
};

struct instruction {
	s32 displacement; /* of a relative branch, from its end */
	u16 flags;	  /* enum branch_flag */
	u8 size;
	u8 exit;
	bool pushes; /* on the stack of return compression: a near call, unless to its own end */
};

/* `mode` is 16, 32 or 64. */
struct instruction instruction_decode(const u8 *bytes, size_t size, unsigned int mode);

#endif
