// SPDX-License-Identifier: GPL-2.0-only
#include "calls/profile.h"

#define BITS_PER_PASS 6

struct __attribute__((packed)) timing {
	u64 duration;
	u32 place;
};

/* The quantile is the duration of this rank, from 1, among the 2^bits values from `low` up. */
struct quantile_search {
	u64 low;
	u64 rank;
	unsigned int bits;
	u64 counts[1 << BITS_PER_PASS];
};

static struct function_profile *entry_for(struct profile *profile, const struct function *function)
{
	while (profile->places.count <= function->number)
		if (!vec_push(&profile->places, 0))
			return NULL;

	u32 *place = &profile->places.items[function->number];

	if (!*place) {
		if (!vec_push(&profile->functions,
			      (struct function_profile){ .function = function, .min = UINT64_MAX }))
			return NULL;
		*place = (u32)profile->functions.count;
	}
	return &profile->functions.items[*place - 1];
}

static bool has_entry_for(const struct profile *profile, const struct function *function)
{
	return function->number < profile->places.count && profile->places.items[function->number];
}

int profile_add(struct profile *profile, const struct call *call, struct error *err)
{
	if (unlikely(profile->functions.count == PROFILE_FUNCTIONS_MAX) &&
	    !has_entry_for(profile, call->function))
		return error_fail(
			err, PTD_E_LIMIT,
			"more than %d functions are called, which is the limit of a summary",
			PROFILE_FUNCTIONS_MAX);

	struct function_profile *entry = entry_for(profile, call->function);

	if (!entry)
		return error_nomem(err);
	entry->count++;
	entry->unreturned += !call->returned;
	if (!call_has_duration(call))
		return 0;
	entry->timed++;
	entry->total += call->span;
	entry->self += call->span - call->in_callees;
	entry->min = MIN(entry->min, call->span);
	entry->max = MAX(entry->max, call->span);
	entry->magnitudes[call->span ? 64 - __builtin_clzll(call->span) : 0]++;

	const struct timing timing = { call->span, (u32)(entry - profile->functions.items) };

	return spill_buf_append(&profile->durations, &timing, sizeof(timing), err);
}

/* The bucket that holds `*rank`, which becomes a rank within that bucket. */
static unsigned int bucket_of_rank(const u64 *counts, u64 *rank)
{
	unsigned int bucket = 0;

	for (; *rank > counts[bucket]; bucket++)
		*rank -= counts[bucket];
	return bucket;
}

static void start_search(struct quantile_search *search, const struct function_profile *entry,
			 enum quantile quantile)
{
	static const u64 percents[QUANTILES] = { [MEDIAN] = 50, [P99] = 99 };

	search->rank = (entry->timed * percents[quantile] + 99) / 100;

	unsigned int magnitude = bucket_of_rank(entry->magnitudes, &search->rank);

	search->low = magnitude_floor(magnitude);
	search->bits = magnitude ? magnitude - 1 : 0;
}

static unsigned int bucket_bits(const struct quantile_search *search)
{
	return search->bits - MIN(search->bits, BITS_PER_PASS);
}

static void tally(struct quantile_search *search, u64 duration)
{
	if (search->bits && !((duration - search->low) >> search->bits))
		search->counts[(duration - search->low) >> bucket_bits(search)]++;
}

static int tally_all(struct spill_buf *durations, struct quantile_search *searches,
		     struct error *err)
{
	struct timing timings[1024];

	for (u64 offset = 0; offset < durations->size; offset += sizeof(timings)) {
		size_t size = MIN(sizeof(timings), durations->size - offset);
		int result = spill_buf_read(durations, timings, size, offset, err);

		if (result)
			return result;
		for (size_t i = 0; i < size / sizeof(*timings); i++)
			for (size_t q = 0; q < QUANTILES; q++)
				tally(&searches[(size_t)timings[i].place * QUANTILES + q],
				      timings[i].duration);
	}
	return 0;
}

/* Returns whether it needs another pass. */
static bool narrow(struct quantile_search *search)
{
	if (!search->bits)
		return false;
	search->bits = bucket_bits(search);
	search->low += (u64)bucket_of_rank(search->counts, &search->rank) << search->bits;
	memset(search->counts, 0, sizeof(search->counts));
	return search->bits;
}

static int by_total(const void *left, const void *right)
{
	const struct function_profile *a = left, *b = right;

	return a->total != b->total ? COMPARE(b->total, a->total)
				    : strcmp(a->function->name, b->function->name);
}

int profile_finish(struct profile *profile, struct error *err)
{
	size_t count = profile->functions.count * QUANTILES;
	struct quantile_search *searches = calloc(count + 1, sizeof(*searches));
	int result = 0;

	if (!searches)
		return error_nomem(err);
	for (size_t i = 0; i < count; i++)
		start_search(&searches[i], &profile->functions.items[i / QUANTILES], i % QUANTILES);
	for (bool again = true; again;) {
		result = tally_all(&profile->durations, searches, err);
		again = false;
		for (size_t i = 0; i < count && !result; i++)
			again |= narrow(&searches[i]);
	}
	for (size_t i = 0; i < count; i++)
		profile->functions.items[i / QUANTILES].quantiles[i % QUANTILES] = searches[i].low;
	free(searches);
	vec_sort(&profile->functions, by_total);
	return result;
}

void profile_free(struct profile *profile)
{
	vec_free(&profile->functions);
	vec_free(&profile->places);
	spill_buf_free(&profile->durations);
}
