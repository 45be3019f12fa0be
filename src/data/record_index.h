/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the records of a block are, and their times. With it, samples can be put in order and
 * handed to workers by the hundred, and nothing looks at each until a worker does.
 */
#ifndef PTD_DATA_RECORD_INDEX_H
#define PTD_DATA_RECORD_INDEX_H

#include "data/recording.h"

/* The counts include the record itself, and end where the records stop following on in time. */
struct indexed_record {
	u64 time;
	u32 offset;	  /* in the block */
	u32 attr;	  /* the index of its event, if it is a plain sample */
	u16 sorted_count; /* of the records from here on */
	u16 plain_count;  /* of those, the plain samples at their start; see is_plain_sample() */
	u16 thread_count; /* and of those, the ones of this thread */
	u16 size;
	u64 thread; /* the bytes of its pid and tid, not swapped; all ones if it has none */
};

struct indexed_records {
	struct indexed_record *next, *end;
};

/* One allocation, for free(). A block frees those in its list once it is dropped. */
struct record_index {
	struct record_index *next;
	size_t count;
	struct indexed_record records[];
};

/* Whether the record is one that is put in time order. perf's own have a time of 0 or all ones. */
static inline bool record_is_orderable(const struct ptd_record *record)
{
	u64 time = record_time(record);

	return time && time != UINT64_MAX && !record->malformed;
}

/*
 * Lists the orderable records from `start` on, as far as they are whole before `end`, and until one
 * that can change how the rest are read. With `takes_all`, it lists the kernel's other records too.
 * NULL if memory ran out.
 */
struct record_index *record_index_new(const struct recording *recording, const u8 *bytes,
				      size_t start, size_t end, bool takes_all);

/* The records from the first on that have nothing between them, and in how many sorted runs. */
struct indexed_records indexed_records_adjacent(struct indexed_records records, size_t *runs);

/* Makes one sorted run of them. Records with one time keep their order. */
void indexed_records_sort(struct indexed_records records);

#endif
