// SPDX-License-Identifier: GPL-2.0-only
#include "data/sample_encode.h"

static void encode_no_counters(const struct encoder *e, u64 read_format)
{
	static const u64 zeros[8];
	struct cursor in = cursor_over(zeros, sizeof(zeros), false);

	buf_append(e->out, zeros, read_values_take(&in, read_format).count * sizeof(u64));
}

/* Where there is a call chain, perf shows the address only as a part of it. */
static void encode_callchain(const struct encoder *e, const struct sample *sample, u16 misc)
{
	bool in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;

	if (!sample->callchain.count) {
		encode_u64(e, 2);
		encode_u64(e, in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
		encode_u64(e, sample->ip);
		return;
	}
	encode_u64(e, sample->callchain.count);
	for (size_t i = 0; i < sample->callchain.count; i++)
		encode_u64(e, word_at(sample->callchain, i, sample->swap));
}

static void encode_raw(const struct encoder *e, struct span raw)
{
	size_t start = e->out->size;

	encode_u32(e, (u32)(align_up(sizeof(u32) + raw.size, sizeof(u64)) - sizeof(u32)));
	buf_append(e->out, raw.data, raw.size);
	encode_padding(e, start);
}

static void encode_branches(const struct encoder *e, const struct event_attr *attr,
			    const struct sample *sample)
{
	encode_u64(e, sample->branches.count);
	if (attr->wire.branch_sample_type & BRANCH_SAMPLE_HW_INDEX)
		encode_u64(e, sample->branch_hw_index);
	for (size_t i = 0; i < sample->branches.count; i++) {
		struct branch branch = sample_branch(sample, i);
		u8 entry[BRANCH_ENTRY_SIZE];

		branch_encode(entry, &branch, e->swap);
		buf_append(e->out, entry, sizeof(entry));
	}
	if (attr->branch_counters == BRANCH_COUNTERS_YES)
		buf_fill(e->out, 0, sample->branches.count * sizeof(u64));
}

/* The layout has no way to leave out one register, so a missing one is zero. */
static void encode_regs(const struct encoder *e, u64 mask, const struct sample_regs *regs,
			bool swap)
{
	encode_u64(e, regs->abi);
	for (; regs->abi && mask; mask &= mask - 1) {
		u64 value = 0;

		sample_register(regs, swap, lowest_bit(mask), &value);
		encode_u64(e, value);
	}
}

static void encode_part(const struct encoder *e, const struct sample_part *part,
			const struct event_attr *event, const struct sample *sample, u16 misc)
{
	const struct wire_attr *attr = &event->wire;
	const void *member = (const char *)sample + part->member;

	switch ((enum sample_part_kind)part->kind) {
	case PART_WORD:
		encode_u64(e, load_u64(member, false));
		break;
	case PART_THREAD:
		encode_u32(e, (u32)sample->pid);
		encode_u32(e, (u32)sample->tid);
		break;
	case PART_CPU:
		encode_u32(e, (u32)sample->cpu);
		encode_u32(e, 0);
		break;
	case PART_READ:
		encode_no_counters(e, attr->read_format);
		break;
	case PART_CALLCHAIN:
		encode_callchain(e, sample, misc);
		break;
	case PART_RAW:
		encode_raw(e, sample->raw);
		break;
	case PART_BRANCHES:
		encode_branches(e, event, sample);
		break;
	case PART_REGS:
		encode_regs(e,
			    member == &sample->user_regs ? attr->sample_regs_user
							 : attr->sample_regs_intr,
			    member, sample->swap);
		break;
	case PART_STACK:
	case PART_AUX:
		encode_u64(e, 0);
		break;
	}
}

bool sample_encode(const struct encoder *e, const struct event_attr *attr,
		   const struct sample *sample, u16 misc)
{
	size_t start = encode_record_start(e);

	for (size_t i = 0; i < attr->part_count; i++)
		encode_part(e, &sample_parts[attr->parts[i]], attr, sample, misc);
	return encode_record_end(e, start, PTD_RECORD_SAMPLE, misc);
}
