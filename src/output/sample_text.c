// SPDX-License-Identifier: GPL-2.0-only
#include "output/sample_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "output/branch_code_text.h"
#include "output/branch_stack_text.h"
#include "output/data_source.h"
#include "output/insn_text.h"
#include "output/probe_text.h"
#include "output/stack_text.h"
#include "output/text_parts.h"
#include "probe/registers.h"

#define MEMORY_COLUMNS                                                                        \
	(COLUMN_ADDR | COLUMN_DATA_SRC | COLUMN_WEIGHT | COLUMN_INS_LAT | COLUMN_RETIRE_LAT | \
	 COLUMN_PHYS_ADDR | COLUMN_DATA_PAGE_SIZE | COLUMN_CODE_PAGE_SIZE)

/* perf widens this column as it goes; a fixed width keeps lines independent of each other. */
#define DATA_SOURCE_WIDTH 80

#define BPF_OUTPUT_ROW 8 /* bytes */

enum column_class column_class_of(const struct event_attr *attr)
{
	switch (attr ? attr->wire.type : PERF_TYPE_HARDWARE) {
	case PERF_TYPE_SOFTWARE:
		return CLASS_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return CLASS_TRACEPOINT;
	case PERF_TYPE_RAW:
		return CLASS_RAW;
	case PERF_TYPE_BREAKPOINT:
		return CLASS_BREAKPOINT;
	default:
		return CLASS_HARDWARE;
	}
}

static bool is_bpf_output(const struct event_type *type)
{
	return type && type->attr->wire.type == PERF_TYPE_SOFTWARE &&
	       type->attr->wire.config == PERF_COUNT_SW_BPF_OUTPUT;
}

static u64 columns_with_values(u64 parts)
{
	static const struct {
		u64 parts;
		u64 columns;
	} needs[] = {
		{ PERF_SAMPLE_TID, COLUMN_PID | COLUMN_TID },
		{ PERF_SAMPLE_CPU, COLUMN_CPU },
		{ PERF_SAMPLE_TIME, COLUMN_TIME | COLUMN_TOD },
		{ PERF_SAMPLE_RAW, COLUMN_TRACE | COLUMN_BPF_OUTPUT },
		{ PERF_SAMPLE_ADDR, COLUMN_ADDR },
		{ PERF_SAMPLE_DATA_SRC, COLUMN_DATA_SRC },
		{ PERF_SAMPLE_WEIGHT_TYPE, COLUMN_WEIGHT },
		{ PERF_SAMPLE_WEIGHT_STRUCT, COLUMN_INS_LAT | COLUMN_RETIRE_LAT },
		{ PERF_SAMPLE_CGROUP, COLUMN_CGROUP },
		{ PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN, COLUMN_IP | COLUMN_SRCLINE },
		{ PERF_SAMPLE_REGS_INTR, COLUMN_IREGS },
		{ PERF_SAMPLE_REGS_USER, COLUMN_UREGS },
		{ PERF_SAMPLE_BRANCH_STACK, COLUMNS_OF_BRANCH_LIST | COLUMNS_OF_BRANCH_CODE },
		{ PERF_SAMPLE_PHYS_ADDR, COLUMN_PHYS_ADDR },
		{ PERF_SAMPLE_DATA_PAGE_SIZE, COLUMN_DATA_PAGE_SIZE },
		{ PERF_SAMPLE_CODE_PAGE_SIZE, COLUMN_CODE_PAGE_SIZE },
	};
	u64 columns = COLUMN_COMM | COLUMN_MISC | COLUMN_PERIOD | COLUMN_EVENT | COLUMN_FLAGS |
		      COLUMNS_OF_SYMBOL | COLUMN_DSOFF | COLUMN_INSN | COLUMN_INSNLEN | COLUMN_IPC;

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		columns |= parts & needs[i].parts ? needs[i].columns : 0;
	return columns;
}

