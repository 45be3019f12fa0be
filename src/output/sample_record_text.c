// SPDX-License-Identifier: GPL-2.0-only
/* A sample as `perf report -D` shows it. */
#include "output/sample_record.h"
#include "probe/registers.h"

#define SAMPLE_LINE_MAX 256

static char *put_word(char *p, u64 value)
{
	return put_hex_digits(p, value, 16);
}

static void line_with(struct buf *out, const char *label, char *(*put)(char *, u64), u64 value)
{
	buf_puts(out, label);
	buf_commit(out, put_literal(put(buf_reserve(out, SAMPLE_LINE_MAX), value), "\n"));
}

/* As "..... %2zu: %016lx". */
static ALWAYS_INLINE char *start_entry(struct buf *out, size_t index, u64 value)
{
	char *p = put_literal(buf_reserve(out, SAMPLE_LINE_MAX), "..... ");

	if (likely(index < 100)) {
		*p++ = (char)(index < 10 ? ' ' : '0' + (u8)index / 10);
		*p++ = (char)('0' + (u8)index % 10);
	} else {
		p = put_unsigned(p, index);
	}
	return put_word(put_literal(p, ": "), value);
}

static ALWAYS_INLINE void list_entry(struct buf *out, size_t index, u64 value)
{
	buf_commit(out, put_literal(start_entry(out, index, value), "\n"));
}

static void list_entries(struct buf *out, struct words words, size_t count, bool swap)
{
	for (size_t i = 0; i < count; i++)
		list_entry(out, i, word_at(words, i, swap));
}

/* The branches of an LBR call stack are calls: the newest target, then each caller. */
static void list_calls(struct buf *out, const struct sample *sample, size_t first_index)
{
	for (size_t i = 0; i < sample->branches.count; i++) {
		struct branch call = sample_branch(sample, i);

		if (!i)
			list_entry(out, first_index, call.to);
		list_entry(out, first_index + i + 1, call.from);
	}
}

static void list_callchain(struct buf *out, const struct sample *sample, bool has_lbr_calls)
{
	struct words chain = sample->callchain;

	for (size_t i = 0; has_lbr_calls && sample->branches.count && i < chain.count; i++) {
		if (word_at(chain, i, sample->swap) != (u64)PERF_CONTEXT_USER)
			continue;
		line_with(out, "... LBR call chain: nr:", put_unsigned,
			  i + sample->branches.count + 2);
		list_entries(out, chain, i + 1, sample->swap);
		list_calls(out, sample, i + 1);
		break;
	}
	line_with(out, "... FP chain: nr:", put_unsigned, chain.count);
	list_entries(out, chain, chain.count, sample->swap);
}

static void list_branch(struct buf *out, size_t index, const struct branch *branch)
{
	char *p = put_word(put_literal(start_entry(out, index, branch->from), " -> "), branch->to);

	p = put_literal(put_short_decimal(put_literal(p, " "), branch->cycles), " cycles ");
	*p++ = branch->mispredicted ? 'M' : ' ';
	*p++ = branch->predicted ? 'P' : ' ';
	*p++ = branch->aborted ? 'A' : ' ';
	*p++ = branch->in_transaction ? 'T' : ' ';
	p = put_literal(put_hex(put_literal(p, " "), branch->reserved), " ");
	p = put_literal(stpcpy(p, branch_type_name(branch)), " ");
	buf_commit(out, put_literal(stpcpy(p, branch_speculation_name(branch)), "\n"));
}

static void list_branches(struct buf *out, const struct sampled_cpu *cpu,
			  const struct sample *sample, bool are_calls)
{
	struct words counters = sample->branch_counters;

	if (are_calls) {
		line_with(out, "... branch callstack: nr:", put_unsigned,
			  sample->branches.count + 1);
		list_calls(out, sample, 0);
	} else {
		line_with(out, "... branch stack: nr:", put_unsigned, sample->branches.count);
		for (size_t i = 0; i < sample->branches.count; i++) {
			struct branch branch = sample_branch(sample, i);

			list_branch(out, i, &branch);
		}
	}
	if (!counters.bytes)
		return;
	buf_puts(out, "... branch stack counters: nr:");
	buf_unsigned(out, counters.count);
	buf_puts(out, " (counter width: ");
	buf_unsigned(out, cpu->branch_counter_width);
	buf_puts(out, " max counter nr:");
	buf_unsigned(out, cpu->branch_counters);
	buf_puts(out, ")\n");
	list_entries(out, counters, counters.count, sample->swap);
}

