// SPDX-License-Identifier: GPL-2.0-only
#include "output/pebs_rows.h"

#include "output/sample_text.h"
#include "output/text_parts.h"

const struct aux_item *print_pebs_row(struct printer *printer, const struct item_row *row,
				      struct buf *out)
{
	const bool nanoseconds = printer->options->nanoseconds;
	const struct aux_chunk *chunk = row->chunk;
	const struct aux_item *item = row->first;

	do {
		const struct pebs_value *address = &chunk->pebs_values.items[item->pebs.record];
		const struct context *context = &chunk->spans.items[item->span].context;

		if (unlikely(address->block != PEBS_END ||
			     item->pebs.attr_index == PEBS_UNATTRIBUTED))
			break;

		/* Only an event that is wanted, and has a fixed period, ever gets a head. */
		const struct line_head *head = line_head_find(
			&printer->heads, context->task, chunk->queue->cpu, item->time,
			sample_subject(row->pebs_types[item->pebs.attr_index], PTD_EVENT_PEBS));
		const u64 ip = address->value;
		const struct symbol_text *names = symbol_text_known(
			&printer->symbol_texts, ip >> 63 ? context->kernel : context->user, ip);

		if (unlikely(!head || !is_plain_sample(head->columns) || !names ||
			     !is_short(names)))
			break;

		const u32 columns = head->columns;
		const u64 offset = symbol_text_offset(&printer->symbol_texts, names, ip);
		char *at = put_line_head(buf_reserve(out, BUF_RESERVE_MAX), head, item->time,
					 nanoseconds);

		at = put_short_place(put_literal(at, " "), ip, names, offset, columns);
		buf_commit(out, put_literal(at, "\n"));
	} while (++item < row->end && item->time <= row->through);
	row->counts->pebs += (u64)(item - row->first);
	return item;
}
