// SPDX-License-Identifier: GPL-2.0-only
#include "data/identify.h"

#define SAMPLE_ID_SIZE_MAX 48

/* A reader after damage trusts a place once this many records follow on from it. */
#define PLAUSIBLE_CHAIN 3

/* The size of the header and body, for the types that some kernels padded with garbage. */
static size_t true_body_end(const struct ptd_record *record)
{
	size_t fixed = RECORD_HEADER_SIZE + record_layouts[record->type].body_size_min;

	switch (record->type) {
	case PTD_RECORD_KSYMBOL:
		return align_up(fixed + record_text(record, ksymbol).size + 1, sizeof(u64));
	case PTD_RECORD_TEXT_POKE:
		return align_up(fixed + record_get(record, text_poke, old_len) +
					record_get(record, text_poke, new_len),
				sizeof(u64));
	case PTD_RECORD_BPF_EVENT:
		return fixed;
	default:
		return 0;
	}
}

/* Every event keeps its id in the same place, so the first one tells where. `at` is 0 for none. */
static void find_event(const struct recording *recording, struct ptd_record *record, size_t at)
{
	u64 id = at && at + sizeof(u64) <= record->size ? load_u64(record->bytes + at, record->swap)
							: 0;

	record->attr = recording->attrs.items[0];
	if (recording->attrs.count == 1)
		return;

	const struct event_id *entry = recording_find_id(recording, id);

	if (entry && entry->attr) {
		record->attr = entry->attr;
	} else if (id) {
		record->unknown_event = true;
		record->unknown_id_at = (u16)at;
		if (recording->layouts_differ)
			record->attr = NULL;
	}
}

static void identify_sample(const struct recording *recording, struct ptd_record *record)
{
	const struct event_attr *first = recording->attrs.count ? recording->attrs.items[0] : NULL;

	record->unknown_event = !first;
	record->unknown_id_at = 0;
	if (first)
		find_event(recording, record, first->sample.id);
	record->malformed = record->attr && !sample_fits(record);
}

/* Tries each length of sample id after a body whose end is known, until one ends in a known id. */
static const struct event_attr *event_after_body(const struct recording *recording,
						 const struct ptd_record *record, size_t body_end)
{
	for (size_t at = body_end; at < body_end + SAMPLE_ID_SIZE_MAX && at + 8 <= record->size;
	     at += 8) {
		const struct event_id *entry =
			recording_find_id(recording, load_u64(record->bytes + at, record->swap));

		if (entry && entry->attr && entry->attr->tail.id &&
		    body_end + entry->attr->tail_size == at + entry->attr->tail.id &&
		    body_end + entry->attr->tail_size <= record->size)
			return entry->attr;
	}
	return NULL;
}

static void find_sample_id(const struct recording *recording, struct ptd_record *record,
			   size_t size_min)
{
	const struct event_attr *first = recording->attrs.items[0];
	size_t body_end = true_body_end(record);

	if (body_end && body_end < record->size) {
		record->attr = event_after_body(recording, record, body_end);
		if (!record->attr && recording->attrs.count == 1 &&
		    body_end + first->tail_size <= record->size)
			record->attr = first;
		if (record->attr && record->attr->tail_size) {
			record->body_end = (u16)body_end;
			return;
		}
	}
	find_event(recording, record,
		   first->tail.id && record->size >= size_min + first->tail.id
			   ? record->size - first->tail.id
			   : 0);
	/* Some writers leave the sample id off the records that they make up. */
	if (record->attr && record->size >= size_min + record->attr->tail_size)
		record->body_end = record->size - record->attr->tail_size;
}

void record_identify_any(const struct recording *recording, struct ptd_record *record)
{
	const struct record_layout *layout = record_layout(record->type);

	if (!layout)
		return;
	if (record->type == PTD_RECORD_SAMPLE) {
		identify_sample(recording, record);
		return;
	}

	size_t size_min = RECORD_HEADER_SIZE + layout->body_size_min;

	record->malformed = record->size < size_min;
	if (record->malformed)
		return;
	if (record_is_from_kernel(record) && recording->attrs.count)
		find_sample_id(recording, record, size_min);
	record->malformed = layout->rest && !record_body_fits(record);
}

u64 record_trailer_size(const struct ptd_record *record)
{
	const size_t tracing_data_size_max = 16; /* simpleperf's are larger, and hold the data */

	if (record->malformed)
		return 0;
	if (record->type == PTD_RECORD_AUXTRACE)
		return record_get(record, auxtrace, size);
	if (record->type == PTD_RECORD_TRACING_DATA && record->size <= tracing_data_size_max)
		return record_get(record, tracing_data, size);
	return 0;
}

static bool record_plausible(const struct recording *recording, struct ptd_record *record)
{
	const struct record_layout *layout = record_layout(record->type);
	const u16 unused_misc_bits = 0x0ff8;

	if (!layout || record->size < RECORD_HEADER_SIZE || record->misc & unused_misc_bits)
		return false;
	if (!layout->rest &&
	    record->size > RECORD_HEADER_SIZE + layout->body_size_min +
				   (record_is_from_kernel(record) ? SAMPLE_ID_SIZE_MAX : 0))
		return false;
	if (record->type == PTD_RECORD_SAMPLE && record->size % sizeof(u64))
		return false;
	record_identify(recording, record);
	return !record->malformed && !record->unknown_event;
}

bool records_plausible(const struct recording *recording, struct span bytes, bool at_end)
{
	struct cursor in = cursor_over(bytes.data, bytes.size, recording->swap);

	for (int found = 0; found < PLAUSIBLE_CHAIN; found++) {
		struct ptd_record record;

		if (cursor_left(&in) < RECORD_HEADER_SIZE)
			return found && (!at_end || !cursor_left(&in));
		record_view(&record, in.next, in.swap);
		if (record.size > cursor_left(&in))
			return found && !at_end && record_layout(record.type);
		if (!record_plausible(recording, &record))
			return false;
		if (record.type == PTD_RECORD_AUXTRACE)
			return record.size == RECORD_HEADER_SIZE + sizeof(struct wire_auxtrace);
		cursor_take(&in, record.size);
	}
	return true;
}
