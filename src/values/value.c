// SPDX-License-Identifier: GPL-2.0-only
#include "values/value.h"

#include "stacks/walk.h"
#include "values/data_source.h"
#include "values/field_value.h"

#define CACHE_LINE_SIZE 64

#define KIND(name) ((u32)BIT(PTD_EVENT_##name))
#define BRANCH_KINDS (SAMPLE_KINDS | KIND(BRANCH))
#define ALL_KINDS UINT32_MAX
#define WITH_IP (ALL_KINDS & ~KIND(RECORD))

const char *event_kind_name(enum ptd_event_kind kind)
{
	static const char *const names[] = {
		[PTD_EVENT_SAMPLE] = "sample", [PTD_EVENT_PEBS] = "pebs",
		[PTD_EVENT_PROBE] = "probe",   [PTD_EVENT_PTWRITE] = "ptwrite",
		[PTD_EVENT_LOST] = "lost",     [PTD_EVENT_ERROR] = "error",
		[PTD_EVENT_RECORD] = "record", [PTD_EVENT_POWER] = "power",
		[PTD_EVENT_BRANCH] = "branch", [PTD_EVENT_INSTRUCTION] = "sample",
	};

	return names[kind];
}

static enum value_id id_of(const struct value_def *def)
{
	return (enum value_id)(def - builtin_values);
}

static bool number_if(bool is_known, u64 number, struct ptd_field *value)
{
	value->value = number;
	return is_known;
}

static bool text_if(const char *text, struct ptd_field *value)
{
	value->bytes = text;
	value->count = text ? (u32)strlen(text) : 0;
	return text;
}

static struct buf *start_text(const struct ptd_event *event)
{
	event->scratch->text.size = 0;
	return &event->scratch->text;
}

/* Moves the text to the storage of the event's fields, so that the next event frees it. */
static bool finish_text(const struct ptd_event *event, struct ptd_field *value)
{
	struct event_scratch *scratch = event->scratch;

	event_fields(event);
	value->bytes = arena_copy(&scratch->fields.storage, buf_string(&scratch->text),
				  scratch->text.size);
	value->count = (u32)scratch->text.size;
	scratch->fields.failed |= !value->bytes;
	return value->bytes;
}

static bool read_common(const struct value_def *def, const struct value_subject *subject,
			struct ptd_field *value)
{
	const struct ptd_event *event = subject->event;

	switch (id_of(def)) {
	case VALUE_KIND:
		return text_if(event_kind_name(event->kind), value);
	case VALUE_TIME:
		return number_if(event->timed, event->time, value);
	case VALUE_CPU:
		return number_if(event->cpu >= 0, (u64)event->cpu, value);
	case VALUE_PID:
		return number_if(event->pid >= 0, (u64)event->pid, value);
	case VALUE_TID:
		return number_if(event->tid >= 0, (u64)event->tid, value);
	case VALUE_COMM:
		return text_if(event->context->task->comm, value);
	default:
		return text_if(event_or_record_name(event), value);
	}
}

static bool read_member(const struct value_def *def, const struct value_subject *subject,
			struct ptd_field *value)
{
	const struct sample_event *sample = &subject->event->sample;
	const struct sample *values = sample->values;

	switch (id_of(def)) {
	case VALUE_ID:
		return number_if(values->id, values->id, value);
	case VALUE_HW_ID:
		return number_if(sample->hw_id >= 0, (u64)sample->hw_id, value);
	case VALUE_PERIOD:
		return number_if(sample_has_period(subject->event), values->period, value);
	case VALUE_ADDR:
		return number_if(true, values->addr, value);
	case VALUE_WEIGHT:
		return number_if(true, event_weight(subject->event), value);
	case VALUE_INS_LAT:
		return number_if(true, (u16)(values->weight >> 32), value);
	case VALUE_RETIRE_LAT:
		return number_if(true, values->weight >> 48, value);
	case VALUE_DATA_SRC:
		return number_if(true, values->data_src, value);
	case VALUE_TRANSACTION:
		return number_if(true, values->transaction, value);
	case VALUE_PHYS_ADDR:
		return number_if(true, values->phys_addr, value);
	case VALUE_DATA_PAGE_SIZE:
		return number_if(true, values->data_page_size, value);
	case VALUE_CODE_PAGE_SIZE:
		return number_if(true, values->code_page_size, value);
	case VALUE_CGROUP:
		return text_if(sample->cgroup, value);
	case VALUE_CACHELINE:
		return number_if(true, values->addr & ~(u64)(CACHE_LINE_SIZE - 1), value);
	default:
		*value =
			field_bytes(def->name, PTD_FIELD_BYTES, values->raw.data, values->raw.size);
		return !event_tracepoint(subject->event);
	}
}

