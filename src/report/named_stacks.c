// SPDX-License-Identifier: GPL-2.0-only
/*
 * A merge sort that remembers how much each stack shares with the one before. With qsort(), every
 * comparison would go through the dozens of frames that most stacks have in common.
 */
#include "report/named_stacks.h"

#include <stdlib.h>

#include "base/bytes.h"

/* How many frames have the same names, of which `depth` are known to. */
static u32 common_depth(const struct named_stack *a, const struct named_stack *b, u32 depth)
{
	const u32 most = MIN(a->depth, b->depth);

	/* Most stacks share dozens of frames, so four are compared at once. */
	for (const u64 names = (BIT(32) + 1) * (UINT32_MAX << FRAME_KIND_BITS); depth + 4 <= most;
	     depth += 4)
		if (((load_u64(a->frames + depth, false) ^ load_u64(b->frames + depth, false)) |
		     (load_u64(a->frames + depth + 2, false) ^
		      load_u64(b->frames + depth + 2, false))) &
		    names)
			break;
	while (depth < most && !((a->frames[depth] ^ b->frames[depth]) >> FRAME_KIND_BITS))
		depth++;
	return depth;
}

/*
 * Whether `a` goes before `b`. The `shared` of both is with the stack that went last, and
 * afterwards that of the one that stays is with the one that goes.
 */
static bool goes_first(struct named_stack *a, struct named_stack *b)
{
	if (a->shared != b->shared)
		return a->shared > b->shared;

	const u32 depth = common_depth(a, b, a->shared);
	const bool is_first =
		depth == a->depth || (depth < b->depth && a->frames[depth] < b->frames[depth]);

	(is_first ? b : a)->shared = depth;
	return is_first;
}

/* Both halves are sorted. `spare` has room for the first. */
static void merge_halves(struct named_stack *first, struct named_stack *second,
			 const struct named_stack *end, struct named_stack *spare)
{
	const struct named_stack *spare_end = spare + (second - first);

	memcpy(spare, first, (size_t)(second - first) * sizeof(*first));
	while (spare < spare_end)
		*first++ = second == end || goes_first(spare, second) ? *spare++ : *second++;
}

bool named_stacks_sort(struct named_stack *stacks, size_t count)
{
	struct named_stack *spare = malloc((count + 1) * sizeof(*spare));

	if (!spare)
		return false;
	for (size_t half = 1; half < count; half *= 2)
		for (size_t at = 0; at + half < count; at += 2 * half)
			merge_halves(stacks + at, stacks + at + half,
				     stacks + MIN(at + 2 * half, count), spare);
	free(spare);
	return true;
}
