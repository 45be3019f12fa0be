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
#include "intel-pt/flow/filters.h"
#include "probe/probe_set.h"
#include "session/machine.h"

#define CODE_PAGE_SIZE 4096
#define BLOCK_INSTRUCTIONS_MAX 64

struct code_block {
	u64 key; /* its image and position */

	/* Guesses at what comes next: after it, and at its target. blocks_follow() checks them. */
	struct code_block *next[2];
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

/* Addresses that lie in one mapping. */
struct region {
	u64 first;
	u64 size;
	u64 key_bias;		       /* address - key_bias is the key of a block */
	u64 bias;		       /* address - bias is a position in the binary */
	const struct mapping *mapping; /* NULL for kernel code that no record describes */
	struct binary *binary;
	const struct image *image; /* NULL if there is no code */
};

struct block_options {
	const struct probe_set *probes;
	struct address_filters filters;
	struct binary *kernel;
	size_t count_max; /* that a worker keeps */
};

/* Zero it and set `options`. */
struct blocks {
	const struct block_options *options;
	struct context context;
	unsigned int mode;
	struct region region; /* of the last block that was found */
	struct region recent[8];
	unsigned int next_recent;
	bool out_of_memory;

	size_t decoded;
	struct idmap by_key;
	struct idmap seams; /* by their bytes: instructions that lie in more than one region */
	struct idmap images;
	struct arena arena;
	struct code_block *missing; /* stands for all code that cannot be had */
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

/* Forgets all blocks if there are too many. False if memory ran out. */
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

/* The same, trying `*guess` first, and improving it. */
static ALWAYS_INLINE struct code_block *blocks_follow(struct blocks *blocks,
						      struct code_block **guess, u64 ip)
{
	const struct region *region = &blocks->region;

	if (unlikely((*guess)->key != ip - region->key_bias || ip - region->first >= region->size ||
		     !block_fits(*guess, region, ip)))
		*guess = blocks_find_again(blocks, *guess, ip);
	return *guess;
}

/* The bytes from `ip` on: an instruction's worth or more, if there are. Valid until the next call.
 */
struct span blocks_code(struct blocks *blocks, u64 ip);

/* The address of the instruction that is `count` after that at `ip`, with no branch taken. */
u64 blocks_skip(struct blocks *blocks, u64 ip, u64 count);

#endif
