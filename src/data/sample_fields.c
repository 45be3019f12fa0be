// SPDX-License-Identifier: GPL-2.0-only
#include "data/sample_fields.h"

static void add_unsigned(struct field_list *fields, const char *name, u64 value)
{
	field_list_add(fields, field_number(name, PTD_FIELD_UNSIGNED, value));
}

static void add_signed(struct field_list *fields, const char *name, s64 value)
{
	field_list_add(fields, field_number(name, PTD_FIELD_SIGNED, (u64)value));
}

static void add_hex(struct field_list *fields, const char *name, u64 value)
{
	field_list_add(fields, field_number(name, PTD_FIELD_HEX, value));
}

static void add_words(struct field_list *fields, const char *name, struct words words, bool swap)
{
	size_t array = fields->fields.count;

	for (size_t i = 0; i < words.count; i++)
		add_hex(fields, NULL, word_at(words, i, swap));
	field_list_group(fields, array, name, PTD_FIELD_ARRAY);
}

static void add_word_if_named(struct field_list *fields, const char *name, const char *text)
{
	if (*text)
		field_list_add(fields, field_bytes(name, PTD_FIELD_STRING, text, strlen(text)));
}

static void counter_fields(struct words read, u64 read_format, bool swap, struct field_list *fields)
{
	size_t array = fields->fields.count;

	for (size_t i = 0; i < counter_count(read, read_format, swap); i++) {
		struct counter counter = counter_at(read, read_format, swap, i);
		size_t members = fields->fields.count;

		add_unsigned(fields, "value", counter.value);
		if (read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
			add_unsigned(fields, "time_enabled", counter.time_enabled);
		if (read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
			add_unsigned(fields, "time_running", counter.time_running);
		if (read_format & PERF_FORMAT_ID)
			add_unsigned(fields, "id", counter.id);
		if (read_format & READ_FORMAT_LOST)
			add_unsigned(fields, "lost", counter.lost);
		field_list_group(fields, members, NULL, PTD_FIELD_STRUCT);
	}
	field_list_group(fields, array, "read", PTD_FIELD_ARRAY);
}

void branch_stack_field(const struct sample *sample, struct field_list *fields)
{
	size_t array = fields->fields.count;

	for (size_t i = 0; i < sample->branches.count; i++) {
		struct branch branch = sample_branch(sample, i);
		size_t members = fields->fields.count;

		add_hex(fields, "from", branch.from);
		add_hex(fields, "to", branch.to);
		field_list_add(fields, field_flag("mispred", branch.mispredicted));
		field_list_add(fields, field_flag("predicted", branch.predicted));
		field_list_add(fields, field_flag("in_tx", branch.in_transaction));
		field_list_add(fields, field_flag("abort", branch.aborted));
		add_unsigned(fields, "cycles", branch.cycles);
		add_word_if_named(fields, "type", branch_type_name(&branch));
		add_word_if_named(fields, "spec", branch_speculation_name(&branch));
		if (sample->branch_counters.count)
			add_hex(fields, "counters",
				word_at(sample->branch_counters, i, sample->swap));
		field_list_group(fields, members, NULL, PTD_FIELD_STRUCT);
	}
	field_list_group(fields, array, "branch_stack", PTD_FIELD_ARRAY);
}

static void add_regs(struct field_list *fields, const char *name, const struct sample_regs *regs,
		     bool swap)
{
	size_t members = fields->fields.count;

	add_unsigned(fields, "abi", regs->abi);
	add_hex(fields, "mask", regs->mask);
	add_words(fields, "regs", regs->values, swap);
	if (regs->simd.count)
		add_words(fields, "simd", regs->simd, swap);
	field_list_group(fields, members, name, PTD_FIELD_STRUCT);
}

static void add_word(struct field_list *fields, const struct sample_part *part,
		     const struct sample *sample, const struct event_attr *attr)
{
	u64 value = load_u64((const u8 *)sample + part->member, false);

	if (part->bits == PERF_SAMPLE_ID && attr_samples(attr, PERF_SAMPLE_IDENTIFIER))
		return;
	if (!(part->bits & attr->wire.sample_type & PERF_SAMPLE_WEIGHT_STRUCT)) {
		field_list_add(fields, field_number(part->name, part->shown, value));
		return;
	}
	add_unsigned(fields, part->name, (u32)value);
	add_unsigned(fields, "ins_lat", (u16)(value >> 32));
	add_unsigned(fields, "p_stage_cyc", value >> 48);
}

void sample_part_fields(const struct sample *sample, const struct event_attr *attr,
			const struct sample_part *part, struct field_list *fields)
{
	switch (part->kind) {
	case PART_WORD:
		add_word(fields, part, sample, attr);
		break;
	case PART_THREAD:
		add_signed(fields, "pid", sample->pid);
		add_signed(fields, "tid", sample->tid);
		break;
	case PART_CPU:
		add_signed(fields, part->name, sample->cpu);
		break;
	case PART_READ:
		counter_fields(sample->read, attr->wire.read_format, sample->swap, fields);
		break;
	case PART_CALLCHAIN:
		add_words(fields, part->name, sample->callchain, sample->swap);
		break;
	case PART_RAW:
		field_list_add(fields, field_bytes(part->name, PTD_FIELD_BYTES, sample->raw.data,
						   sample->raw.size));
		break;
	case PART_BRANCHES:
		if (attr->wire.branch_sample_type & BRANCH_SAMPLE_HW_INDEX)
			add_signed(fields, "hw_idx", (s64)sample->branch_hw_index);
		branch_stack_field(sample, fields);
		break;
	case PART_REGS:
		add_regs(fields, part->name, (const void *)((const u8 *)sample + part->member),
			 sample->swap);
		break;
	case PART_STACK:
		add_unsigned(fields, "stack_size", sample->stack.size);
		break;
	default:
		add_unsigned(fields, "aux_size", sample->aux.size);
	}
}

void sample_fields(const struct sample *sample, const struct event_attr *attr,
		   struct field_list *fields)
{
	for (size_t i = 0; i < attr->part_count; i++)
		sample_part_fields(sample, attr, &sample_parts[attr->parts[i]], fields);
}