static NOINLINE u64 choose_columns(const struct print_options *options,
				   const struct ptd_event *event)
{
	const struct sample_event *sample = &event->sample;
	enum column_class class = column_class_of(sample->type ? sample->type->attr : NULL);
	bool has_callchain = options->callchains && event_has_stack(event);
	u64 available = columns_with_values(sample->parts);
	u64 defaults = COLUMN_COMM | COLUMN_TID | COLUMN_CPU | COLUMN_TIME | COLUMN_EVENT;

	if (class != CLASS_TRACEPOINT) {
		defaults |= COLUMN_PERIOD | COLUMNS_OF_LOCATION |
			    (class == CLASS_RAW ? MEMORY_COLUMNS : 0);
		available &= ~COLUMN_TRACE;
	} else {
		defaults |= COLUMN_TRACE | (has_callchain ? COLUMNS_OF_LOCATION : 0);
	}

	if (is_bpf_output(sample->type))
		defaults |= COLUMN_BPF_OUTPUT;
	else
		available &= ~COLUMN_BPF_OUTPUT;

	u64 columns = columns_chosen(&options->columns, class, defaults & available);

	/* The trace knows these of every PEBS record; perf shows only what the event asked for. */
	if (event->kind == PTD_EVENT_PEBS) {
		available |=
			COLUMNS_OF_THREAD | COLUMN_TIME | COLUMN_TOD | COLUMN_IP | COLUMN_SRCLINE;
		if (!sample->type)
			columns = columns_chosen(&options->columns, class, defaults);
	}
	columns &= available;
	if (columns >> 32)
		columns |= STYLE_SAMPLE_COLUMNS;
	return columns | (has_callchain && columns & COLUMN_IP ? STYLE_BARE_COMM : 0);
}

static ALWAYS_INLINE u32 sample_columns(struct printer *printer, const struct ptd_event *event)
{
	const struct event_type *type = event->sample.type;
	struct chosen_columns *chosen =
		&printer->chosen[type ? type->attr->index % ARRAY_SIZE(printer->chosen) : 0];

	if (unlikely(!type || chosen->type != type || chosen->parts != event->sample.parts))
		*chosen = (struct chosen_columns){ type, event->sample.parts,
						   (u32)choose_columns(printer->options, event) };
	return (u32)chosen->columns;
}

static void render_period_and_name(const struct printer *printer, const struct ptd_event *event,
				   u32 columns, struct buf *out)
{
	const char *unknown = event->kind == PTD_EVENT_PEBS ? "[unattributed]" : "[unknown]";

	if (columns & COLUMN_PERIOD) {
		text_number(out, event->sample.values->period, 10);
		buf_putc(out, ' ');
	}
	if (columns & COLUMN_EVENT)
		render_event_name(printer, event->sample.type ? event->sample.type->name : unknown,
				  out);
}

static size_t render_sample_head(struct printer *printer, const struct ptd_event *event,
				 u32 columns, struct buf *out)
{
	size_t time_end = text_line_start(printer, event, columns, out);

	columns &= COLUMN_PERIOD | COLUMN_EVENT;
	snippet_append(&printer->snippets, name_key(event->sample.type, columns | event->kind), out,
		       render_period_and_name(printer, event, columns, out));
	return time_end;
}

/* A period that varies is no part of the head, and nor is the name after it. */
static NOINLINE char *start_unevenly(struct printer *printer, const struct ptd_event *event,
				     u32 columns, struct buf *out)
{
	buf_commit(out,
		   text_head(printer, event, HEAD_WITHOUT_NAME, columns, text_line_start, out));
	render_period_and_name(printer, event, columns & COLUMN_PERIOD, out);
	columns &= COLUMN_EVENT;
	snippet_append(&printer->snippets, name_key(event->sample.type, columns | event->kind), out,
		       render_period_and_name(printer, event, columns, out));
	return buf_reserve(out, LINE_ROOM);
}

static ALWAYS_INLINE char *start_line(struct printer *printer, const struct ptd_event *event,
				      u32 columns, struct buf *out)
{
	const struct event_type *type = event->sample.type;

	if (!type || (columns & COLUMN_PERIOD &&
		      event->sample.values->period != type->attr->wire.sample_period))
		return start_unevenly(printer, event, columns, out);
	return text_head(printer, event, sample_subject(type, event->kind), columns,
			 render_sample_head, out);
}

static ALWAYS_INLINE void trace_text(const struct ptd_event *event, struct buf *out)
{
	const struct sample_event *sample = &event->sample;
	const struct symbol_resolver symbols = event_kernel_resolver(event);

	if (sample->type->tracepoint && event_is_cast(event)) {
		cast_trace_text(event, out);
	} else if (sample->type->tracepoint) {
		tracepoint_print(sample->type->tracepoint, sample->values->raw, &symbols, out);
	} else {
		buf_puts(out, "raw=");
		buf_hex_bytes(out, sample->values->raw.data, sample->values->raw.size);
	}
}

