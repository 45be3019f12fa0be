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
	bool transactions; /* x */
	bool interrupts;   /* I: the events of Event Trace */
	bool approximate;  /* A: cycles are counted to any branch or instruction */
	bool walks;	   /* the code is needed: not with q, nor for e beside w, o or p alone */
	u8 quick;	   /* how often q was given */

	u64 period; /* between instructions */
	enum period_unit period_unit;
	unsigned int frames;	    /* g: of each instruction's call chain */
	unsigned int last_branches; /* l */
	unsigned int sample_frames; /* G and L: the same two, for the recording's own samples */
	unsigned int sample_branches;

	/* These have options of their own. */
	enum flow_engine_name engine;
	bool ipc;
	const char *graph_functions; /* with commas between them; or NULL */
};

/*
 * Without `letters`, chooses the events that need no code; without `engine`, the fast one. Fails
 * with PTD_E_ARGUMENT.
 */
int itrace_parse(struct itrace *itrace, const char *letters, const char *engine, struct error *err);

/* Whether the flow is decoded, in a trace that `has_branches` or not. */
static inline bool itrace_needs_flow(const struct itrace *itrace, bool has_branches)
{
	return itrace->power || itrace->interrupts ||
	       (has_branches && (itrace->walks || itrace->branches || itrace->instructions ||
				 itrace->transactions));
}

/* Whether events depend on the calls that their thread is in, or on its last branches. */
static inline bool itrace_follows_calls(const struct itrace *itrace)
{
	return itrace->sample_frames || itrace->sample_branches || itrace->graph_functions ||
	       ((itrace->instructions || itrace->transactions) &&
		(itrace->frames || itrace->last_branches));
}

/* A branch is wanted if it has any of these. */
u32 itrace_branch_flags(const struct itrace *itrace);

#endif
