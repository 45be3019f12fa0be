/* SPDX-License-Identifier: GPL-2.0-only */
/* A binary heap for merging: the entry with the lowest time, and then rank, is at index 0. */
#ifndef PTD_BASE_HEAP_H
#define PTD_BASE_HEAP_H

#include "base/util.h"

struct heap_entry {
	u64 time;
	u64 rank;
	void *value;
};

static inline bool heap_before(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->time < b->time || (a->time == b->time && a->rank < b->rank);
}

/* Puts the entry at index `at` in its place, after it has become later. */
static inline void heap_sink(struct heap_entry *heap, size_t count, size_t at)
{
	if (at >= count)
		return;

	struct heap_entry sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap_before(&heap[child + 1], &heap[child]);
		if (!heap_before(&heap[child], &sinking))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

/* Puts the entry at index `at` in its place, after it was appended. */
static inline void heap_rise(struct heap_entry *heap, size_t at)
{
	struct heap_entry rising = heap[at];

	for (; at && heap_before(&rising, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = rising;
}

static inline void heap_build(struct heap_entry *heap, size_t count)
{
	for (size_t at = count / 2; at--;)
		heap_sink(heap, count, at);
}

/* There must be room for one more. */
static inline void heap_push(struct heap_entry *heap, size_t *count, struct heap_entry entry)
{
	heap[*count] = entry;
	heap_rise(heap, (*count)++);
}

static inline void heap_pop(struct heap_entry *heap, size_t *count)
{
	heap[0] = heap[--*count];
	heap_sink(heap, *count, 0);
}

/* The latest time at which the first entry would still be the first. */
static inline u64 heap_lead(const struct heap_entry *heap, size_t count)
{
	if (count < 2)
		return UINT64_MAX;

	const struct heap_entry *second =
		&heap[count > 2 && heap_before(&heap[2], &heap[1]) ? 2 : 1];

	return second->time - (second->rank < heap[0].rank);
}

#endif
