// SPDX-License-Identifier: GPL-2.0-only
#include "output/event_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "output/event_json.h"
#include "output/flow_output.h"
#include "output/probe_text.h"
#include "output/record_text.h"
#include "output/sample_text.h"
#include "output/text_parts.h"

static void ptwrite_details(const struct ptd_event *event, struct buf *out)
{
	const struct ptwrite_event *ptwrite = &event->ptwrite;
	bool is_cast = event_is_cast(event);

	if (is_cast)
		text_fields(out, event_fields(event), 0);

	char *at = buf_reserve(out, 8 * DIGITS_MAX);

	if (!is_cast) {
		at = put_0x(put_literal(at, " payload="), ptwrite->word.payload);
		at = put_unsigned(put_literal(at, " size="), ptwrite->word.size);
	}
	if (ptwrite->word.has_ip)
		at = put_0x(put_literal(at, " ip="), ptwrite->word.ip);
	if (ptwrite->after_gap)
		at = put_literal(at, " after_gap=1");
	buf_commit(out, at);
}

static void lost_details(const struct lost_event *lost, struct buf *out)
{
	const struct hit *hit = lost->probe.hit;

	buf_printf(out, " reason=%s", lost->reason);
	if (lost->count)
		buf_printf(out, " count=%" PRIu64, lost->count);
	if (hit)
		buf_printf(out, " probe_id=%u words=%u/%u", header_id(hit->words[0].payload),
			   hit->count, 1 + header_arguments(hit->words[0].payload));
}

void event_details_text(const struct ptd_event *event, struct buf *out)
{
	if (event->kind == PTD_EVENT_PTWRITE)
		ptwrite_details(event, out);
	else if (event->kind == PTD_EVENT_BRANCH)
		branch_details(event, out);
	else if (event->kind == PTD_EVENT_POWER)
		text_fields(out, event_fields(event), 0);
	else if (event->kind == PTD_EVENT_LOST)
		lost_details(&event->lost, out);
	else if (event->kind == PTD_EVENT_ERROR)
		buf_printf(out, " message=\"%s\" offset=%#" PRIx64, ptd_event_reason(event),
			   event->error.offset);
}

static size_t render_plain_head(struct printer *printer, const struct ptd_event *event, u32 columns,
				struct buf *out)
{
	const char *name = event_kind_name(event->kind);
	size_t time_end = text_line_start(printer, event, columns, out);

	snippet_append(&printer->snippets, name_key(NULL, (uintptr_t)name), out,
		       render_event_name(printer, name, out));
	out->size -= !out->failed;
	return time_end;
}

/* Named for its kind. */
static NOINLINE void plain_line(struct printer *printer, const struct ptd_event *event,
				struct buf *out)
{
	buf_commit(out, text_head(printer, event, event->kind,
				  text_columns(printer, CLASS_SYNTH, 0), render_plain_head, out));
	event_details_text(event, out);
	buf_putc(out, '\n');
}

/* perf also shows a payload as text, if that is all that it holds. */
static char *put_payload_text(char *at, u64 payload)
{
	char *end = at;

	for (; (u8)payload >= ' ' && (u8)payload < 0x7f; payload >>= 8)
		*end++ = (char)payload;
	return payload ? at : end;
}

static NOINLINE void ptwrite_as_perf(struct printer *printer, const struct ptd_event *event,
				     struct buf *out)
{
	const struct hit_word *word = &event->ptwrite.word;
	u32 columns = text_columns(printer, CLASS_SYNTH,
				   COLUMN_EVENT | COLUMN_SYNTH | COLUMNS_OF_LOCATION);

