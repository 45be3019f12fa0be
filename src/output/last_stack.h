/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of the last deep stack. The next has mostly the same outer frames, and copies them. */
#ifndef PTD_OUTPUT_LAST_STACK_H
#define PTD_OUTPUT_LAST_STACK_H

#include "stacks/walk.h"

#define LAST_STACK_FRAMES_MIN 8 /* fewer are quicker to print than to keep */
#define LAST_STACK_FRAMES_MAX 256

/* A zeroed one is empty. */
struct last_stack {
	struct context context;
	u32 columns;
	size_t count;
	struct stack_frame frames[LAST_STACK_FRAMES_MAX]; /* outermost first */
	size_t sizes[LAST_STACK_FRAMES_MAX + 1];	  /* of the text of that many of them */
	char text[32 * KIB];				  /* it ends where this does */
};

#endif
