// SPDX-License-Identifier: GPL-2.0-only
#include "inject/convert_callchain.h"

#define DUMP_PARTS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define LEADING_WORDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |  \
	 PERF_SAMPLE_PERIOD)
#define ATTR_EXCLUDE_CALLCHAIN_USER BIT(22)

static bool has_dumps(const struct wire_attr *attr)
{
	return (attr->sample_type & DUMP_PARTS) == DUMP_PARTS;
}

void convert_callchain_attr(struct wire_attr *attr)
{
	if (!has_dumps(attr))
		return;
	attr->sample_type = (attr->sample_type & ~(u64)DUMP_PARTS) | PERF_SAMPLE_CALLCHAIN;
	attr->flags &= ~ATTR_EXCLUDE_CALLCHAIN_USER;
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
}

/* Later tools find a record's layout in its attr. NULL if memory ran out. */
static const struct event_attr *converted_attr(struct callchain_converter *converter,
					       const struct event_attr *attr)
{
	struct event_attr *converted = idmap_get(&converter->attrs, attr->index);

	if (converted)
		return converted;
	converted = arena_alloc(&converter->arena, sizeof(*converted));
	if (!converted || !idmap_put(&converter->attrs, attr->index, converted))
		return NULL;
	*converted =
		(struct event_attr){ .wire = attr->wire, .index = attr->index, .name = attr->name };
	convert_callchain_attr(&converted->wire);
	sample_layout_compile(converted);
	converted->branch_counters = attr->branch_counters;
	return converted;
}

static void append_word(struct buf *out, u64 value, bool swap)
{
	char *at = buf_reserve(out, sizeof(value));

	store_u64(at, value, swap);
	buf_commit(out, at + sizeof(value));
}

/* Appends the frames that the dump adds to the chain, in at most `room` bytes. */
static void append_unwound_frames(const struct ptd_event *event, size_t room, struct buf *out)
{
	struct stack_walk walk = stack_walk_start(event);
	const bool swap = event->sample.values->swap;
	const size_t start = out->size;
	struct stack_frame frame;

	while (stack_walk_next(&walk, &frame)) {
		if (!stack_walk_is_in_dump(&walk) || out->size - start + 2 * sizeof(u64) > room)
			continue;
		if (frame.role == FRAME_EXACT)
			append_word(out, PERF_CONTEXT_USER, swap);
		append_word(out, frame.address, swap);
	}
}

/* Where the parts that change lie in a sample's record. */
struct sample_seams {
	const u8 *chain, *chain_end; /* equal if it has none */
	const u8 *registers, *dump_end;
};

static struct sample_seams find_seams(const struct ptd_record *record, const struct sample *sample)
{
	const struct sample_regs *regs = &sample->user_regs;
	const u8 *chain =
		record_body(record) +
		(count_bits(record->attr->wire.sample_type & LEADING_WORDS) + sample->read.count) *
			sizeof(u64);
	const u8 *dump = sample->stack.data - sizeof(u64);
	u64 dump_size = load_u64(dump, record->swap);

	/* Registers start with their ABI; a dump, unless empty, ends with its valid size. */
	return (struct sample_seams){
		chain,
		attr_samples(record->attr, PERF_SAMPLE_CALLCHAIN)
			? chain + (1 + sample->callchain.count) * sizeof(u64)
			: chain,
		dump - (1 + regs->values.count + regs->simd.count) * sizeof(u64),
		sample->stack.data + dump_size + (dump_size ? sizeof(u64) : 0),
	};
}