static void list_registers(struct buf *out, const struct sampled_cpu *cpu, const char *label,
			   const struct sample_regs *regs, bool swap)
{
	static const char *const abis[] = { " ABI none\n", " ABI 32-bit\n", " ABI 64-bit\n" };
	const size_t name_width = 5;
	u64 abi = regs->abi & ~(u64)REGS_ABI_SIMD, mask = regs->mask;

	buf_puts(out, label);
	buf_0x(out, mask);
	buf_puts(out, abi < ARRAY_SIZE(abis) ? abis[abi] : " ABI unknown\n");
	for (size_t i = 0; mask; i++, mask &= mask - 1) {
		char *name = put_literal(buf_reserve(out, SAMPLE_LINE_MAX), ".... ");
		char *p = stpcpy(
			name,
			register_in_sample(cpu->arch, regs->abi, lowest_bit(mask))->perf_name);

		memset(p, ' ', name_width);
		p = put_literal(MAX(p, name + name_width), " 0x");
		buf_commit(out, put_literal(put_word(p, word_at(regs->values, i, swap)), "\n"));
	}
	if (!regs->simd.count)
		return;
	line_with(out, "... SIMD words: nr:", put_unsigned, regs->simd.count);
	list_entries(out, regs->simd, regs->simd.count, swap);
}

static void list_stack(struct buf *out, const struct ptd_record *record, struct span stack)
{
	buf_puts(out, "... ustack: size ");
	buf_unsigned(out, stack.size);
	line_with(out, ", offset ", put_0x, (u64)(stack.data - record->bytes) - sizeof(u64));
}

static char *put_weights(char *p, u64 weight)
{
	p = put_0x(put_literal(put_unsigned(p, (u32)weight), ","), (u16)(weight >> 32));
	return put_0x(put_literal(p, ","), weight >> 48);
}

static char *put_page_size(char *p, u64 size)
{
	const char *unit = "BKMG";

	if (!size)
		return put_literal(p, "N/A");
	for (; size >= 2 * KIB && unit[1]; unit++)
		size /= KIB;
	return put_bytes(put_unsigned(p, size), unit, 1);
}

static void list_counters(struct buf *out, const struct sample *sample, u64 format)
{
	size_t count = counter_count(sample->read, format, sample->swap);
	struct counter counter = counter_at(sample->read, format, sample->swap, 0);

	buf_puts(out, "... sample_read:\n");
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		line_with(out, "...... time enabled ", put_word, counter.time_enabled);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		line_with(out, "...... time running ", put_word, counter.time_running);
	if (format & PERF_FORMAT_GROUP)
		line_with(out, ".... group nr ", put_unsigned, count);
	for (size_t i = 0; i < count; i++) {
		char *p = put_literal(buf_reserve(out, SAMPLE_LINE_MAX), "..... id ");

		counter = counter_at(sample->read, format, sample->swap, i);
		p = put_word(put_literal(put_word(p, counter.id), ", value "), counter.value);
		if (format & READ_FORMAT_LOST)
			p = put_unsigned(put_literal(p, ", lost "), counter.lost);
		buf_commit(out, put_literal(p, "\n"));
	}
}

static void list_scalars(struct buf *out, const struct sample *sample, u64 type)
{
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		line_with(out, "... weight: ",
			  type & PERF_SAMPLE_WEIGHT_STRUCT ? put_weights : put_unsigned,
			  sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		line_with(out, " . data_src: ", put_0x, sample->data_src);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		line_with(out, " .. phys_addr: ", put_0x, sample->phys_addr);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		line_with(out, " .. data page size: ", put_page_size, sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		line_with(out, " .. code page size: ", put_page_size, sample->code_page_size);
	if (type & PERF_SAMPLE_TRANSACTION)
		line_with(out, "... transaction: ", put_hex, sample->transaction);
}

void sample_record_text(struct buf *out, const struct ptd_record *record,
			const struct sample *sample, const struct sampled_cpu *cpu)
{
	const struct wire_attr *attr = &record->attr->wire;
	bool has_lbr_calls = attr->branch_sample_type & BRANCH_SAMPLE_CALL_STACK;
	char *p = buf_reserve(out, SAMPLE_LINE_MAX);

	p = put_hex(put_literal(p, "PERF_RECORD_SAMPLE(IP, 0x"), record->misc);
	p = put_signed(put_literal(p, "): "), sample->pid);
	p = put_signed(put_literal(p, "/"), sample->tid);
	p = put_alt_hex(put_literal(p, ": "), sample->ip);
	p = put_unsigned(put_literal(p, " period: "), sample->period);
	p = put_alt_hex(put_literal(p, " addr: "), sample->addr);
	buf_commit(out, put_literal(p, "\n"));

	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		list_callchain(out, sample, has_lbr_calls);
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		list_branches(out, cpu, sample, has_lbr_calls);
	if (sample->user_regs.abi)
		list_registers(out, cpu, "... user regs: mask ", &sample->user_regs, sample->swap);
	if (sample->intr_regs.abi)
		list_registers(out, cpu, "... intr regs: mask ", &sample->intr_regs, sample->swap);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		list_stack(out, record, sample->stack);
	list_scalars(out, sample, attr->sample_type);
	if (attr->sample_type & PERF_SAMPLE_READ)
		list_counters(out, sample, attr->read_format);
}