static bool counts_page_faults(const struct event_type *type)
{
	u64 config = type ? type->attr->wire.config : 0;

	return type && type->attr->wire.type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void hex_column(struct buf *out, u64 value)
{
	buf_commit(out, put_hex_column(buf_reserve(out, 2 * DIGITS_MAX), value));
}

static void data_address_text(const struct ptd_event *event, u32 columns, struct buf *out)
{
	const struct frame frame = { event->sample.values->addr, SPACE_EITHER };

	if (counts_page_faults(event->sample.type))
		buf_commit(out, put_place(buf_reserve(out, LINE_ROOM), event, frame, columns, out));
	else
		hex_column(out, frame.address);
}

static void data_source_text(struct printer *printer, u64 source, struct buf *out)
{
	const struct snippet_key key = { SNIPPET_NAME, source, 1 };
	size_t start = out->size;

	if (snippet_replay(&printer->snippets, key, out))
		return;
	buf_commit(out, put_literal(put_hex_column(buf_reserve(out, 2 * DIGITS_MAX), source), " "));
	describe_data_source(out, source);
	buf_fill(out, ' ', DATA_SOURCE_WIDTH - MIN(out->size - start, DATA_SOURCE_WIDTH));
	snippet_keep(&printer->snippets, key, out, start);
}

static void memory_text(struct printer *printer, const struct ptd_event *event, u64 columns,
			struct buf *out)
{
	const struct sample_event *sample = &event->sample;
	const u64 weight = sample->values->weight;

	if (columns & COLUMN_ADDR)
		data_address_text(event, (u32)columns, out);
	if (columns & COLUMN_DATA_SRC)
		data_source_text(printer, sample->values->data_src, out);
	if (columns & COLUMN_WEIGHT)
		text_number(out, event_weight(event), 16);
	if (columns & COLUMN_INS_LAT)
		text_number(out, (u16)(weight >> 32), 16);
	if (columns & COLUMN_RETIRE_LAT)
		text_number(out, weight >> 48, 16);
	if (columns & COLUMN_CGROUP) {
		buf_putc(out, ' ');
		buf_text_string(out, sample->cgroup ? sample->cgroup : "unknown");
	}
}

static void registers_text(const struct ptd_event *event, const struct sample_regs *regs,
			   struct buf *out)
{
	size_t index = 0;

	if (!regs->abi)
		return;
	buf_puts(out, " ABI:");
	buf_unsigned(out, regs->abi);
	buf_putc(out, ' ');
	for (u64 left = regs->mask; left; left &= left - 1) {
		size_t start = out->size;

		buf_puts(out, register_in_sample(event->scratch->arch, regs->abi, lowest_bit(left))
				      ->perf_name);
		buf_align_right(out, start, 5);
		buf_putc(out, ':');
		buf_0x(out, word_at(regs->values, index++, event->sample.values->swap));
		buf_putc(out, ' ');
	}
}

static bool is_printable(u8 byte)
{
	return byte >= ' ' && byte < 0x7f;
}

/* A hex dump, and then the text if there is nothing else but the zeros that end it. */
static void bpf_output_text(struct span raw, struct buf *out)
{
	const size_t length = strnlen((const char *)raw.data, raw.size);
	bool is_string = length < raw.size;

	buf_putc(out, '\n');
	for (size_t at = 0; at < raw.size; at += BPF_OUTPUT_ROW) {
		const size_t count = MIN(raw.size - at, BPF_OUTPUT_ROW);

		buf_printf(out, "%17s %04zx:", at ? "" : "BPF output:", at);
		for (size_t i = at; i < at + count; i++)
			buf_printf(out, " %02x", raw.data[i]);
		buf_fill(out, ' ', 3 * (BPF_OUTPUT_ROW - count) + 2);
		for (size_t i = at; i < at + count; i++) {
			buf_putc(out, (char)(is_printable(raw.data[i]) ? raw.data[i] : '.'));
			is_string &= i < length ? is_printable(raw.data[i]) : !raw.data[i];
		}
		buf_fill(out, ' ', BPF_OUTPUT_ROW - count);
		buf_putc(out, '\n');
	}
	if (is_string)
		buf_printf(out, "%17s \"%s\"\n", "BPF string:", (const char *)raw.data);
}

static void page_size_text(u64 size, struct buf *out)
{
	size_t unit = 0;

	for (; size >= 1024 && unit < 3; size /= 1024)
		unit++;
	if (size)
		buf_printf(out, " %" PRIu64 "%c", size, "BKMG"[unit]);
	else
		buf_puts(out, " N/A");
}

static void trailing_text(struct printer *printer, const struct ptd_event *event, u64 columns,
			  struct buf *out)
{
	const struct sample *values = event->sample.values;

	if (columns & COLUMN_IREGS)
		registers_text(event, &values->intr_regs, out);
	if (columns & COLUMN_UREGS)
		registers_text(event, &values->user_regs, out);
	if (columns & COLUMNS_OF_BRANCH_LIST)
		branch_stack_text(event, columns, out);
	if (columns & COLUMN_BPF_OUTPUT)
		bpf_output_text(values->raw, out);
	if (columns & COLUMNS_OF_BRANCH_CODE)
		branch_code_text(printer, event, columns, out);
	if (columns & COLUMN_PHYS_ADDR)
		hex_column(out, values->phys_addr);
	if (columns & COLUMN_DATA_PAGE_SIZE)
		page_size_text(values->data_page_size, out);
	if (columns & COLUMN_CODE_PAGE_SIZE)
		page_size_text(values->code_page_size, out);
	if (columns & COLUMNS_OF_INSTRUCTION)
		insn_text(printer, event, columns, out);
}

/* As in perf, they tell the state after a transaction's step, so a commit has none. */
static const char *flags_of(const struct ptd_event *event)
{
	const enum tsx_step step =
		event->kind == PTD_EVENT_INSTRUCTION ? event->sample.tsx : TSX_NONE;

	return step == TSX_BEGIN ? "x" : step == TSX_ABORT ? "tx abrt" : "";
}

/* All that follows the event's name. */
static NOINLINE void details_text(struct printer *printer, const struct ptd_event *event,
				  u32 common, struct buf *out)
{
	const u64 columns =
		common & STYLE_SAMPLE_COLUMNS ? choose_columns(printer->options, event) : common;
	const struct sample_event *sample = &event->sample;
	size_t fetched = printer->options->fetches->args.count;

	if (columns & COLUMN_FLAGS)
		buf_printf(out, "  %-*s", FLAGS_WIDTH - 2, flags_of(event));
	if (columns & COLUMN_TRACE)
		trace_text(event, out);
	if (fetched && event_fields(event)->fields.count >= fetched)
		text_fields(out, event_fields(event), event_fields(event)->fields.count - fetched);
	if (columns & (MEMORY_COLUMNS | COLUMN_CGROUP))
		memory_text(printer, event, columns, out);
	if (columns & STYLE_BARE_COMM) {
		buf_putc(out, '\n');
		if (!printer->options->columns.no_frames)
			stack_text(printer, event, common, out);
	} else if (columns & COLUMN_IP) {
		text_location(event, (struct frame){ sample->values->ip, event_space(event) },
			      common, out);
		if (columns & COLUMN_SRCLINE)
			srcline_text(printer, event, event_own_frame(event), out);
	}
	if (columns & (STYLE_SAMPLE_COLUMNS | COLUMN_INSN | COLUMN_INSNLEN | COLUMN_IPC))
		trailing_text(printer, event, columns, out);
	buf_putc(out, '\n');
}

/* Whether nothing follows the head but the payload. */
static bool is_plain_tracepoint(u32 columns)
{
	return (columns & ~(u32)(COLUMNS_OF_THREAD | COLUMN_TIME | COLUMN_PERIOD | COLUMN_EVENT)) ==
	       COLUMN_TRACE;
}

void sample_text(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	bool has_fetches = printer->options->fetches->args.count;
	u32 columns = sample_columns(printer, event);

	if (!columns && !has_fetches)
		return;

	char *at = start_line(printer, event, columns, out);

	if (is_plain_tracepoint(columns) && !has_fetches) {
		buf_commit(out, at);
		trace_text(event, out);
		buf_commit(out, put_literal(buf_reserve(out, 1), "\n"));
		return;
	}
	if (!is_plain_sample(columns) || has_fetches) {
		buf_commit(out, at);
		details_text(printer, event, columns, out);
		return;
	}

	const struct frame frame = { event->sample.values->ip, space_of_misc(event->sample.misc) };

	at = put_place(put_literal(at, " "), event, frame, columns, out);
	buf_commit(out, put_literal(at, "\n"));
}
