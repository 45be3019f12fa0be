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

		if (unlikely(!head || !is_plain_sample(head->columns)))
			break;

		const struct frame frame = { address->value, SPACE_EITHER };
		const struct located place = locate_in_range(
			mapped_ranges_find(row->ranges, frame_maps(context, frame), frame.address),
			frame.address);
		char *at = put_line_head(buf_reserve(out, BUF_RESERVE_MAX), head, item->time,
					 nanoseconds);

		place.range->samples++;
		at = put_located(put_literal(at, " "), frame.address, place, head->columns, out);
		buf_commit(out, put_literal(at, "\n"));
	} while (++item < row->end && item->time <= row->through);
	row->counts->pebs += (u64)(item - row->first);
	return item;
}
