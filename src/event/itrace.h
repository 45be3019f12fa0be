/* SPDX-License-Identifier: GPL-2.0-only */
/* The letters of --itrace: what to make of a trace. */
#ifndef PTD_EVENT_ITRACE_H
#define PTD_EVENT_ITRACE_H

#include "base/error.h"
#include "base/util.h"

#define ITRACE_HISTORY_MAX 1024 /* frames of a call chain, or last branches */

enum period_unit {
	PERIOD_INSTRUCTIONS,
	PERIOD_TICKS,
	PERIOD_NANOSECONDS,
};

enum flow_engine_name {
	ENGINE_FAST,
	ENGINE_LIBIPT,
};

struct itrace {
	bool errors;	   /* e: gaps and undecodable trace */
	bool ptwrite;	   /* w */
	bool hits;	   /* w, with probe words assembled */
	bool pebs;	   /* o */
	bool power;	   /* p */
	bool branches;	   /* b, c or r */
	bool calls;	   /* c: with `returns`, these choose among the branches */
	bool returns;	   /* r */
	bool instructions; /* i */
	bool walks;	   /* the code is needed: not with q, nor for e beside w, o or p alone */

	u64 period; /* between instructions */
	enum period_unit period_unit;
	unsigned int frames;	    /* g: of each instruction's call chain */
	unsigned int last_branches; /* l */
	enum flow_engine_name engine;
};

/* NULL `letters` give all that needs no code; a NULL `engine`, the fast one. Fails with
 * PTD_E_ARGUMENT. */
int itrace_parse(struct itrace *itrace, const char *letters, const char *engine, struct error *err);

/* Whether the flow is decoded, in a trace that `has_branches` or not. */
static inline bool itrace_needs_flow(const struct itrace *itrace, bool has_branches)
{
	return itrace->power ||
	       (has_branches && (itrace->walks || itrace->branches || itrace->instructions));
}

/* A branch is wanted if it has any of these. */
u32 itrace_branch_flags(const struct itrace *itrace);

#endif
