// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/flow/patches.h"

#define SMALL_CHANGE_MAX (8 * PATCH_PAGE_SIZE)

/* A search gives up after this many changes to other addresses, and so ends the range early. */
#define SEARCH_STEPS_MAX 256

static int compare_changes(const void *a, const void *b)
{
	const struct page_change *one = a, *other = b;

	return one->page != other->page ? COMPARE(one->page, other->page)
					: COMPARE(one->change.stamp, other->change.stamp);
}

bool patch_times_init(struct patch_times *times, const struct machine *machine)
{
	if (!machine->pokes.by_hash.count)
		return true;
	vec_for_each(change, &machine->code_changes) {
		const bool is_small = change->size <= SMALL_CHANGE_MAX;
		const u64 first = (change->start - INSTRUCTION_SIZE_MAX) / PATCH_PAGE_SIZE;
		const u64 pages =
			is_small ? 1 + ((change->start - INSTRUCTION_SIZE_MAX) % PATCH_PAGE_SIZE +
					INSTRUCTION_SIZE_MAX + change->size) /
						   PATCH_PAGE_SIZE
				 : 1;

		for (u64 i = 0; i < pages; i++)
			if (!vec_push(&times->changes,
				      (struct page_change){ is_small ? first + i : 0, *change }))
				return false;
	}
	vec_sort(&times->changes, compare_changes);
	return true;
}

void patch_times_free(struct patch_times *times)
{
	vec_free(&times->changes);
}

static bool ends_search(const struct page_change *entry, size_t steps, u64 first, u64 size)
{
	return steps == SEARCH_STEPS_MAX || entry->change.start - first < size ||
	       first - entry->change.start < entry->change.size;
}

static void narrow(struct stamp_range *range, const struct patch_times *times,
		   const struct page_change *wanted)
{
	const struct page_change *changes = times->changes.items;
	const u64 first = wanted->change.start, size = wanted->change.size;
	size_t low = 0, high = times->changes.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_changes(&changes[middle], wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i-- && changes[i].page == wanted->page;) {
		if (ends_search(&changes[i], low - i, first, size)) {
			range->since = MAX(range->since, changes[i].change.stamp);
			break;
		}
	}
	for (size_t i = low; i < times->changes.count && changes[i].page == wanted->page; i++) {
		if (ends_search(&changes[i], i - low, first, size)) {
			range->until = MIN(range->until, changes[i].change.stamp);
			break;
		}
	}
}

struct stamp_range patch_times_around(const struct patch_times *times, u64 first, u64 size,
				      u64 stamp)
{
	struct stamp_range range = { 0, UINT64_MAX };

	narrow(&range, times,
	       &(struct page_change){ first / PATCH_PAGE_SIZE, { stamp, first, size } });
	narrow(&range, times, &(struct page_change){ 0, { stamp, first, size } });
	return range;
}
