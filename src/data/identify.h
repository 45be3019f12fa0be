/* SPDX-License-Identifier: GPL-2.0-only */
/* Works out which event a record belongs to, and whether it is what its header claims. */
#ifndef PTD_DATA_IDENTIFY_H
#define PTD_DATA_IDENTIFY_H

#include "data/layout.h"
#include "data/recording.h"
#include "data/sample.h"

static inline void record_view(struct ptd_record *record, const u8 *bytes, bool swap)
{
	record->bytes = bytes;
	record->swap = swap;
	record->type = wire_load(bytes, swap, header, type);
	record->misc = wire_load(bytes, swap, header, misc);
	record->size = record->body_end = wire_load(bytes, swap, header, size);
	record->malformed = record->unknown_event = false;
	record->trailer_size = 0;
	record->attr = NULL;
}

/* Sets what record_view() cannot know, for a record whose bytes are all there. */
void record_identify_any(const struct recording *recording, struct ptd_record *record);

/* The known event whose id is `at` bytes into the record, or NULL. `at` is 0 for none. */
static ALWAYS_INLINE const struct event_attr *
event_of_id_at(const struct recording *recording, const struct ptd_record *record, size_t at)
{
	if (recording->attrs.count == 1)
		return recording->attrs.items[0];

	const struct event_id *entry =
		at && at + sizeof(u64) <= record->size
			? recording_find_id(recording, load_u64(record->bytes + at, record->swap))
			: NULL;

	return entry ? entry->attr : NULL;
}

/* A busy machine's trace comes with one of these for every few events. All are of fixed size. */
static inline bool is_frequent_side_band(u32 type)
{
	const u64 types = BIT(PTD_RECORD_SWITCH) | BIT(PTD_RECORD_SWITCH_CPU_WIDE) |
			  BIT(PTD_RECORD_AUX) | BIT(PTD_RECORD_ITRACE_START) |
			  BIT(PTD_RECORD_AUX_OUTPUT_HW_ID);

	return type < PTD_RECORD_ATTR && types >> type & 1;
}

/* Identifies one of those, if it is whole and of a known event. Else false. */
static ALWAYS_INLINE bool identify_side_band(const struct recording *recording,
					     struct ptd_record *record)
{
	if (!recording->attrs.count || !is_frequent_side_band(record->type))
		return false;

	const struct event_attr *attr = recording->attrs.items[0];
	size_t fixed = RECORD_HEADER_SIZE + record_layouts[record->type].body_size_min;

	if (record->size >= fixed + attr->tail.id)
		attr = event_of_id_at(recording, record, record->size - attr->tail.id);
	if (unlikely(!attr || record->size < fixed + attr->tail_size))
		return false;
	record->attr = attr;
	record->body_end = record->size - attr->tail_size;
	return true;
}

/* As record_identify_any(), with the commonest cases inline. */
static ALWAYS_INLINE void record_identify(const struct recording *recording,
					  struct ptd_record *record)
{
	if (record->type == PTD_RECORD_SAMPLE && recording->attrs.count) {
		record->attr =
			event_of_id_at(recording, record, recording->attrs.items[0]->sample.id);
		if (likely(record->attr)) {
			record->malformed = !sample_fits(record);
			return;
		}
	} else if (identify_side_band(recording, record)) {
		return;
	}
	record_identify_any(recording, record);
}

/* The size of the data that follows an identified record. */
u64 record_trailer_size(const struct ptd_record *record);

/*
 * For finding the way after damage: whether `bytes` start with records that hardly anything but
 * a writer could have made. `at_end` says that the data ends where `bytes` do.
 */
bool records_plausible(const struct recording *recording, struct span bytes, bool at_end);

#endif
