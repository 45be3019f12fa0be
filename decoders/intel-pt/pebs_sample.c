// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/pebs_sample.h"

#include "intel-pt/pebs_route.h"
#include "probe/registers.h"

enum {
	MEMORY_ADDRESS,
	MEMORY_SOURCE,
	MEMORY_LATENCY,
	MEMORY_TSX
};
enum {
	REGISTER_IP = 1,
	REGISTER_AX = 2
};

#define XMM_FIRST_SAMPLE_BIT 32

struct item_block {
	u32 present;
	u64 items[PEBS_BLOCK_ITEMS];
};

struct item_blocks {
	struct item_block basic, memory, registers, xmm, lbr[PEBS_LBR_LAST - PEBS_LBR_FIRST + 1];
	bool registers_are_32_bit;
	u64 written_at;
};

static bool has(const struct item_block *block, unsigned int item)
{
	return block->present >> item & 1;
}

static u64 item_or_zero(const struct item_block *block, unsigned int item)
{
	return has(block, item) ? block->items[item] : 0;
}

static struct item_block *block_of(struct item_blocks *blocks, u8 type)
{
	switch (type) {
	case PEBS_BASIC:
		return &blocks->basic;
	case PEBS_MEMORY:
		return &blocks->memory;
	case PEBS_REGISTERS:
		return &blocks->registers;
	case PEBS_XMM:
		return &blocks->xmm;
	default:
		return type >= PEBS_LBR_FIRST && type <= PEBS_LBR_LAST
			       ? &blocks->lbr[type - PEBS_LBR_FIRST]
			       : NULL;
	}
}

static void gather(struct item_blocks *blocks, const struct pebs_value *value)
{
	blocks->basic.present = blocks->memory.present = blocks->registers.present =
		blocks->xmm.present = 0;
	for (size_t i = 0; i < ARRAY_SIZE(blocks->lbr); i++)
		blocks->lbr[i].present = 0;
	blocks->registers_are_32_bit = false;
	for (; value->block != PEBS_END; value++) {
		struct item_block *block = block_of(blocks, value->block);

		if (!block)
			continue;
		block->present |= 1U << value->id;
		block->items[value->id] = value->value;
		if (value->block == PEBS_REGISTERS)
			blocks->registers_are_32_bit = value->size == sizeof(u32);
	}
	blocks->written_at = value->value;
}

static void build_registers(struct pebs_sample *out, const struct item_blocks *blocks, u64 wanted)
{
	struct sample_regs *regs = &out->sample.intr_regs;

	if (!blocks->registers.present && !blocks->xmm.present)
		return;
	for (; wanted; wanted &= wanted - 1) {
		unsigned int bit = lowest_bit(wanted);
		bool is_xmm = bit >= XMM_FIRST_SAMPLE_BIT;
		const struct item_block *block = is_xmm ? &blocks->xmm : &blocks->registers;
		int item = is_xmm ? (int)bit - XMM_FIRST_SAMPLE_BIT
				  : register_in_sample(ARCH_X86, REGS_ABI_64, bit)->pebs_item;

		if (item == REG_NONE || !has(block, (unsigned int)item))
			continue;
		regs->mask |= BIT(bit);
		out->registers[regs->values.count++] = block->items[item];
	}
	regs->abi = blocks->registers_are_32_bit ? REGS_ABI_32 : REGS_ABI_64;
	regs->values.bytes = (const u8 *)out->registers;
}

static void build_branches(struct pebs_sample *out, const struct item_blocks *blocks)
{
	struct words *branches = &out->sample.branches;

	branches->bytes = out->branches;
	for (const struct item_block *block = blocks->lbr;
	     block < blocks->lbr + ARRAY_SIZE(blocks->lbr); block++) {
		for (unsigned int first = 0; first + 3 <= PEBS_BLOCK_ITEMS; first += 3) {
			if ((block->present >> first & 7) != 7)
				continue;

			u64 info = block->items[first + 2];
			const struct branch branch = {
				.from = block->items[first],
				.to = block->items[first + 1],
				.cycles = (u16)info,
				.mispredicted = info & BIT(63),
				.predicted = !(info & BIT(63)),
				.in_transaction = info & BIT(62),
				.aborted = info & BIT(61),
			};

			branch_encode(out->branches + branches->count++ * BRANCH_ENTRY_SIZE,
				      &branch, false);
		}
	}
}