	text_line_start(printer, event, columns, out);
	if (columns & COLUMN_PERIOD)
		buf_puts(out, "         1 ");
	if (columns & COLUMN_EVENT)
		snippet_append(&printer->snippets, name_key(NULL, (uintptr_t) "ptwrite"), out,
			       render_event_name(printer, "ptwrite", out));
	if (columns & COLUMN_FLAGS)
		buf_fill(out, ' ', FLAGS_WIDTH);
	if (columns & COLUMN_SYNTH) {
		char *start = buf_reserve(out, 4 * DIGITS_MAX), *at = put_literal(start, " IP: ");

		*at++ = word->has_ip ? '1' : '0';
		at = put_literal(put_alt_hex(put_literal(at, " payload: "), word->payload), " ");
		at = put_literal(put_payload_text(at, word->payload), " ");
		memset(at, ' ', SYNTH_WIDTH);
		buf_commit(out, MAX(at, start + SYNTH_WIDTH));
	}
	if (columns & COLUMN_ADDR)
		text_number(out, 0, 16);
	if (columns & COLUMN_IP)
		text_location(event, (struct frame){ word->ip, SPACE_EITHER }, columns, out);
	buf_putc(out, '\n');
}

static NOINLINE void trace_error_as_perf(const struct ptd_event *event, enum trace_error code,
					 struct buf *out)
{
	buf_puts(out, " instruction trace error type 1 time ");
	if (event->timed)
		buf_printf(out, "%" PRIu64 ".%09" PRIu64, event->time / NSEC_PER_SEC,
			   event->time % NSEC_PER_SEC);
	else
		buf_putc(out, '0');
	buf_printf(out, " cpu %d pid %d tid %d ip %#" PRIx64 " code %d: %s\n", event->cpu,
		   event->pid, event->tid, (u64)ptd_event_ip(event), code, trace_error_text(code));
}

static NOINLINE void record_line(struct printer *printer, const struct ptd_event *event,
				 const struct ptd_record *record, struct buf *out)
{
	if (record->type == PTD_RECORD_FINISHED_ROUND) {
		describe_record_type(out, record->type);
		buf_putc(out, '\n');
		return;
	}
	text_line_start(printer, event, text_columns(printer, column_class_of(record->attr), 0),
			out);
	describe_record(out, record, RECORD_AS_SCRIPT);
}

static NOINLINE void lost_as_perf(struct printer *printer, const struct ptd_event *event,
				  struct buf *out)
{
	const struct lost_event *lost = &event->lost;

	if (lost->record) {
		if (printer->options->shown_records & BIT(lost->record->type))
			record_line(printer, event, lost->record, out);
	} else if (lost->gap == GAP_NONE) {
		plain_line(printer, event, out);
	} else if (lost->gap != GAP_SNAPSHOT) {
		trace_error_as_perf(
			event, lost->gap == GAP_OVERFLOW ? TRACE_ERROR_OVERFLOW : TRACE_ERROR_LOST,
			out);
	}
}

void event_text(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	bool as_perf = !printer->options->probes_only;

	switch (event->kind) {
	case PTD_EVENT_SAMPLE:
	case PTD_EVENT_PEBS:
	case PTD_EVENT_INSTRUCTION:
		sample_text(printer, event, out);
		break;
	case PTD_EVENT_PROBE:
		probe_text(printer, event, out);
		break;
	case PTD_EVENT_PTWRITE:
		if (as_perf)
			ptwrite_as_perf(printer, event, out);
		else
			plain_line(printer, event, out);
		break;
	case PTD_EVENT_LOST:
		if (as_perf)
			lost_as_perf(printer, event, out);
		else
			plain_line(printer, event, out);
		break;
	case PTD_EVENT_ERROR:
		if (as_perf)
			trace_error_as_perf(event, event->error.code, out);
		else
			plain_line(printer, event, out);
		break;
	case PTD_EVENT_BRANCH:
		branch_text(printer, event, out);
		break;
	case PTD_EVENT_POWER:
		power_text(printer, event, out);
		break;
	case PTD_EVENT_RECORD:
		record_line(printer, event, event->record, out);
		break;
	}
}
