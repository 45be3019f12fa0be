/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The decoded blocks, which all workers share. Only a block's guesses change once it is stored. A
 * store that is full is replaced by an empty one, and freed when its last user has moved on.
 */
#ifndef PTD_INTEL_PT_FLOW_BLOCK_STORE_H
#define PTD_INTEL_PT_FLOW_BLOCK_STORE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "intel-pt/flow/filters.h"
#include "probe/probe_set.h"
#include "symbols/binaries.h"

/* A key has an image's number above this many bits of a position. */
#define POSITION_BITS 48
#define NO_KEY UINT64_MAX

struct code_block {
	u64 key; /* its image and position */

	/* Guesses at what comes next: after it, and at its target. blocks_follow() checks them. */
	_Atomic(struct code_block *) next[2];
	s32 distance[2]; /* to the same two, from its start; a target only if it is relative */
	u16 last;	 /* where its last instruction starts */
	u16 flags;	 /* of that instruction, as are the next two */
	u8 exit;
	bool pushes;
	u8 is_site : 1;	    /* a ptwrite probe is defined at its start */
	u8 payload_bit : 7; /* see emulated_bit_number() */
	u8 count;
	u8 sizes[]; /* of its instructions */
};

/* A binary's code, or all that the recording itself holds, in one execution mode. */
struct image {
	u64 number;
	u32 filters; /* a bit for each address filter that names the binary */
	VEC(const struct probe_site *) sites;
};

struct block_store {
	pthread_mutex_t lock;
	unsigned int users;
	atomic_bool is_full;
	size_t count;
	struct idmap by_key;
	struct idmap seams; /* by their bytes: instructions that lie in more than one region */
	struct idmap images;
	struct arena arena;
	struct code_block *missing; /* stands for all code that cannot be had */
};

/* Set all but the last member. It needs no freeing once every store has been released. */
struct block_stores {
	const struct probe_set *probes;
	struct address_filters filters;
	struct binary *kernel;
	bool is_shared; /* there is more than one worker */
	pthread_mutex_t lock;
	struct block_store *current;
};

/* Gives up `*store`, unless it is NULL, for one with room. False if memory ran out. */
bool block_store_renew(struct block_stores *stores, struct block_store **store);
void block_store_release(struct block_stores *stores, struct block_store *store);

/* `binary` is NULL for code from the recording. NULL if there are too many, or without memory. */
const struct image *block_store_image(const struct block_stores *stores, struct block_store *store,
				      struct binary *binary, unsigned int mode,
				      bool *out_of_memory);

/* `map` is `by_key` or `seams`. */
struct code_block *block_store_get(struct block_store *store, const struct idmap *map, u64 key);

/* Stores a copy of `block`, which has these `sizes`. NULL if memory ran out. */
struct code_block *block_store_put(struct block_store *store, struct idmap *map, u64 key,
				   const struct code_block *block, const u8 *sizes);

#endif
