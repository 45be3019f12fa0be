/* SPDX-License-Identifier: GPL-2.0-only */
/* Single-steps a real x86-64 program, and notes its branches and executable mappings. */
#ifndef PTD_BUILDER_STEPPER_H
#define PTD_BUILDER_STEPPER_H

#include "base/vec.h"
#include "synth.h"

enum branch_kind {
	NOT_A_BRANCH,
	BRANCH_JCC,
	BRANCH_JMP,
	BRANCH_INDIRECT_JMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RET,
	BRANCH_SYSCALL,
	BRANCH_INTERRUPT, /* stepping stopped here, for --steps or --skip */
};

/* A branch instruction that ran, taken or not. */
struct branch {
	u64 from, to;
	u32 instructions; /* since the branch before */
	u8 kind;
	u8 length;
};

struct mapping {
	u64 start, size, offset;
	char *path;
	size_t since; /* how many branches ran before it appeared */
};

/* The last branch leaves the program for good. */
struct run {
	u64 entry;
	VEC(struct branch) branches;
	VEC(struct mapping) mappings;
};

/* Follows the first thread of options.program, which must take no signal. Discards its output. */
void step_program(struct run *run);
void run_free(struct run *run);

#endif