static void encode_sample(const struct ptd_event *event, struct buf *out)
{
	const struct ptd_record *record = event->sample.record;
	const struct sample *sample = event->sample.values;
	const struct sample_seams at = find_seams(record, sample);
	const size_t count_at = (size_t)(at.chain - record->bytes);
	const size_t middle = (size_t)(at.registers - at.chain_end);
	const size_t rest = (size_t)(record->bytes + record->size - at.dump_end);

	out->size = 0;
	buf_append(out, record->bytes, count_at);
	append_word(out, 0, record->swap);
	buf_append(out, sample->callchain.bytes, sample->callchain.count * sizeof(u64));
	append_unwound_frames(event, UINT16_MAX - out->size - middle - rest, out);
	if (out->failed)
		return;
	store_u64(out->data + count_at, (out->size - count_at) / sizeof(u64) - 1, record->swap);
	wire_store(out->data, record->swap, header, size, out->size + middle + rest);
	buf_append(out, at.chain_end, middle);
	buf_append(out, at.dump_end, rest);
}

static int pass_on(void *ctx, const struct ptd_record *record)
{
	return tool_pass(((struct callchain_converter *)ctx)->next, record);
}

static int convert_sample(void *ctx, const struct ptd_record *record)
{
	struct callchain_converter *converter = ctx;
	struct event_scratch *scratch = converter->scratch;

	if (!record->attr || !has_dumps(&record->attr->wire))
		return pass_on(converter, record);

	const struct sample_id id = record_sample_id(record);
	const struct event_type type = { .attr = record->attr };
	struct context context;
	const struct ptd_event event = {
		.kind = PTD_EVENT_SAMPLE,
		.time = id.time,
		.context = &context,
		.scratch = scratch,
		.sample = { .type = &type,
			    .values = &scratch->sample,
			    .parts = record->attr->wire.sample_type,
			    .misc = record->misc,
			    .record = record },
	};
	struct ptd_record converted = *record;

	converted.attr = converted_attr(converter, record->attr);
	if (!converted.attr || !cut_context(converter->setup, &id, &context))
		return error_nomem(converter->setup->err);
	sample_parse(record, &scratch->sample);
	scratch->order++;
	encode_sample(&event, &converter->record);
	if (converter->record.failed || event_scratch_failed(scratch))
		return error_nomem(converter->setup->err);
	converted.bytes = (const u8 *)converter->record.data;
	converted.size = converted.body_end = (u16)converter->record.size;
	converted.block = NULL;
	return pass_on(converter, &converted);
}

static const struct ptd_tool convert_tool = {
	.sample = convert_sample,
	.unknown = pass_on,
	.other = pass_on,
};

int callchain_converter_open(struct callchain_converter *converter, struct event_setup *setup,
			     const struct bound_tool *next)
{
	struct recording *recording = setup->recording;
	bool any_dumps = false;

	vec_for_each(attr, &recording->attrs)
		any_dumps |= has_dumps(&(*attr)->wire);
	if (!any_dumps)
		notify(&recording->damage.notifier, PTD_NOTICE_INFO,
		       "%s has no stack dumps, so there are none to convert", recording->name);
	else if (setup->arch != ARCH_X86 && setup->arch != ARCH_ARM64)
		return error_fail(
			setup->err, PTD_E_FORMAT,
			"%s is not from x86 or arm64, so its stack dumps cannot be unwound",
			recording->name);
	converter->next = next;
	converter->setup = setup;
	converter->scratch = calloc(1, sizeof(*converter->scratch));
	if (!converter->scratch)
		return error_nomem(setup->err);
	converter->scratch->binaries = setup->machine.binaries;
	converter->scratch->arch = setup->arch;
	converter->scratch->stack_walker = &converter->walker;
	mapped_ranges_init(&converter->scratch->ranges);
	tool_bind(&converter->tool, &convert_tool, converter);
	return 0;
}

int callchain_converter_finish(struct callchain_converter *converter)
{
	return stack_walker_close(&converter->walker, &converter->setup->stack_ends)
		       ? 0
		       : error_nomem(converter->setup->err);
}

void callchain_converter_close(struct callchain_converter *converter)
{
	if (!converter->scratch)
		return;
	stack_walker_close(&converter->walker, &converter->setup->stack_ends);
	event_scratch_free(converter->scratch);
	free(converter->scratch);
	idmap_free(&converter->attrs);
	arena_free(&converter->arena);
	buf_free(&converter->record);
}
