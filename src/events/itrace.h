/* SPDX-License-Identifier: GPL-2.0-only */
/* The letters of --itrace: what to make of a trace. */
#ifndef PTD_EVENTS_ITRACE_H
#define PTD_EVENTS_ITRACE_H

#include "base/error.h"

struct itrace {
	bool errors;   /* e: gaps and undecodable trace */
	bool ptwrite;  /* w */
	bool pebs;     /* o */
	bool branches; /* b, c or r */
	bool calls;    /* c: with `returns`, these choose among the branches */
	bool returns;  /* r */
};

/* NULL gives the default: all that needs no code. Fails with PTD_E_ARGUMENT. */
int itrace_parse(struct itrace *itrace, const char *letters, struct error *err);

#endif
