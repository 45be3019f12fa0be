/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counts one worker's samples by binary, so that the notes on missing ones come heaviest first.
 * Counts gather here, since workers that all added to the binary itself would slow each other.
 */
#ifndef PTD_EVENT_BINARY_TALLY_H
#define PTD_EVENT_BINARY_TALLY_H

#include "session/machine.h"

#define TALLY_SLOT_BITS 8
#define TALLY_GRAIN (2 * MIB)

struct tallied_range {
	const struct maps *maps;
	u64 first;
	u64 size;
	struct binary *binary; /* NULL if nothing is mapped there */
	u64 samples;
};

/* A zeroed one is empty. */
struct binary_tally {
	struct tallied_range slots[BIT(TALLY_SLOT_BITS)];
};

/* Makes the slot count for the mapping at `address`. The slow path of binary_tally_add(). */
void binary_tally_move(struct tallied_range *slot, const struct context *context, u64 address,
		       bool in_kernel);

static ALWAYS_INLINE void binary_tally_add(struct binary_tally *tally,
					   const struct context *context, u64 address, u16 misc)
{
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	const struct maps *maps = in_kernel ? context->kernel : context->user;
	u64 hash = hash_u64((uintptr_t)maps + address / TALLY_GRAIN);
	struct tallied_range *slot = &tally->slots[hash >> (64 - TALLY_SLOT_BITS)];

	if (unlikely(slot->maps != maps || address - slot->first >= slot->size))
		binary_tally_move(slot, context, address, in_kernel);
	slot->samples += in_kernel | (mode == PERF_RECORD_MISC_USER);
}

/* Hands the counts to the binaries. */
void binary_tally_flush(struct binary_tally *tally);

#endif
