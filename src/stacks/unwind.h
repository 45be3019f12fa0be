/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds a sample's user stack from its registers and stack dump, for x86-64, i386 and arm64. */
#ifndef PTD_STACKS_UNWIND_H
#define PTD_STACKS_UNWIND_H

#include "data/sample.h"
#include "session/machine.h"
#include "stacks/stack_ends.h"

/* The caches and the latest result of one thread. A zeroed one is ready. */
struct unwinder {
	/* As a call chain: return addresses, but an exact one after each PERF_CONTEXT_USER. */
	VEC(u64) chain;
	enum stack_end end;
	struct binary *last_binary; /* where it ended; NULL if that is in no mapping */

	struct unwind_site *sites;
	struct idmap inferred_rules;
	struct idmap layouts; /* of functions without call frame information */
	struct arena arena;
};

void unwinder_free(struct unwinder *unwinder);

/*
 * Sets `chain`, `end` and `last_binary`. Without registers that it can use, the chain has at most
 * the sampled address. False if memory ran out.
 */
bool unwind_sample(struct unwinder *unwinder, const struct context *context, enum arch arch,
		   const struct sample *sample, bool in_kernel);

/*
 * An arm64 function that has not saved its return address is missed by frame pointers, and so
 * is its caller. Sets `caller` to that address if the leaf at `ip` is one, and else to zero. False
 * if memory ran out.
 */
bool unwind_leaf_caller(struct unwinder *unwinder, const struct context *context,
			const struct sample *sample, u64 ip, u64 *caller);

#endif
