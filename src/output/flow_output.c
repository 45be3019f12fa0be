// SPDX-License-Identifier: GPL-2.0-only
#include "output/flow_output.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"
#include "output/event_json.h"
#include "output/insn_text.h"
#include "output/json.h"
#include "output/text_parts.h"

#define CALL_TRACE_DSO_WIDTH 50
#define INDENT_MAX 256

static void render_flags(u32 flags, struct buf *out)
{
	const char *edge = branch_edge_word(flags), *kind = branch_kind_word(flags);
	char states[8] = "";

	if (flags & BRANCH_STATES)
		snprintf(states, sizeof(states), "(%s%s%s)", flags & BRANCH_IN_TX ? "x" : "",
			 flags & BRANCH_INTR_DISABLE ? "D" : "",
			 flags & BRANCH_INTR_TOGGLE ? "t" : "");
	if (edge && kind)
		buf_printf(out, "  %-7s %-7s%6s ", edge, kind, states);
	else
		buf_printf(out, "  %-15s%6s ", edge ? edge : kind, states);
}

static void render_heading(const struct printer *printer, const char *name, u32 flags, u32 columns,
			   struct buf *out)
{
	if (columns & COLUMN_PERIOD)
		buf_puts(out, "         1 ");
	if (columns & COLUMN_EVENT)
		render_event_name(printer, name, out);
	if (columns & COLUMN_FLAGS && flags)
		render_flags(flags, out);
	else if (columns & COLUMN_FLAGS)
		buf_fill(out, ' ', FLAGS_WIDTH);
}

/* perf pads the name to a width that it changes as it goes; here no line depends on another. */
static void call_indent(const struct ptd_event *event, u32 columns, struct buf *out)
{
	const struct branch_event *branch = &event->branch;
	const struct frame named = branch->flags & (BRANCH_CALL | BRANCH_TRACE_BEGIN)
					   ? branch_target(branch)
					   : branch_source(branch);
	const u64 address = named.address;
	const struct symbol *symbol = event_locate(event, address, named.space).symbol;
	size_t start = out->size;

	if (columns & COLUMN_DSO && !(columns & (COLUMN_IP | COLUMN_ADDR))) {
		const struct mapping *mapping =
			event_mapping(event, branch->from, branch_source(branch).space);

		buf_putc(out, '(');
		buf_text_string(out, mapping ? binary_name(mapping->binary) : "[unknown]");
		buf_fill(out, ' ',
			 CALL_TRACE_DSO_WIDTH + 1 -
				 MIN(out->size - start, CALL_TRACE_DSO_WIDTH + 1));
		buf_puts(out, ")\t");
		start = out->size;
	}
	if (address && branch->flags & (BRANCH_CALL | BRANCH_RETURN | BRANCH_EDGES)) {
		buf_fill(out, ' ', 4 * (size_t)MIN(branch->depth, INDENT_MAX));
		if (symbol)
			buf_escape_text(out, symbol->name, symbol->length);
		else
			buf_commit(out, put_hex_column(buf_reserve(out, 2 * DIGITS_MAX), address));
	}

	size_t size = out->size - start;

	buf_fill(out, ' ', align_up(size + 4, 32) - size);
}

static u32 branch_columns(const struct printer *printer)
{
	return text_columns(printer, CLASS_HARDWARE,
			    COLUMN_PERIOD | COLUMN_EVENT | COLUMN_ADDR | COLUMNS_OF_LOCATION);
}

void branch_text_start(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	buf_commit(out, text_head(printer, event, HEAD_WITHOUT_NAME, branch_columns(printer),
				  text_line_start, out));
}

void branch_text_rest(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct branch_event *branch = &event->branch;
	u32 columns = branch_columns(printer);

	if (!columns)
		return;
	snippet_append(&printer->snippets, name_key(branch->type, branch->flags), out,
		       render_heading(printer, branch->type->name, branch->flags, columns, out));
	if (unlikely(columns & COLUMN_CALLINDENT))
		call_indent(event, columns, out);

	char *at = buf_reserve(out, LINE_ROOM);

	if (columns & COLUMN_IP)
		at = put_place(put_literal(at, " "), event, branch_source(branch), columns, out);
	if (columns & COLUMN_ADDR)
		at = put_place(put_literal(at, " => "), event, branch_target(branch), columns, out);
	if (unlikely(columns & COLUMNS_OF_INSTRUCTION)) {
		buf_commit(out, at);
		insn_text(printer, event, columns, out);
		at = buf_reserve(out, 1);
	}
	buf_commit(out, put_literal(at, "\n"));
}

void branch_text(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	branch_text_start(printer, event, out);
	branch_text_rest(printer, event, out);
}

static void render_json_heading(const struct branch_event *branch, struct buf *out)
{
	const char *words[BRANCH_WORDS_MAX];
	size_t count = branch_flag_words(branch->flags, words);

	json_string(out, "event", branch->type->name);
	json_key(out, "flags");
	for (size_t i = 0; i < count; i++)
		buf_printf(out, "%c\"%s\"", i ? ',' : '[', words[i]);
	buf_putc(out, ']');
}