/* `srcline` or `srcfile`. As in perf, the file is named without its directory. */
static bool read_line(enum value_id id, const struct ptd_event *event, struct frame frame,
		      struct ptd_field *value)
{
	const struct source_line line = stack_frame_line(
		event, (struct stack_frame){ frame.address, frame.space, FRAME_EXACT });

	if (!line.file || id == VALUE_SRCFILE)
		return line.file && text_if(basename(line.file), value);

	struct buf *text = start_text(event);

	buf_puts(text, basename(line.file));
	buf_putc(text, ':');
	buf_unsigned(text, line.line);
	return finish_text(event, value);
}

/* `id` is one of the group of VALUE_IP. */
static bool read_at(enum value_id id, const struct ptd_event *event, struct frame frame,
		    struct ptd_field *value)
{
	if (id == VALUE_IP)
		return number_if(true, frame.address, value);
	if (id == VALUE_DSO) {
		const struct mapping *mapping = event_mapping(event, frame.address, frame.space);

		return mapping && text_if(binary_name(mapping->binary), value);
	}
	if (id == VALUE_SRCLINE || id == VALUE_SRCFILE)
		return read_line(id, event, frame, value);

	const struct location location = event_locate(event, frame.address, frame.space);

	if (id == VALUE_SYMOFF || !location.symbol)
		return number_if(location.symbol, location.offset, value);
	value->bytes = location.symbol->name;
	value->count = (u32)location.symbol->length;
	return true;
}

static bool read_place(const struct value_def *def, const struct value_subject *subject,
		       struct ptd_field *value)
{
	const struct ptd_event *event = subject->event;
	const struct frame frame = { ptd_event_ip(event), event_space(event) };

	return event_has_ip(event) && read_at(id_of(def), event, frame, value);
}

static bool read_data_place(const struct value_def *def, const struct value_subject *subject,
			    struct ptd_field *value)
{
	const struct frame frame = { subject->event->sample.values->addr, SPACE_EITHER };

	return read_at(id_of(def) == VALUE_ADDR_SYM ? VALUE_SYM : VALUE_DSO, subject->event, frame,
		       value);
}

static bool read_data_source(const struct value_def *def, const struct value_subject *subject,
			     struct ptd_field *value)
{
	struct buf *text = start_text(subject->event);

	data_source_text(text, subject->event->sample.values->data_src,
			 (enum data_source_part)(id_of(def) - VALUE_MEM_OP));
	text->size -= text->size && text->data[text->size - 1] == ' ';
	return finish_text(subject->event, value);
}

static bool read_branch(const struct value_def *def, const struct value_subject *subject,
			struct ptd_field *value)
{
	const struct ptd_event *event = subject->event;
	const enum value_id id = id_of(def);

	if (subject->branch >= event_branch_count(event))
		return false;

	const struct branch branch =
		event->kind == PTD_EVENT_BRANCH
			? (struct branch){ event->branch.from, event->branch.to,
					   .in_transaction = event->branch.flags & BRANCH_IN_TX,
					   .aborted = event->branch.flags & BRANCH_TX_ABORT }
			: sample_branch(event->sample.values, subject->branch);

	switch (id) {
	case VALUE_MISPRED:
		return number_if(branch.mispredicted || branch.predicted, branch.mispredicted,
				 value);
	case VALUE_IN_TX:
		return number_if(true, branch.in_transaction, value);
	case VALUE_ABORT:
		return number_if(true, branch.aborted, value);
	case VALUE_CYCLES:
		return number_if(branch.cycles, branch.cycles, value);
	default:
		break;
	}

	const bool is_target = id >= VALUE_TO;
	struct frame frame = { is_target ? branch.to : branch.from, SPACE_EITHER };

	if (event->kind == PTD_EVENT_BRANCH)
		frame = is_target ? branch_target(&event->branch) : branch_source(&event->branch);
	return read_at(VALUE_IP + id - (is_target ? VALUE_TO : VALUE_FROM), event, frame, value);
}

