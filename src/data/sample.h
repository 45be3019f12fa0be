/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of a SAMPLE record, which the sample_type of its event decides. */
#ifndef PTD_DATA_SAMPLE_H
#define PTD_DATA_SAMPLE_H

#include "base/arch.h"
#include "data/record.h"

#define BRANCH_SAMPLE_CALL_STACK BIT(11)
#define BRANCH_SAMPLE_HW_INDEX BIT(17)
#define BRANCH_SAMPLE_COUNTERS BIT(19)
#define BRANCH_ENTRY_SIZE 24

#define READ_FORMAT_LOST BIT(4)

/* In a call chain: the user part comes later, in the record with the cookie that follows. */
#define CONTEXT_USER_DEFERRED ((u64)-640)

/* 64-bit values, still in the recording's byte order. */
struct words {
	const u8 *bytes;
	u64 count;
};

struct sample_regs {
	u64 abi; /* zero if no registers were sampled */
	u64 mask;
	struct words values; /* one for each bit of `mask`, lowest first */
	struct words simd;   /* four counts, then vector and predicate registers */
};

/* Parts that the event does not sample are zero, except pid, tid and cpu, which are -1. */
struct sample {
	bool swap; /* applies to all that the pointers lead to */
	s32 pid;
	s32 tid;
	s32 cpu;
	u64 id;
	u64 ip;
	u64 time;
	u64 addr;
	u64 stream_id;
	u64 period;
	u64 weight; /* with WEIGHT_STRUCT, three values: see sample_weight() */
	u64 data_src;
	u64 transaction;
	u64 phys_addr;
	u64 cgroup;
	u64 data_page_size;
	u64 code_page_size;
	struct words read; /* see counter_at() */
	struct words callchain;
	struct span raw;
	struct words branches; /* `count` entries of BRANCH_ENTRY_SIZE bytes: see sample_branch() */
	u64 branch_hw_index;
	struct words branch_counters;
	struct sample_regs user_regs;
	struct sample_regs intr_regs;
	struct span stack; /* the part of the dump that is valid */
	struct span aux;
};

enum sample_part_kind {
	PART_WORD,
	PART_THREAD,
	PART_CPU,
	PART_READ,
	PART_CALLCHAIN,
	PART_RAW,
	PART_BRANCHES,
	PART_REGS,
	PART_STACK,
	PART_AUX,
};

struct sample_part {
	u64 bits; /* of sample_type */
	char name[16];
	u8 name_size;
	u8 kind;
	u8 shown;   /* an enum ptd_field_type, for a word */
	u16 member; /* its offset in struct sample */
};

/* Every part that a sample can have, in the order of the file. */
extern const struct sample_part sample_parts[];

struct branch {
	u64 from;
	u64 to;
	u32 reserved; /* the flag bits that have no meaning yet */
	u16 cycles;
	u8 type;
	u8 speculation;
	u8 new_type;
	u8 privilege;
	bool mispredicted;
	bool predicted;
	bool in_transaction;
	bool aborted;
};

struct counter {
	u64 value;
	u64 time_enabled;
	u64 time_running;
	u64 id;
	u64 lost;
};

static inline u64 word_at(struct words words, size_t index, bool swap)
{
	return load_u64(words.bytes + index * sizeof(u64), swap);
}

/* Fills in the parts of `attr` that follow from its sample_type. */
void sample_layout_compile(struct event_attr *attr);

/* False if the record is too short. Bytes after the parts that we know are left alone. */
bool sample_parse(const struct ptd_record *record, struct sample *sample);

bool sample_parses(const struct ptd_record *record);

/* The same, in less time. */
static inline bool sample_fits(const struct ptd_record *record)
{
	const struct event_attr *attr = record->attr;
	u64 end = attr->sample_size_min;

	if (attr->is_intricate)
		return sample_parses(record);
	if (attr->variable_parts & PERF_SAMPLE_CALLCHAIN) {
		if (end + sizeof(u64) > record->size)
			return false;

		u64 depth = load_u64(record->bytes + end, record->swap);

		end += (1 + MIN(depth, RECORD_SIZE_MAX)) * sizeof(u64);
	}
	if (attr->variable_parts & PERF_SAMPLE_RAW) {
		if (end + sizeof(u32) > record->size)
			return false;
		end += sizeof(u32) + load_u32(record->bytes + end, record->swap);
	}
	return end <= record->size;
}

/* The counters in a sample or a READ record. `read` comes from read_values_take(). */
struct words read_values_take(struct cursor *in, u64 read_format);
size_t counter_count(struct words read, u64 read_format, bool swap);
struct counter counter_at(struct words read, u64 read_format, bool swap, size_t index);

/* Tells one running total from another. An inherited counter has one for each thread. */
static inline u64 counter_key(const struct wire_attr *attr, u64 id, s32 tid)
{
	return id ^ (attr->flags & ATTR_INHERIT ? (u64)tid << 40 : 0);
}

struct branch sample_branch(const struct sample *sample, size_t index);

/* Writes the BRANCH_ENTRY_SIZE bytes that sample_branch() reads. */
void branch_encode(u8 *out, const struct branch *branch, bool swap);

/* perf's word for the kind of a branch, or "". */
const char *branch_type_name(const struct branch *branch);
const char *branch_speculation_name(const struct branch *branch);

static inline u64 sample_weight(const struct sample *sample, const struct event_attr *attr)
{
	return attr_samples(attr, PERF_SAMPLE_WEIGHT_STRUCT) ? (u32)sample->weight : sample->weight;
}

/* False if the register with perf's number `bit` was not sampled. */
static inline bool sample_register(const struct sample_regs *regs, bool swap, unsigned int bit,
				   u64 *value)
{
	if (!regs->abi || !(regs->mask & BIT(bit)))
		return false;
	*value = word_at(regs->values, count_bits(regs->mask & (BIT(bit) - 1)), swap);
	return true;
}

#endif
