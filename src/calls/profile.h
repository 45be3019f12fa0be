/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Statistics of the calls of each function. Durations go to a spill_buf, and the quantiles are
 * found exactly in a few passes over it, so memory depends on the number of functions alone.
 */
#ifndef PTD_CALLS_PROFILE_H
#define PTD_CALLS_PROFILE_H

#include "base/spill_buf.h"
#include "calls/call.h"

#define MAGNITUDES 65
#define PROFILE_FUNCTIONS_MAX 500000 /* each takes 1.7 kB while its quantiles are found */

enum quantile {
	MEDIAN,
	P99,
	QUANTILES
};

/* All but `count` and `unreturned` are of the `timed` calls, those with a duration. */
struct function_profile {
	const struct function *function;
	u64 count, unreturned, timed;
	u64 total, self, min, max;
	u64 quantiles[QUANTILES];   /* by nearest rank */
	u64 magnitudes[MAGNITUDES]; /* calls by the number of bits in their duration */
};

/* A zeroed profile is empty. */
struct profile {
	VEC(struct function_profile) functions;
	VEC(u32) places; /* in `functions`, plus one, by a function's number */
	struct spill_buf durations;
};

/* Fails with PTD_E_LIMIT for a function too many. The profile can still be finished. */
int profile_add(struct profile *profile, const struct call *call, struct error *err);

/* Finds the quantiles, and sorts the functions by total time. Nothing can be added afterwards. */
int profile_finish(struct profile *profile, struct error *err);
void profile_free(struct profile *profile);

/* The least duration that has this many bits. */
static inline u64 magnitude_floor(unsigned int bits)
{
	return bits ? BIT(bits - 1) : 0;
}

#endif