/* Newer CPUs put the cache latency above the latency of the instruction. */
static u64 build_weight(const struct item_block *memory, bool as_struct)
{
	u64 latency = item_or_zero(memory, MEMORY_LATENCY);
	u64 weight = latency >> 32 ? (u16)(latency >> 32) : latency;
	u64 instruction_latency = latency >> 32 ? (u16)latency : 0;

	if (!weight)
		weight = (u32)item_or_zero(memory, MEMORY_TSX);
	return as_struct ? weight | instruction_latency << 32 : weight;
}

static u64 build_transaction(const struct item_blocks *blocks)
{
	u64 flags = (u8)(item_or_zero(&blocks->memory, MEMORY_TSX) >> 32);
	u64 ax = item_or_zero(&blocks->registers, REGISTER_AX);
	bool has_abort_code = flags & PERF_TXN_TRANSACTION && ax & 1;

	return flags | (has_abort_code ? (u64)(u8)(ax >> 24) << PERF_TXN_ABORT_SHIFT : 0);
}

#define MEM(field, value) PERF_MEM_S(field, value)
#define HIT(level, number) (MEM(LVL, HIT) | MEM(LVL, level) | MEM(LVLNUM, number))
#define L3_HIT(snoop) (HIT(L3, L3) | MEM(SNOOP, snoop))
#define L3_FORWARDED (HIT(L3, L3) | MEM(SNOOPX, FWD))
#define REMOTE MEM(REMOTE, REMOTE)
#define REMOTE_RAM (MEM(LVL, HIT) | MEM(LVLNUM, RAM) | REMOTE)
#define NOT_SNOOPED (MEM(SNOOP, NONE) | MEM(SNOOP, MISS))

/* By the source number that the CPU gives. Where only the first is set, both models agree. */
static const struct {
	u64 gracemont;
	u64 crestmont;
} sources[16] = {
	{ MEM(LVL, MISS) | MEM(LVLNUM, L3) | MEM(SNOOP, NA), 0 },
	{ HIT(L1, L1) | MEM(SNOOP, NONE), 0 },
	{ HIT(LFB, LFB) | MEM(SNOOP, NONE), 0 },
	{ HIT(L2, L2) | MEM(SNOOP, NONE), 0 },
	{ L3_HIT(NONE), 0 },
	{ L3_HIT(HIT), L3_HIT(MISS) },
	{ L3_HIT(HITM), L3_HIT(HIT) },
	{ L3_HIT(HITM), L3_FORWARDED },
	{ L3_FORWARDED, L3_HIT(HITM) },
	{ HIT(REM_CCE1, L3) | REMOTE | MEM(SNOOP, HITM), 0 },
	{ HIT(LOC_RAM, RAM) | MEM(SNOOP, HIT), HIT(LOC_RAM, RAM) | MEM(SNOOP, NONE) },
	{ HIT(REM_RAM1, L3) | REMOTE | MEM(SNOOP, HIT), REMOTE_RAM | MEM(SNOOP, NONE) },
	{ HIT(LOC_RAM, RAM) | NOT_SNOOPED, REMOTE_RAM | MEM(SNOOPX, FWD) },
	{ HIT(REM_RAM1, RAM) | REMOTE | NOT_SNOOPED, REMOTE_RAM | MEM(SNOOP, HITM) },
	{ HIT(IO, NA) | MEM(SNOOP, NONE), 0 },
	{ HIT(UNC, NA) | MEM(SNOOP, NONE), 0 },
};

