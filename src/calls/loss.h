/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel writes a LOST record together with the first record that fits again, but takes the
 * time of that record first. So in time order, the first record after a loss comes just before the
 * news of it, and whatever it seemed to end has to be taken back.
 */
#ifndef PTD_CALLS_LOSS_H
#define PTD_CALLS_LOSS_H

#include "data/block.h"
#include "event/event.h"

/* Where a record lies among those that were written with it. */
static inline u64 record_position(const struct ptd_record *record)
{
	return record->compressed && record->block ? (u64)(record->bytes - record->block->bytes)
						   : record->offset;
}

/* Zero unless the event is a sample with a record of its own. */
static inline u64 sample_position(const struct ptd_event *event)
{
	return event->kind == PTD_EVENT_SAMPLE && event->sample.record
		       ? record_position(event->sample.record)
		       : 0;
}

/* `position` is that of a record from the same CPU. */
static inline bool is_first_after_loss(u64 position, const struct ptd_record *lost)
{
	return lost->type == PTD_RECORD_LOST && position == record_position(lost) + lost->size;
}

#endif
