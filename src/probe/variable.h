/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a C expression such as it->vals[1] into the fetch argument that reads it at one point. */
#ifndef PTD_PROBE_VARIABLE_H
#define PTD_PROBE_VARIABLE_H

#include "probe/points.h"

struct variable_fetch {
	const char *fetch; /* +28(%r9) */
	const char *type;  /* s32; empty for the kernel's default */
	bool loses_sign;   /* a signed value that the kernel can only extract as unsigned bits */
};

/*
 * PTD_E_ABSENT if the expression makes sense but has no value that a probe could read at this
 * point, and PTD_E_ARGUMENT if it makes none. Both leave a message and a fault.
 */
int variable_fetch(const struct program *program, struct point *point, bool is_return,
		   const struct request_arg *arg, struct probe_parser *parser,
		   struct variable_fetch *out);

#endif