static bool read_flags(const struct ptd_event *event, struct ptd_field *value)
{
	const char *words[BRANCH_WORDS_MAX];
	size_t count = branch_flag_words(event->branch.flags, words);

	if (count == 1)
		return text_if(words[0], value);

	struct buf *text = start_text(event);

	for (size_t i = 0; i < count; i++) {
		buf_puts(text, i ? "," : "");
		buf_puts(text, words[i]);
	}
	return finish_text(event, value);
}

static bool read_misc(const struct value_def *def, const struct value_subject *subject,
		      struct ptd_field *value)
{
	const struct ptd_record *record = subject->event->record;
	bool is_switch =
		record->type == PTD_RECORD_SWITCH || record->type == PTD_RECORD_SWITCH_CPU_WIDE;
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	switch (id_of(def)) {
	case VALUE_DIRECTION:
		return is_switch && text_if(is_out ? "out" : "in", value);
	case VALUE_PREEMPT:
		return number_if(is_switch && is_out,
				 !!(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT), value);
	default:
		return number_if(record->type == PTD_RECORD_COMM,
				 !!(record->misc & PERF_RECORD_MISC_COMM_EXEC), value);
	}
}

/* What just one or two kinds of event have. */
static bool read_detail(const struct value_def *def, const struct value_subject *subject,
			struct ptd_field *value)
{
	static const char *const tsx_words[] = {
		[TSX_BEGIN] = "begin", [TSX_COMMIT] = "commit", [TSX_ABORT] = "abort"
	};
	const struct ptd_event *event = subject->event;
	const struct hit *hit;

	switch (id_of(def)) {
	case VALUE_FLAGS:
		return read_flags(event, value);
	case VALUE_TSX:
		return text_if(tsx_words[event->sample.tsx], value);
	case VALUE_PROBE_ID:
		hit = event->kind == PTD_EVENT_PROBE ? event->probe.hit : event->lost.probe.hit;
		return hit && number_if(true, header_id(hit->words[0].payload), value);
	case VALUE_VERIFIED:
		return number_if(true, event->probe.verified, value);
	case VALUE_AFTER_GAP:
		return number_if(true, event->ptwrite.after_gap, value);
	case VALUE_OFFSET:
		return number_if(true, event->error.offset, value);
	default:
		return text_if(ptd_event_reason(event), value);
	}
}

#define NUMBER PTD_FIELD_UNSIGNED
#define HEX PTD_FIELD_HEX
#define FLAG PTD_FIELD_BOOL
#define TEXT PTD_FIELD_STRING
#define FIRST VALUE_BEFORE_FIELDS
#define LASTS VALUE_LASTS
#define DERIVED VALUE_DERIVED

#define COMMON(name, type, flags)                            \
	{                                                    \
		name, type, read_common, flags, ALL_KINDS, 0 \
	}
#define PLACE(name, type, flags)                                             \
	{                                                                    \
		name, type, read_place, VALUE_OF_FRAME | (flags), WITH_IP, 0 \
	}
#define MEMBER(name, type, flags, part)                                          \
	{                                                                        \
		name, type, read_member, flags, SAMPLE_KINDS, PERF_SAMPLE_##part \
	}
#define MEMORY(name)                                                                      \
	{                                                                                 \
		name, TEXT, read_data_source, DERIVED, SAMPLE_KINDS, PERF_SAMPLE_DATA_SRC \
	}
#define BRANCH(name, type, flags)                                                 \
	{                                                                         \
		name, type, read_branch, VALUE_OF_BRANCH | (flags), BRANCH_KINDS, \
			PERF_SAMPLE_BRANCH_STACK                                  \
	}

