// SPDX-License-Identifier: GPL-2.0-only
#include "data/sample.h"

#define PART(bits, name, kind, shown, member)                                 \
	{                                                                     \
		bits, name, sizeof(name) - 1, PART_##kind, PTD_FIELD_##shown, \
			offsetof(struct sample, member)                       \
	}
#define WORD(bits, member, shown) PART(PERF_SAMPLE_##bits, #member, WORD, shown, member)

const struct sample_part sample_parts[] = {
	WORD(IDENTIFIER, id, UNSIGNED),
	WORD(IP, ip, HEX),
	PART(PERF_SAMPLE_TID, "tid", THREAD, NULL, pid),
	WORD(TIME, time, UNSIGNED),
	WORD(ADDR, addr, HEX),
	WORD(ID, id, UNSIGNED),
	WORD(STREAM_ID, stream_id, UNSIGNED),
	PART(PERF_SAMPLE_CPU, "cpu", CPU, NULL, cpu),
	WORD(PERIOD, period, UNSIGNED),
	PART(PERF_SAMPLE_READ, "read", READ, NULL, read),
	PART(PERF_SAMPLE_CALLCHAIN, "callchain", CALLCHAIN, NULL, callchain),
	PART(PERF_SAMPLE_RAW, "raw", RAW, NULL, raw),
	PART(PERF_SAMPLE_BRANCH_STACK, "branch_stack", BRANCHES, NULL, branches),
	PART(PERF_SAMPLE_REGS_USER, "uregs", REGS, NULL, user_regs),
	PART(PERF_SAMPLE_STACK_USER, "stack", STACK, NULL, stack),
	WORD(WEIGHT_TYPE, weight, UNSIGNED),
	WORD(DATA_SRC, data_src, HEX),
	WORD(TRANSACTION, transaction, HEX),
	PART(PERF_SAMPLE_REGS_INTR, "iregs", REGS, NULL, intr_regs),
	WORD(PHYS_ADDR, phys_addr, HEX),
	WORD(CGROUP, cgroup, UNSIGNED),
	WORD(DATA_PAGE_SIZE, data_page_size, UNSIGNED),
	WORD(CODE_PAGE_SIZE, code_page_size, UNSIGNED),
	PART(PERF_SAMPLE_AUX, "aux", AUX, NULL, aux),
};
/* Those before the branch stack, which are all that most samples have. */
#define EARLY_PARTS ((PERF_SAMPLE_BRANCH_STACK - 1) | PERF_SAMPLE_IDENTIFIER)

_Static_assert(ARRAY_SIZE(sample_parts) <= SAMPLE_PARTS_MAX, "attr.parts is too short");

/* The first id that is met wins: IDENTIFIER, from either end. */
static void note_offset(struct id_offsets *offsets, u64 bit, size_t offset)
{
	if (bit == PERF_SAMPLE_TID)
		offsets->thread = (u8)offset;
	else if (bit == PERF_SAMPLE_TIME)
		offsets->time = (u8)offset;
	else if (bit == PERF_SAMPLE_STREAM_ID)
		offsets->stream_id = (u8)offset;
	else if (bit == PERF_SAMPLE_CPU)
		offsets->cpu = (u8)offset;
	else if (bit & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID) && !offsets->id)
		offsets->id = (u8)offset;
}

void sample_layout_compile(struct event_attr *attr)
{
	static const u64 tail_from_end[] = { PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_CPU,
					     PERF_SAMPLE_STREAM_ID,  PERF_SAMPLE_ID,
					     PERF_SAMPLE_TIME,	     PERF_SAMPLE_TID };

	attr->sample_size_min = RECORD_HEADER_SIZE;
	if (attr->wire.branch_sample_type & BRANCH_SAMPLE_COUNTERS)
		attr->branch_counters = BRANCH_COUNTERS_YES;
	for (size_t i = 0; i < ARRAY_SIZE(sample_parts); i++) {
		const struct sample_part *part = &sample_parts[i];

		if (!attr_samples(attr, part->bits))
			continue;
		attr->parts[attr->part_count++] = (u8)i;
		note_offset(&attr->sample, part->bits, attr->sample_size_min);
		attr->is_intricate |= part->kind == PART_READ || part->kind > PART_RAW ||
				      (part->kind == PART_WORD && attr->variable_parts);
		if (part->kind >= PART_READ)
			attr->variable_parts |= part->bits;
		else
			attr->sample_size_min += sizeof(u64);
	}
	for (size_t i = 0; i < ARRAY_SIZE(tail_from_end); i++) {
		if (!(attr->wire.flags & ATTR_SAMPLE_ID_ALL) ||
		    !attr_samples(attr, tail_from_end[i]))
			continue;
		attr->tail_size += sizeof(u64);
		note_offset(&attr->tail, tail_from_end[i], attr->tail_size);
	}
}