static u64 build_data_source(const struct item_block *memory, enum pebs_source_format format)
{
	if (format == PEBS_SOURCE_NONE || !has(memory, MEMORY_SOURCE))
		return MEM(OP, NA) | MEM(LVL, NA) | MEM(SNOOP, NA) | MEM(LOCK, NA) | MEM(TLB, NA) |
		       MEM(LVLNUM, NA);

	bool is_crestmont = format == PEBS_SOURCE_CRESTMONT;
	u64 word = memory->items[MEMORY_SOURCE], flags = word >> (is_crestmont ? 5 : 4);
	u64 source = is_crestmont ? sources[word & 0xf].crestmont : 0;
	bool locked = flags & 1, missed_tlb = flags & 2, blocked = flags & 4;

	/* As in perf, the operation reads LOAD for stores too. */
	return MEM(OP, LOAD) | (source ? source : sources[word & 0xf].gracemont) | MEM(TLB, L2) |
	       (missed_tlb ? MEM(TLB, MISS) : MEM(TLB, HIT) | MEM(TLB, L1)) |
	       (locked ? MEM(LOCK, LOCKED) : 0) | (blocked ? MEM(BLK, DATA) : MEM(BLK, NA));
}

enum pebs_source_format pebs_source_format(const struct event_attr *attr, const char *cpuid)
{
	static const struct {
		const char *cpuid;
		enum pebs_source_format format;
	} models[] = {
		{ "GenuineIntel,6,190,", PEBS_SOURCE_GRACEMONT },
		{ "GenuineIntel,6,175,", PEBS_SOURCE_CRESTMONT },
		{ "GenuineIntel,6,182,", PEBS_SOURCE_CRESTMONT },
	};
	const u16 load_latency = 0x5d0, store_latency = 0x6d0;
	u16 event = (u16)attr->wire.config;

	if (attr->wire.type != PERF_TYPE_RAW || (event != load_latency && event != store_latency))
		return PEBS_SOURCE_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (!strncmp(cpuid, models[i].cpuid, strlen(models[i].cpuid)))
			return models[i].format;
	return PEBS_SOURCE_NONE;
}

static u64 parts_recorded(const struct item_blocks *blocks)
{
	const struct item_block *memory = &blocks->memory;

	return (has(memory, MEMORY_ADDRESS) ? PERF_SAMPLE_ADDR : 0) |
	       (has(memory, MEMORY_LATENCY) || has(memory, MEMORY_TSX) ? PERF_SAMPLE_WEIGHT : 0) |
	       (blocks->registers.present || blocks->xmm.present ? PERF_SAMPLE_REGS_INTR : 0) |
	       (blocks->lbr[0].present ? PERF_SAMPLE_BRANCH_STACK : 0);
}

void pebs_sample_build_any(struct pebs_sample *out, const struct pebs_value *values,
			   const struct event_attr *attr, enum pebs_source_format format)
{
	struct sample *sample = &out->sample;
	struct item_blocks blocks;

	clear_bytes(sample, sizeof(*sample));
	out->is_bare = values->block == PEBS_END && attr && !(attr->wire.sample_type & PEBS_PARTS);
	gather(&blocks, values);
	sample->ip = blocks.written_at;
	out->tsc = item_or_zero(&blocks.basic, PEBS_BASIC_TSC);
	out->recorded = parts_recorded(&blocks);

	u64 wanted = attr ? attr->wire.sample_type : out->recorded;

	if (has(&blocks.basic, PEBS_BASIC_IP))
		sample->ip = blocks.basic.items[PEBS_BASIC_IP];
	else if (has(&blocks.registers, REGISTER_IP))
		sample->ip = blocks.registers.items[REGISTER_IP];
	if (attr)
		sample->period = pebs_period(attr);
	if (wanted & PERF_SAMPLE_ADDR)
		sample->addr = item_or_zero(&blocks.memory, MEMORY_ADDRESS);
	if (wanted & PERF_SAMPLE_WEIGHT_TYPE)
		sample->weight = build_weight(&blocks.memory, wanted & PERF_SAMPLE_WEIGHT_STRUCT);
	if (wanted & PERF_SAMPLE_DATA_SRC)
		sample->data_src = build_data_source(&blocks.memory, format);
	if (wanted & PERF_SAMPLE_TRANSACTION)
		sample->transaction = build_transaction(&blocks);
	if (wanted & PERF_SAMPLE_REGS_INTR)
		build_registers(out, &blocks, attr ? attr->wire.sample_regs_intr : UINT64_MAX);
	if (wanted & PERF_SAMPLE_BRANCH_STACK)
		build_branches(out, &blocks);
}
