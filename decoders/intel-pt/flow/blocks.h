/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One worker's view of the traced code, as basic blocks. A block is decoded once and knows no
 * address, so every process that maps its binary shares it, wherever that is mapped.
 */
#ifndef PTD_INTEL_PT_FLOW_BLOCKS_H
#define PTD_INTEL_PT_FLOW_BLOCKS_H

#include "event/instruction.h"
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
	bool is_site; /* a ptwrite probe is defined at its start */
	u8 count;
	u8 sizes[]; /* of its instructions */
};

/* A binary's code, in one execution mode. */
struct image {
	struct binary *binary;
	u64 number;
	VEC(const struct probe_site *) sites;
};

/* Addresses that lie in one mapping. */
struct region {
	u64 first;
	u64 size;
	u64 key_bias; /* address - key_bias is the key of a block */
	const struct mapping *mapping;
	const struct image *image; /* NULL if nothing is mapped there */
};

/* Zero it and set `probes`. */
struct blocks {
	const struct probe_set *probes;
	struct context context;
	unsigned int mode;
	struct region region; /* of the last block that was found */
	struct region recent[8];
	unsigned int next_recent;
	bool out_of_memory;

	struct idmap by_key;
	struct idmap images;
	struct arena arena;
	struct code_block *missing; /* stands for all code that cannot be had */
	struct code_page *pages;
};

static inline bool site_is_in(const struct probe_site *site, const struct binary *binary)
{
	return site->def.target && !strcmp(site->def.target, binary_name(binary));
}

/* Forgets all blocks if there are more than `limit`. False if memory ran out. */
bool blocks_prepare(struct blocks *blocks, size_t limit);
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

	if (unlikely((*guess)->key != ip - region->key_bias || ip - region->first >= region->size))
		*guess = blocks_find_again(blocks, *guess, ip);
	return *guess;
}

/* The bytes from `ip` on: none, or an instruction's worth or more. Valid until the next call. */
struct span blocks_code(struct blocks *blocks, u64 ip);

/* The address of the instruction that is `count` after that at `ip`, with no branch taken. */
u64 blocks_skip(struct blocks *blocks, u64 ip, u64 count);

#endif
