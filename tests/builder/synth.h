/* SPDX-License-Identifier: GPL-2.0-only */
/* What all of synth shares: its options, its random numbers and its way of failing. */
#ifndef PTD_BUILDER_SYNTH_H
#define PTD_BUILDER_SYNTH_H

#include <stdio.h>

#include "base/buf.h"

/* The usage text in main.c describes each. */
struct options {
	const char *output, *notes;
	u64 size, seed, cpus, threads, mappings, steps, skip;
	double preempt, migrate, signal, overflow, truncate, interrupt;
	bool pipe, per_thread, truth, no_fup, no_cyc, no_mtc, no_rounds;
	bool long_tnt, deferred_tips, no_retcomp;
	char **program;
};

extern struct options options;

void write_probes(void);
void write_pebs(void);
void write_samples(void);
void write_flow(void);

PRINTF(1) _Noreturn void die(const char *format, ...);

static inline void need_memory(bool obtained)
{
	if (!obtained)
		die("out of memory");
}

void *allocate_zeroed(size_t count, size_t size);

/* Creates a file, and the folders above it, in the --notes folder. */
PRINTF(1) FILE *create_note(const char *format, ...);
void close_file(FILE *file);

u64 random_u64(void);

/* From `low` to `high`, both included, which are less than 2^32 apart. */
static inline u64 random_between(u64 low, u64 high)
{
	return low + ((random_u64() >> 32) * (high - low + 1) >> 32);
}

static inline bool chance(double probability)
{
	return probability > 0 && (double)(random_u64() >> 11) < probability * 0x1p53;
}

#endif
