// SPDX-License-Identifier: GPL-2.0-only
#include "output/probe_text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "output/text_parts.h"

static void render_probe_name(const struct printer *printer, const struct probe_event *probe,
			      struct buf *out)
{
	char unnamed[8 + DIGITS_MAX];

	*put_unsigned(put_literal(unnamed, "probe:"), header_id(probe->hit->words[0].payload)) =
		'\0';
	render_event_name(printer, probe->probe ? probe->probe->full_name : unnamed, out);
	/* The values bring their own space. */
	out->size -= !out->failed && printer->options->probes_only;
}

static ALWAYS_INLINE char *put_argument(char *at, const struct argument_label *form, u64 payload)
{
	u64 value = payload & form->mask;
	u8 code = (u8)value;

	at = put_label(at, &form->label);
	if (form->type == PTD_FIELD_HEX)
		return put_0x(at, value);
	if (form->type != PTD_FIELD_CHAR) {
		bool is_negative = payload & form->sign_bit;

		*at = '-';
		return put_unsigned(at + is_negative,
				    (is_negative ? -payload : payload) & form->mask);
	}
	*at++ = '\'';
	if (code >= ' ' && code < 0x7f)
		*at++ = (char)code;
	else
		at = put_hex_digits(put_literal(at, "\\x"), code, 2);
	return put_literal(at, "'");
}

static size_t render_probe_head(struct printer *printer, const struct ptd_event *event, u32 columns,
				struct buf *out)
{
	const struct probe_event *probe = &event->probe;
	size_t time_end = text_line_start(printer, event, columns, out);

	if (columns & COLUMN_PERIOD)
		buf_puts(out, "         1 ");
	if (columns & COLUMN_EVENT)
		snippet_append(&printer->snippets,
			       name_key(probe->probe, probe->hit->words[0].payload), out,
			       render_probe_name(printer, probe, out));
	return time_end;
}

/* For its line head. A header is odd, and so no pointer. */
static inline u64 probe_subject(const struct probe_event *probe)
{
	return probe->probe ? (uintptr_t)probe->probe : probe->hit->words[0].payload;
}

/* In `script` a hit reads as a classic probe's does, with its address first. */
static ALWAYS_INLINE char *put_hit_address(char *at, const struct printer *printer, u64 ip)
{
	return printer->options->probes_only ? at
					     : put_literal(put_hex(put_literal(at, "("), ip), ")");
}

void probe_text(struct printer *printer, const struct ptd_event *event, struct buf *out)
{
	const struct probe_event *probe = &event->probe;
	bool is_cast = event_is_cast(event);

	/* A probe with a cast gets no labels, which keeps its hits out of print_hit_row(). */
	const struct probe_labels *labels =
		is_cast ? NULL : printer_labels(printer, probe, " ", "=");
	u32 columns = text_columns(printer, CLASS_TRACEPOINT, COLUMN_EVENT | COLUMN_TRACE);
	const struct hit *hit = probe->hit;

	if (unlikely(!labels && !is_cast)) {
		buf_fail(out);
		return;
	}

	char *at = text_head(printer, event, probe_subject(probe), columns, render_probe_head, out);

	if (columns & (COLUMN_TRACE | COLUMN_SYNTH) && unlikely(is_cast)) {
		buf_commit(out, put_hit_address(at, printer, hit->words[0].ip));
		text_fields(out, event_fields(event), 0);
		at = buf_reserve(out, 1);
	} else if (columns & (COLUMN_TRACE | COLUMN_SYNTH)) {
		const struct argument_label *label = labels->arguments;

		at = put_hit_address(at, printer, hit->words[0].ip);
		for (const struct hit_word *word = hit->words + 1, *end = hit->words + hit->count;
		     word < end; word++, label++)
			at = put_argument(at, label, word->payload);
	}
	if (columns & COLUMN_IP) {
		buf_commit(out, at);
		text_location(event, (struct frame){ hit->words[0].ip, SPACE_EITHER }, columns,
			      out);
		at = buf_reserve(out, 1);
	}
	buf_commit(out, put_literal(at, "\n"));
}

void cast_trace_text(const struct ptd_event *event, struct buf *out)
{
	struct field_list own = *event_fields(event);
	const struct ptd_field *ip = field_list_find(&own, "__probe_ip");
	const struct ptd_field *function = field_list_find(&own, "__probe_func");
	const struct ptd_field *caller = field_list_find(&own, "__probe_ret_ip");

	own.fields.count -= MIN(own.fields.count, event->scratch->fetches->args.count);
	if (ip)
		buf_printf(out, "(%" PRIx64 ")", ptd_field_u64(ip));
	else if (function && caller)
		buf_printf(out, "(%" PRIx64 " <- %" PRIx64 ")", ptd_field_u64(function),
			   ptd_field_u64(caller));

	size_t first = ip ? 1 : function && caller ? 2 : 0;

	for (size_t i = first; i < own.fields.count; i++) {
		buf_puts(out, i ? " " : "");
		buf_text_string(out, own.fields.items[i].name);
		buf_putc(out, '=');
		text_value(out, &own.fields.items[i]);
	}
}

const struct aux_item *print_hit_row(struct printer *printer, const struct item_row *row,
				     struct buf *out)
{
	const struct aux_chunk *chunk = row->chunk;
	const struct aux_item *item = row->first;

	do {
		const struct probe_event *verdict = known_verdict(row->verdicts, item);

		if (unlikely(!verdict || !verdict->probe))
			break;

		/* Only a probe that is wanted ever gets a head. */
		const struct line_head *head =
			line_head_find(&printer->heads, chunk->spans.items[item->span].context.task,
				       chunk->queue->cpu, item->time, (uintptr_t)verdict->probe);

		if (unlikely(!head || (head->columns & (COLUMN_TRACE | COLUMN_IP)) != COLUMN_TRACE))
			break;

		const struct probe_labels *labels =
			idmap_get(&printer->labels, (uintptr_t)verdict->probe);

		if (unlikely(!labels))
			break;

		const struct argument_label *label = labels->arguments;
		const struct aux_item *end = item + 1 + header_arguments(item->word.payload);
		char *at = put_line_head(buf_reserve(out, BUF_RESERVE_MAX), head, item->time,
					 printer->options->nanoseconds);

		row->counts->hits++;
		row->counts->unverified_hits += !verdict->verified;
		at = put_hit_address(at, printer, item->word.ip);
		while (++item < end)
			at = put_argument(at, label++, item->word.payload);
		buf_commit(out, put_literal(at, "\n"));
	} while (item < row->end && item->time <= row->through && starts_plain_hit(item));
	return item;
}