const struct value_def builtin_values[BUILTIN_VALUES] = {
	[VALUE_KIND] = COMMON("kind", TEXT, LASTS),
	[VALUE_TIME] = COMMON("time", NUMBER, FIRST | VALUE_NANOSECONDS),
	[VALUE_CPU] = COMMON("cpu", NUMBER, FIRST),
	[VALUE_PID] = COMMON("pid", NUMBER, FIRST),
	[VALUE_TID] = COMMON("tid", NUMBER, FIRST),
	[VALUE_COMM] = COMMON("comm", TEXT, FIRST | LASTS),
	[VALUE_EVENT] = COMMON("event", TEXT, FIRST | LASTS),

	[VALUE_ID] = { "id", NUMBER, read_member, 0, SAMPLE_KINDS, 0 },
	[VALUE_HW_ID] = { "hw_id", NUMBER, read_member, 0, KIND(PEBS), 0 },
	[VALUE_PERIOD] = { "period", NUMBER, read_member, FIRST, SAMPLE_KINDS, 0 },

	[VALUE_IP] = PLACE("ip", HEX, FIRST),
	[VALUE_SYM] = PLACE("sym", TEXT, FIRST | LASTS),
	[VALUE_SYMOFF] = PLACE("symoff", NUMBER, 0),
	[VALUE_DSO] = PLACE("dso", TEXT, FIRST | LASTS),
	[VALUE_SRCLINE] = PLACE("srcline", TEXT, DERIVED),
	[VALUE_SRCFILE] = PLACE("srcfile", TEXT, DERIVED | LASTS),

	[VALUE_FROM] = BRANCH("from", HEX, 0),
	[VALUE_FROM_SYM] = BRANCH("from_sym", TEXT, LASTS),
	[VALUE_FROM_SYMOFF] = BRANCH("from_symoff", NUMBER, 0),
	[VALUE_FROM_DSO] = BRANCH("from_dso", TEXT, LASTS),
	[VALUE_FROM_SRCLINE] = BRANCH("from_srcline", TEXT, DERIVED),
	[VALUE_FROM_SRCFILE] = BRANCH("from_srcfile", TEXT, DERIVED | LASTS),

	[VALUE_TO] = BRANCH("to", HEX, 0),
	[VALUE_TO_SYM] = BRANCH("to_sym", TEXT, LASTS),
	[VALUE_TO_SYMOFF] = BRANCH("to_symoff", NUMBER, 0),
	[VALUE_TO_DSO] = BRANCH("to_dso", TEXT, LASTS),
	[VALUE_TO_SRCLINE] = BRANCH("to_srcline", TEXT, DERIVED),
	[VALUE_TO_SRCFILE] = BRANCH("to_srcfile", TEXT, DERIVED | LASTS),

	[VALUE_ADDR] = MEMBER("addr", HEX, FIRST, ADDR),
	[VALUE_WEIGHT] = MEMBER("weight", NUMBER, FIRST, WEIGHT_TYPE),
	[VALUE_INS_LAT] = MEMBER("ins_lat", NUMBER, 0, WEIGHT_STRUCT),
	[VALUE_RETIRE_LAT] = MEMBER("retire_lat", NUMBER, 0, WEIGHT_STRUCT),
	[VALUE_DATA_SRC] = MEMBER("data_src", HEX, 0, DATA_SRC),
	[VALUE_TRANSACTION] = MEMBER("transaction", HEX, 0, TRANSACTION),
	[VALUE_PHYS_ADDR] = MEMBER("phys_addr", HEX, 0, PHYS_ADDR),
	[VALUE_DATA_PAGE_SIZE] = MEMBER("data_page_size", NUMBER, 0, DATA_PAGE_SIZE),
	[VALUE_CODE_PAGE_SIZE] = MEMBER("code_page_size", NUMBER, 0, CODE_PAGE_SIZE),
	[VALUE_CGROUP] = MEMBER("cgroup", TEXT, LASTS, CGROUP),

	[VALUE_ADDR_SYM] = { "addr_sym", TEXT, read_data_place, DERIVED | LASTS, SAMPLE_KINDS,
			     PERF_SAMPLE_ADDR },
	[VALUE_ADDR_DSO] = { "addr_dso", TEXT, read_data_place, DERIVED | LASTS, SAMPLE_KINDS,
			     PERF_SAMPLE_ADDR },
	[VALUE_CACHELINE] = MEMBER("cacheline", HEX, DERIVED, ADDR),

	[VALUE_MEM_OP] = MEMORY("mem_op"),
	[VALUE_MEM_LEVEL] = MEMORY("mem_level"),
	[VALUE_MEM_SNOOP] = MEMORY("mem_snoop"),
	[VALUE_MEM_TLB] = MEMORY("mem_tlb"),
	[VALUE_MEM_LOCK] = MEMORY("mem_lock"),
	[VALUE_MEM_BLOCKED] = MEMORY("mem_blocked"),

	[VALUE_MISPRED] = BRANCH("mispred", FLAG, DERIVED),
	[VALUE_IN_TX] = BRANCH("in_tx", FLAG, DERIVED),
	[VALUE_ABORT] = BRANCH("abort", FLAG, DERIVED),
	[VALUE_CYCLES] = BRANCH("cycles", NUMBER, DERIVED),

	[VALUE_FLAGS] = { "flags", TEXT, read_detail, 0, KIND(BRANCH), 0 },
	[VALUE_TSX] = { "tsx", TEXT, read_detail, LASTS, KIND(INSTRUCTION), 0 },
	[VALUE_PROBE_ID] = { "probe_id", NUMBER, read_detail, 0, KIND(PROBE) | KIND(LOST), 0 },
	[VALUE_VERIFIED] = { "verified", FLAG, read_detail, 0, KIND(PROBE), 0 },
	[VALUE_AFTER_GAP] = { "after_gap", FLAG, read_detail, 0, KIND(PTWRITE), 0 },
	[VALUE_REASON] = { "reason", TEXT, read_detail, LASTS, KIND(LOST), 0 },
	[VALUE_MESSAGE] = { "message", TEXT, read_detail, LASTS, KIND(ERROR), 0 },
	[VALUE_OFFSET] = { "offset", NUMBER, read_detail, 0, KIND(ERROR), 0 },
	[VALUE_RAW] = MEMBER("raw", PTD_FIELD_BYTES, 0, RAW),
	[VALUE_DIRECTION] = { "direction", TEXT, read_misc, LASTS, KIND(RECORD), 0 },
	[VALUE_PREEMPT] = { "preempt", FLAG, read_misc, 0, KIND(RECORD), 0 },
	[VALUE_EXEC] = { "exec", FLAG, read_misc, 0, KIND(RECORD), 0 },
};

