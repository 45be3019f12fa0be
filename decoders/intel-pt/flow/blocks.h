/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One worker's view of the traced code, as basic blocks. A block is decoded once and knows no
 * address, so every process that maps its binary shares it, wherever that is mapped.
 *
 * Patched code is a mapping of its own, laid over the old. A block that runs into one is decoded
 * again, shorter, and no other is touched.
 */
#ifndef PTD_INTEL_PT_FLOW_BLOCKS_H
#define PTD_INTEL_PT_FLOW_BLOCKS_H

#include "event/instruction.h"
#include "intel-pt/flow/block_store.h"
#include "intel-pt/flow/patches.h"

#define CODE_PAGE_SIZE 4096
#define BLOCK_INSTRUCTIONS_MAX 64

/* Addresses that lie in one mapping. */
struct region {
	u64 first;
	u64 size;
	u64 key_bias;		       /* address - key_bias is the key of a block */
	u64 roomy;		       /* any block fits that starts in this many bytes */
	u64 bias;		       /* address - bias is a position in the binary */
	const struct mapping *mapping; /* NULL for kernel code that no record describes */
	struct binary *binary;
	const struct image *image; /* NULL if there is no code */
};

/* Zero it and set the first two members. */
struct blocks {
	struct block_stores *stores;
	const struct patch_times *patch_times;
	struct context context;
	unsigned int mode;
	struct region region; /* of the last block that was found */
	struct region recent[8];
	unsigned int next_recent;
	bool out_of_memory;

	struct block_store *store;
	struct code_block *missing; /* the store's */
	struct idmap by_key;	    /* those of the store's blocks that have been looked up here */
	struct idmap patched;	    /* by address: the regions of a kernel that is being patched */
	struct arena arena;
	struct code_page *pages;
	u8 seam[2 * INSTRUCTION_SIZE_MAX];
};

static ALWAYS_INLINE u64 block_successor(const struct code_block *block, u64 ip, bool taken)
{
	return ip + (u64)(s64)block->distance[taken];
}

/* `ip` lies in the region. */
static ALWAYS_INLINE bool block_fits(const struct code_block *block, const struct region *region,
				     u64 ip)
{
	return ip - region->first + (u32)block->distance[0] <= region->size;
}

/* Moves on to another store if this one is full. False if memory ran out. */
bool blocks_prepare(struct blocks *blocks);
void blocks_free(struct blocks *blocks);

/* Sets where addresses are looked up. Returns whether that is a change. */
bool blocks_enter(struct blocks *blocks, const struct context *context, unsigned int mode);

/* Makes `region` that of `ip`. */
const struct region *blocks_region(struct blocks *blocks, u64 ip);

/* Never NULL: see EXIT_MISSING. */
struct code_block *blocks_find(struct blocks *blocks, u64 ip);

/* The same, where `guess` may be right but in another region. */
struct code_block *blocks_find_again(struct blocks *blocks, struct code_block *guess, u64 ip);

/* The same, trying `*guess` first, and improving it if it `learns` or was never set. */
static ALWAYS_INLINE struct code_block *
blocks_follow(struct blocks *blocks, _Atomic(struct code_block *) *guess, u64 ip, bool learns)
{
	const struct region *region = &blocks->region;
	struct code_block *block = atomic_load_explicit(guess, memory_order_acquire);

	if (likely(block->key == ip - region->key_bias && ip - region->first < region->roomy))
		return block;

	struct code_block *found = blocks_find_again(blocks, block, ip);

	if (found != block && (learns || block == blocks->missing))
		atomic_store_explicit(guess, found, memory_order_release);
	return found;
}

/*
 * The bytes from `ip` on: an instruction's worth or more, if there are. Valid until the next call.
 */
struct span blocks_code(struct blocks *blocks, u64 ip);

/* The address of the instruction that is `count` after that at `ip`, with no branch taken. */
u64 blocks_skip(struct blocks *blocks, u64 ip, u64 count);

#endif
