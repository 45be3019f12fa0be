// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/overlap.h"

#include "intel-pt/psb.h"

#define PADDING_MAX 7
#define WINDOW (16 * KIB)
#define NOWHERE UINT64_MAX

/* Comparing whole segments is the fallback without TSC; this bounds it on repetitive data. */
#define COMPARISONS_MAX 64

/* A search through two pieces. The first failure to read sticks, and ends it. */
struct overlap_search {
	const struct aux_index *trace;
	struct error *err;
	int result;
	u8 bytes[2][WINDOW + PSB_GROUP_MAX + PACKET_SIZE_MAX];
};

struct psb {
	u64 at; /* or NOWHERE */
	u64 tsc;
	bool has_tsc;
};

static size_t load(struct overlap_search *search, int buffer, const struct piece_row *piece, u64 at,
		   size_t size)
{
	size = (size_t)MIN(size, piece->size - at);
	if (!search->result)
		search->result = piece_read(search->trace, piece, at, search->bytes[buffer], size,
					    search->err);
	return search->result ? 0 : size;
}

static struct psb next_psb(struct overlap_search *search, const struct piece_row *piece, u64 from)
{
	for (size_t step = 2 * KIB; from < piece->size && !search->result;
	     from += step, step = MIN(2 * step, WINDOW)) {
		const u8 *start = search->bytes[0],
			 *end = start + load(search, 0, piece, from, step + PSB_GROUP_MAX);
		const u8 *found = psb_find(search->trace->simd, start, end);

		if (found && found < start + step) {
			struct psb psb = { .at = from + (u64)(found - start) };

			psb.has_tsc = psb_tsc(found, end, &psb.tsc);
			return psb;
		}
	}
	return (struct psb){ .at = NOWHERE };
}

static struct psb last_timed_psb(struct overlap_search *search, const struct piece_row *piece)
{
	struct psb last = { .at = NOWHERE };

	for (u64 reach = 4 * KIB, searched = 0; !last.has_tsc && searched < piece->size;
	     searched = reach, reach *= 4)
		for (struct psb psb =
			     next_psb(search, piece, piece->size - MIN(reach, piece->size));
		     psb.at != NOWHERE; psb = next_psb(search, piece, psb.at + PSB_SIZE))
			if (psb.has_tsc)
				last = psb;
	return last;
}

/* Whether the pieces agree from these places to the end of either, apart from padding. */
static bool agree(struct overlap_search *search, const struct piece_row *old, u64 old_at,
		  const struct piece_row *new, u64 new_at, struct aux_overlap *overlap)
{
	for (size_t step = PSB_GROUP_MAX; old_at < old->size && new_at < new->size; step = WINDOW) {
		size_t old_size = load(search, 0, old, old_at, step),
		       new_size = load(search, 1, new, new_at, step);
		size_t same = 0;

		while (same < MIN(old_size, new_size) &&
		       search->bytes[0][same] == search->bytes[1][same])
			same++;
		old_at += same;
		new_at += same;
		if (same < step)
			break;
	}

	u64 old_left = old->size - old_at, new_left = new->size - new_at;
	u8 *rest = search->bytes[0];

	if (old_left <= PADDING_MAX && load(search, 0, old, old_at, old_left) == old_left &&
	    search->trace->simd->skip_zeros(rest, rest + old_left) == rest + old_left)
		*overlap = (struct aux_overlap){ true, new_at, old_left };
	else if (new_left <= PADDING_MAX)
		*overlap = (struct aux_overlap){ true, new->size, 0 };
	return overlap->joins;
}

static void match_by_tsc(struct overlap_search *search, const struct piece_row *old,
			 struct psb anchor, const struct piece_row *new,
			 struct aux_overlap *overlap)
{
	struct psb psb = next_psb(search, new, 0);
	bool is_repeat = false;

	for (; psb.at != NOWHERE; psb = next_psb(search, new, psb.at + PSB_SIZE)) {
		s64 later = sign_extend(psb.tsc - anchor.tsc, 56);

		if (!psb.has_tsc)
			continue;
		if (later > 0 || (!later && agree(search, old, anchor.at, new, psb.at, overlap)))
			break;
		is_repeat = true;
	}
	if (!overlap->joins && is_repeat)
		overlap->repeated = MIN(psb.at, new->size);
}

static void match_by_bytes(struct overlap_search *search, const struct piece_row *old,
			   const struct piece_row *new, struct aux_overlap *overlap)
{
	struct psb first = next_psb(search, new, 0);
	int long_comparisons = 0;

	for (struct psb psb = next_psb(search, old, 0);
	     first.at != NOWHERE && psb.at != NOWHERE && long_comparisons < COMPARISONS_MAX;
	     psb = next_psb(search, old, psb.at + PSB_SIZE)) {
		/* A bare PSB at the very end matches anything. */
		if (old->size - psb.at < 2 * PSB_SIZE ||
		    agree(search, old, psb.at, new, first.at, overlap))
			return;
		long_comparisons += load(search, 0, old, psb.at, WINDOW) ==
					    load(search, 1, new, first.at, WINDOW) &&
				    !memcmp(search->bytes[0], search->bytes[1], WINDOW);
	}
}

int overlap_find(const struct aux_index *trace, const struct piece_row *old,
		 const struct piece_row *new, struct aux_overlap *overlap, struct error *err)
{
	struct overlap_search search = { .trace = trace, .err = err };
	struct psb anchor = { .at = NOWHERE };

	*overlap = (struct aux_overlap){ 0 };
	if (trace->config.tsc)
		anchor = last_timed_psb(&search, old);
	if (anchor.has_tsc)
		match_by_tsc(&search, old, anchor, new, overlap);
	else
		match_by_bytes(&search, old, new, overlap);
	return search.result;
}