enum value_id builtin_value_named(const char *name)
{
	/* perf's sort keys, the kernel's names in event filters, and the parts of data_src. */
	static const struct {
		const char *name;
		enum value_id id;
	} aliases[] = {
		{ "symbol", VALUE_SYM },
		{ "local_weight", VALUE_WEIGHT },
		{ "local_ins_lat", VALUE_INS_LAT },
		{ "local_retire_lat", VALUE_RETIRE_LAT },
		{ "symbol_daddr", VALUE_ADDR_SYM },
		{ "dso_daddr", VALUE_ADDR_DSO },
		{ "phys_daddr", VALUE_PHYS_ADDR },
		{ "dcacheline", VALUE_CACHELINE },
		{ "addr_from", VALUE_FROM },
		{ "symbol_from", VALUE_FROM_SYM },
		{ "sym_from", VALUE_FROM_SYM },
		{ "dso_from", VALUE_FROM_DSO },
		{ "srcline_from", VALUE_FROM_SRCLINE },
		{ "addr_to", VALUE_TO },
		{ "symbol_to", VALUE_TO_SYM },
		{ "sym_to", VALUE_TO_SYM },
		{ "dso_to", VALUE_TO_DSO },
		{ "srcline_to", VALUE_TO_SRCLINE },
		{ "mispredict", VALUE_MISPRED },
		{ "op", VALUE_MEM_OP },
		{ "operation", VALUE_MEM_OP },
		{ "mem", VALUE_MEM_LEVEL },
		{ "level", VALUE_MEM_LEVEL },
		{ "snoop", VALUE_MEM_SNOOP },
		{ "tlb", VALUE_MEM_TLB },
		{ "lock", VALUE_MEM_LOCK },
		{ "locked", VALUE_MEM_LOCK },
		{ "blocked", VALUE_MEM_BLOCKED },
		{ "COMM", VALUE_COMM },
		{ "common_comm", VALUE_COMM },
		{ "CPU", VALUE_CPU },
		{ "common_cpu", VALUE_CPU },
	};

	for (enum value_id id = 0; id < BUILTIN_VALUES; id++)
		if (!strcmp(name, builtin_values[id].name))
			return id;
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (!strcmp(name, aliases[i].name))
			return aliases[i].id;
	return BUILTIN_VALUES;
}

bool value_read(const struct value_ref *ref, const struct value_subject *subject,
		struct ptd_field *value)
{
	const struct value_def *def = ref->def;

	if (def) {
		field_start(value, def);
		if ((ref->id == VALUE_EXTRA || event_can_have(subject->event, def)) &&
		    def->read(def, subject, value))
			return true;
	} else if (field_value_read(ref, subject, value)) {
		return true;
	}
	*value = field_null(ref->name);
	return false;
}