void ipc_json(struct ipc ipc, struct buf *out)
{
	if (!ipc.cycles)
		return;
	json_unsigned(out, "insn_cnt", ipc.instructions);
	json_unsigned(out, "cyc_cnt", ipc.cycles);
}

void branch_json(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct branch_event *branch = &event->branch;

	snippet_append(&printer->snippets, name_key(branch->type, branch->flags), out,
		       render_json_heading(branch, out));
	json_place(event, branch_source(branch), "from", "from_", out);
	json_place(event, branch_target(branch), "to", "to_", out);
	if (printer->options->columns.added[CLASS_HARDWARE] & COLUMN_CALLINDENT)
		json_unsigned(out, "depth", branch->depth);
	ipc_json(branch->ipc, out);
}

void branch_details(const struct ptd_event *event, struct buf *out)
{
	const struct branch_event *branch = &event->branch;
	const struct symbol *symbol =
		event_locate(event, branch->to, branch_target(branch).space).symbol;
	const char *words[BRANCH_WORDS_MAX];
	size_t count = branch_flag_words(branch->flags, words);

	buf_puts(out, " to=");
	buf_0x(out, branch->to);
	buf_puts(out, " flags=\"");
	for (size_t i = 0; i < count; i++) {
		buf_puts(out, words[i]);
		buf_putc(out, i + 1 < count ? ',' : '"');
	}
	if (symbol) {
		buf_puts(out, " to_sym=");
		buf_escape_text(out, symbol->name, symbol->length);
	}
}

static void interrupt_details(const struct power_event *event, struct buf *out)
{
	static const char *const types[] = { NULL,	 "INTR", "IRET",    "SMI",    "RSM",
					     "SIPI",	 "INIT", "VMENTRY", "VMEXIT", "VMEXIT_INTR",
					     "SHUTDOWN", NULL,	 "UINTR",   "UIRET" };
	static const char *const data[POWER_VALUES_MAX] = { [3] = "PFA", "VMXQ", "VMXR" };
	const u64 *values = event->values;

	if (values[0] < ARRAY_SIZE(types) && types[values[0]])
		buf_printf(out, " cfe: %s", types[values[0]]);
	else
		buf_printf(out, " cfe: %" PRIu64, values[0]);
	buf_printf(out, " IP: %" PRIu64 " vector: %" PRIu64, values[1], values[2]);
	for (size_t i = 0; i < POWER_VALUES_MAX; i++)
		if (data[i] && !(event->absent & BIT(i)))
			buf_printf(out, " %s: %#" PRIx64, data[i], values[i]);
}

static void power_details(const struct power_event *power, struct buf *out)
{
	const u64 *values = power->values;

	switch (power->type) {
	case POWER_PSB:
		buf_printf(out, " psb offs: %#" PRIx64, values[0]);
		break;
	case POWER_CBR:
		buf_printf(out, " cbr: %2" PRIu64 " freq: %4" PRIu64 " MHz ", values[0], values[1]);
		if (values[2])
			buf_printf(out, "(%3" PRIu64 "%%) ", values[2]);
		break;
	case POWER_MWAIT:
		buf_printf(out, " hints: %#" PRIx64 " extensions: %#" PRIx64 " ", values[0],
			   values[1]);
		break;
	case POWER_PWRE:
		buf_printf(out, " hw: %" PRIu64 " cstate: %" PRIu64 " sub-cstate: %" PRIu64 " ",
			   values[0], values[1], values[2]);
		break;
	case POWER_PWRX:
		buf_printf(out,
			   " deepest cstate: %" PRIu64 " last cstate: %" PRIu64
			   " wake reason: %#" PRIx64 " ",
			   values[0], values[1], values[2]);
		break;
	case POWER_EVT:
		interrupt_details(power, out);
		break;
	case POWER_IFLAG:
		buf_printf(out, " IFLAG: %d->%" PRIu64 " %s branch", !values[0], values[0],
			   values[1] ? "via" : "non");
		break;
	default:
		buf_printf(out, " IP: %" PRIu64 " ", values[0]);
		break;
	}
}

void power_json(const struct ptd_event *event, struct buf *out)
{
	json_string(out, "event", ptd_event_name(event));
	if (event->power.ip)
		json_place(event, ((struct frame){ event->power.ip, SPACE_EITHER }), "ip", "", out);
}

void power_text(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	u32 columns = text_columns(printer, CLASS_SYNTH,
				   COLUMN_EVENT | COLUMN_SYNTH | COLUMNS_OF_LOCATION);

	if (!columns)
		return;
	text_line_start(printer, event, columns, out);
	render_heading(printer, ptd_event_name(event), 0, columns, out);
	if (columns & COLUMN_SYNTH) {
		size_t start = out->size;

		power_details(&event->power, out);
		buf_fill(out, ' ', SYNTH_WIDTH - MIN(out->size - start, SYNTH_WIDTH));
	}
	if (columns & COLUMN_ADDR)
		text_number(out, 0, 16);
	if (columns & COLUMN_IP)
		text_location(event, (struct frame){ event->power.ip, SPACE_EITHER }, columns, out);
	buf_putc(out, '\n');
}
