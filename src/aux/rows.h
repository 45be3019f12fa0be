/* SPDX-License-Identifier: GPL-2.0-only */
/* Rows of decoded items, which a tuned sink takes at once, without an event for each. */
#ifndef PTD_AUX_ROWS_H
#define PTD_AUX_ROWS_H

#include "aux/chunk.h"
#include "event/sink.h"

/* Whether the item is a header whose arguments are the next items. */
static inline bool starts_plain_hit(const struct aux_item *item)
{
	return item->kind == ITEM_WORD && item->role == WORD_HIT;
}

/* A number that stands for the sizes of such a hit's words and the distances between them. */
static inline u64 hit_shape(const struct aux_item *header)
{
	const struct aux_item *last = header + header_arguments(header->word.payload);
	u64 shape = 0;

	for (const struct aux_item *word = header; word < last; word++)
		shape = shape << 6 | (word[1].word.ip - word->word.ip) << 1 | word[1].size >> 3;
	return shape;
}

/* Hits from one stub all have the same shape, so each shape is checked against its probe once. */
struct hit_verdicts {
	struct hit_verdict {
		u64 header;
		u64 shape;
		struct probe_event event;
	} slots[256];
};

static inline struct hit_verdict *verdict_slot(struct hit_verdicts *verdicts, u64 header, u64 shape)
{
	return &verdicts->slots[(hash_u64(shape ^ header) >> 32) % ARRAY_SIZE(verdicts->slots)];
}

/* Of a plain hit, but without its words. NULL unless one like it has been checked. */
static ALWAYS_INLINE const struct probe_event *known_verdict(struct hit_verdicts *verdicts,
							     const struct aux_item *header)
{
	u64 shape = hit_shape(header);
	const struct hit_verdict *known = verdict_slot(verdicts, header->word.payload, shape);

	return likely(known->header == header->word.payload && known->shape == shape)
		       ? &known->event
		       : NULL;
}

/* Branches of one thread that follow each other, and have passed the filters. */
struct branch_row {
	struct ptd_event *event; /* has all that they share */
	const struct aux_item *items;
	size_t count;
};

/* Makes the row's event that of one of its items. */
static inline const struct ptd_event *branch_row_event(const struct branch_row *row,
						       const struct aux_item *item)
{
	struct ptd_event *event = row->event;

	event->stamp = item->time;
	event->time = event->timed ? item->time : 0;
	event->branch.from = item->branch.from;
	event->branch.to = item->branch.to;
	event->branch.flags = item->flags;
	event->branch.return_to = item->branch.from + item->length;
	return event;
}

/* Timed items of one chunk, of any threads, that pass the filters on time and place. */
struct item_row {
	const struct aux_chunk *chunk;
	const struct aux_item *first; /* a PEBS record, or the header of a plain hit */
	const struct aux_item *end;
	u64 through;				    /* the latest time that belongs to the row */
	const struct event_type *const *pebs_types; /* by attr_index */
	struct hit_verdicts *verdicts;
	struct event_counts *counts; /* for the sink to add to */
	struct mapped_ranges *ranges;
};

#endif
