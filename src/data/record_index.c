// SPDX-License-Identifier: GPL-2.0-only
#include "data/record_index.h"

#include "data/reader_inline.h"

_Static_assert(BLOCK_SIZE / RECORD_HEADER_SIZE <= UINT16_MAX,
	       "a block's records are counted in u16");

/* A plain sample needs nothing from the records before it but its thread's name and maps. */
static ALWAYS_INLINE bool is_plain_sample(const struct ptd_record *record)
{
	const struct event_attr *attr = record->attr;

	return record->type == PTD_RECORD_SAMPLE && !record->unknown_event && !record->malformed &&
	       !(attr->wire.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_CGROUP)) &&
	       !(attr->wire.flags & ATTR_DEFER_CALLCHAIN) &&
	       !(attr->wire.type == PERF_TYPE_SOFTWARE &&
		 attr->wire.config == PERF_COUNT_SW_BPF_OUTPUT);
}

/* So far, each count is 1, or 2 where it goes on into the next record. */
static void sum_counts(struct indexed_record *first, struct indexed_record *end)
{
	unsigned int sorted = 0, plain = 0, thread = 0;

	while (end-- > first) {
		sorted = end->sorted_count > 1 ? sorted + 1 : 1;
		plain = end->plain_count ? (sorted > 1 ? plain + 1 : 1) : 0;
		thread = plain > 1 && end->thread_count > 1 ? thread + 1 : 1;
		end->sorted_count = (u16)sorted;
		end->plain_count = (u16)plain;
		end->thread_count = (u16)thread;
	}
}

static NOINLINE struct record_index *grow(struct record_index *index, size_t *capacity, size_t more)
{
	struct record_index *larger;

	*capacity += MAX(more, *capacity / 2);
	larger = realloc(index, sizeof(*index) + *capacity * sizeof(*index->records));
	if (!larger)
		free(index);
	return larger;
}

struct record_index *record_index_new(const struct recording *recording, const u8 *bytes,
				      size_t start, size_t end, bool takes_all)
{
	const size_t usual_size = 128;
	size_t count = 0, capacity = 0;
	struct record_index *index = grow(NULL, &capacity, 1 + (end - start) / usual_size);
	struct ptd_record record;

	for (size_t at = start; index && end - at >= RECORD_HEADER_SIZE; at += record.size) {
		record_view(&record, bytes + at, recording->swap);
		if (unlikely(!has_kernel_record(record.bytes, end - at, record.swap))) {
			if (record.type == PTD_RECORD_FINISHED_ROUND &&
			    record.size == RECORD_HEADER_SIZE)
				continue;
			break;
		}
		record_identify(recording, &record);
		if (unlikely(!record_is_orderable(&record)) && !takes_all)
			continue;
		if (unlikely(count == capacity) &&
		    !(index = grow(index, &capacity, 1 + (end - at) / record.size)))
			break;

		struct indexed_record *own = &index->records[count];
		const u8 *thread_bytes = record_id_bytes(&record, thread);
		u64 thread = thread_bytes ? load_u64(thread_bytes, false) : UINT64_MAX;
		bool is_plain = record.attr && is_plain_sample(&record);

		*own = (struct indexed_record){ record_time(&record),
						(u32)at,
						is_plain ? record.attr->index : 0,
						1,
						is_plain,
						1,
						record.size,
						thread };
		if (count++ && own[-1].offset + own[-1].size == at && own[-1].time <= own->time) {
			own[-1].sorted_count = 2;
			own[-1].thread_count = thread == own[-1].thread ? 2 : 1;
		}
	}
	if (index) {
		index->next = NULL;
		index->count = count;
		sum_counts(index->records, index->records + count);
	}
	return index;
}

struct indexed_records indexed_records_adjacent(struct indexed_records records, size_t *runs)
{
	struct indexed_record *at = records.next;

	*runs = 0;
	do {
		at += at->sorted_count;
		++*runs;
	} while (at < records.end && at[-1].offset + at[-1].size == at->offset);
	return (struct indexed_records){ records.next, at };
}

static int by_time(const void *left, const void *right)
{
	const struct indexed_record *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

void indexed_records_sort(struct indexed_records records)
{
	qsort(records.next, (size_t)(records.end - records.next), sizeof(*records.next), by_time);
	for (struct indexed_record *each = records.next; each < records.end; each++) {
		each->sorted_count = each + 1 < records.end ? 2 : 1;
		each->thread_count = 1;
	}
	sum_counts(records.next, records.end);
}