static struct words take_entries(struct cursor *in, u64 count, size_t size)
{
	const u8 *bytes = cursor_take_array(in, count, size);

	return (struct words){ bytes, bytes ? count : 0 };
}

static struct words words_since(const u8 *start, const struct cursor *in)
{
	return (struct words){ start, in->overran ? 0 : (u64)(in->next - start) / sizeof(u64) };
}

static size_t time_words(u64 read_format)
{
	return count_bits(read_format &
			  (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t counter_words(u64 read_format)
{
	return 1 + count_bits(read_format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
}

struct words read_values_take(struct cursor *in, u64 read_format)
{
	const u8 *start = in->next;
	u64 count = read_format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;

	cursor_take_array(in, time_words(read_format), sizeof(u64));
	cursor_take_array(in, count, counter_words(read_format) * sizeof(u64));
	return words_since(start, in);
}

size_t counter_count(struct words read, u64 read_format, bool swap)
{
	if (!read.count)
		return 0;
	return read_format & PERF_FORMAT_GROUP ? word_at(read, 0, swap) : 1;
}

struct counter counter_at(struct words read, u64 read_format, bool swap, size_t index)
{
	struct cursor in = cursor_over(read.bytes, read.count * sizeof(u64), swap);
	struct counter counter = { .value = cursor_u64(&in) }; /* in a group, the count for now */

	if (read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		counter.time_enabled = cursor_u64(&in);
	if (read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		counter.time_running = cursor_u64(&in);
	if (read_format & PERF_FORMAT_GROUP) {
		cursor_take_array(&in, index, counter_words(read_format) * sizeof(u64));
		counter.value = cursor_u64(&in);
	}
	if (read_format & PERF_FORMAT_ID)
		counter.id = cursor_u64(&in);
	if (read_format & READ_FORMAT_LOST)
		counter.lost = cursor_u64(&in);
	return counter;
}

static void take_branches(struct cursor *in, u64 branch_sample_type, bool has_counters,
			  struct sample *sample)
{
	u64 count = cursor_u64(in);

	if (branch_sample_type & BRANCH_SAMPLE_HW_INDEX)
		sample->branch_hw_index = cursor_u64(in);
	sample->branches = take_entries(in, count, BRANCH_ENTRY_SIZE);
	if (has_counters)
		sample->branch_counters = take_entries(in, count, sizeof(u64));
}

static void take_regs(struct cursor *in, u64 mask, struct sample_regs *regs)
{
	regs->abi = cursor_u64(in);
	if (!regs->abi)
		return;
	regs->mask = mask;
	regs->values = take_entries(in, count_bits(mask), sizeof(u64));
	if (!(regs->abi & REGS_ABI_SIMD))
		return;

	const u8 *start = in->next;
	u64 vectors = cursor_u64(in), vector_words = cursor_u64(in);
	u64 predicates = cursor_u64(in), predicate_words = cursor_u64(in);

	/* Clamping cannot make a record fit that did not, and rules out overflow. */
	cursor_take_array(in, vectors, MIN(vector_words, RECORD_SIZE_MAX) * sizeof(u64));
	cursor_take_array(in, predicates, MIN(predicate_words, RECORD_SIZE_MAX) * sizeof(u64));
	regs->simd = words_since(start, in);
}

static struct span take_stack(struct cursor *in)
{
	struct span stack = cursor_span(in, cursor_u64(in));

	if (stack.size) {
		u64 valid = cursor_u64(in);

		stack.size = MIN(stack.size, valid);
	}
	return stack;
}

static NOINLINE void take_rare_part(struct cursor *in, const struct sample_part *part,
				    const struct wire_attr *attr, bool has_counters,
				    struct sample *sample)
{
	if (part->kind == PART_READ)
		sample->read = read_values_take(in, attr->read_format);
	else if (part->kind == PART_BRANCHES)
		take_branches(in, attr->branch_sample_type, has_counters, sample);
	else if (part->bits == PERF_SAMPLE_REGS_USER)
		take_regs(in, attr->sample_regs_user, &sample->user_regs);
	else if (part->bits == PERF_SAMPLE_REGS_INTR)
		take_regs(in, attr->sample_regs_intr, &sample->intr_regs);
	else if (part->kind == PART_STACK)
		sample->stack = take_stack(in);
	else
		sample->aux = cursor_span(in, cursor_u64(in));
}

/* Returns the cursor at the end of the last part. */
static ALWAYS_INLINE struct cursor take_parts(const struct ptd_record *record, bool has_counters,
					      struct sample *sample)
{
	const struct event_attr *attr = record->attr;
	const u64 sample_type = attr->wire.sample_type;
	struct cursor in = record_after(record, 0);

	clear_bytes(sample, sizeof(*sample));
	sample->pid = sample->tid = sample->cpu = -1;
	sample->swap = record->swap;
	sample->period = attr->wire.sample_period;
	/* Unrolled, the table turns into straight code with a branch for each bit. */
#pragma GCC unroll 32
	for (size_t i = 0; i < ARRAY_SIZE(sample_parts); i++) {
		const struct sample_part *part = &sample_parts[i];

		if (part->kind == PART_BRANCHES && likely(!(sample_type & ~EARLY_PARTS)))
			break;
		if (!(sample_type & part->bits))
			continue;
		if (part->kind == PART_WORD) {
			store_u64((u8 *)sample + part->member, cursor_u64(&in), false);
		} else if (part->kind == PART_THREAD) {
			sample->pid = (s32)cursor_u32(&in);
			sample->tid = (s32)cursor_u32(&in);
		} else if (part->kind == PART_CPU) {
			sample->cpu = (s32)cursor_u32(&in);
			cursor_u32(&in);
		} else if (part->kind == PART_CALLCHAIN) {
			sample->callchain = take_entries(&in, cursor_u64(&in), sizeof(u64));
		} else if (part->kind == PART_RAW) {
			sample->raw = cursor_span(&in, cursor_u32(&in));
		} else {
			/* Through a copy, so that `in` can stay in registers. */
			struct cursor rest = in;

			take_rare_part(&rest, part, &attr->wire, has_counters, sample);
			in = rest;
		}
	}
	return in;
}

/* The kernel pads no sample, so counters show as bytes that are left over without them. */
static NOINLINE bool size_shows_counters(const struct ptd_record *record, struct sample *scratch)
{
	for (int has_counters = 0; has_counters < 2; has_counters++) {
		struct cursor end = take_parts(record, has_counters, scratch);

		if (!end.overran && !cursor_left(&end))
			return has_counters;
	}
	return false;
}

bool sample_parse(const struct ptd_record *record, struct sample *sample)
{
	bool has_counters = unlikely(record->attr->branch_counters == BRANCH_COUNTERS_BY_SIZE)
				    ? size_shows_counters(record, sample)
				    : record->attr->branch_counters;

	return !take_parts(record, has_counters, sample).overran;
}

bool sample_parses(const struct ptd_record *record)
{
	struct sample sample;

	return sample_parse(record, &sample);
}

/* The flags of a branch are bit fields: a big-endian writer allocates them from the top. */
#define EACH_BRANCH_FLAG(F)           \
	F(bool, mispredicted, 0, 1)   \
	F(bool, predicted, 1, 1)      \
	F(bool, in_transaction, 2, 1) \
	F(bool, aborted, 3, 1)        \
	F(u16, cycles, 4, 16)         \
	F(u8, type, 20, 4)            \
	F(u8, speculation, 24, 2)     \
	F(u8, new_type, 26, 4)        \
	F(u8, privilege, 30, 3)       \
	F(u32, reserved, 33, 31)

static unsigned int flag_shift(unsigned int position, unsigned int width, bool swap)
{
	return swap != HOST_IS_BIG_ENDIAN ? 64 - position - width : position;
}

struct branch sample_branch(const struct sample *sample, size_t index)
{
	bool swap = sample->swap;
	u64 flags = word_at(sample->branches, 3 * index + 2, swap);
	struct branch branch = {
		.from = word_at(sample->branches, 3 * index, swap),
		.to = word_at(sample->branches, 3 * index + 1, swap),
	};

#define DECODE(type, name, position, width) \
	branch.name = (type)zero_extend(flags >> flag_shift(position, width, swap), width);
	EACH_BRANCH_FLAG(DECODE)
	return branch;
}

void branch_encode(u8 *out, const struct branch *branch, bool swap)
{
	u64 flags = 0;

#define ENCODE(type, name, position, width) \
	flags |= (u64)branch->name << flag_shift(position, width, swap);
	EACH_BRANCH_FLAG(ENCODE)
	store_u64(out, branch->from, swap);
	store_u64(out + 8, branch->to, swap);
	store_u64(out + 16, flags, swap);
}

const char *branch_type_name(const struct branch *branch)
{
	static const char *const types[] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const new_types[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5",
	};

	if (branch->type < ARRAY_SIZE(types))
		return types[branch->type];
	return branch->new_type < ARRAY_SIZE(new_types) ? new_types[branch->new_type] : "";
}

const char *branch_speculation_name(const struct branch *branch)
{
	static const char *const names[] = { "", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
					     "SPEC_CORRECT_PATH" };

	return names[branch->speculation];
}
