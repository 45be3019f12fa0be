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

/* The same, with the commonest case inline: a sample of a known event. */
static inline void record_identify(const struct recording *recording, struct ptd_record *record)
{
	if (record->type == PTD_RECORD_SAMPLE && recording->attrs.count) {
		const struct event_attr *attr = recording->attrs.items[0];

		if (recording->attrs.count > 1) {
			size_t at = attr->sample.id;
			const struct event_id *entry =
				at && at + sizeof(u64) <= record->size
					? recording_find_id(recording, load_u64(record->bytes + at,
										record->swap))
					: NULL;

			attr = entry ? entry->attr : NULL;
		}
		if (likely(attr)) {
			record->attr = attr;
			record->malformed = !sample_fits(record);
			return;
		}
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
