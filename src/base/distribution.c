// SPDX-License-Identifier: GPL-2.0-only
#include "base/distribution.h"

#include <inttypes.h>

#define SIGN BIT(63)
#define FRACTION_BITS 52 /* of a double */
#define BUCKET_BITS 7
#define BUCKETS (1 << BUCKET_BITS)
#define RADIX_SORT_MIN 128

/* The numbers of one histogram bin. */
struct magnitude {
	__int128 sum; /* of their mantissas, which have one scale and so add up exactly */
	u64 greatest;
	struct bucket {
		u64 count;
		u64 least;
	} buckets[BUCKETS];
};

struct number_parts {
	int bin;
	unsigned int bucket;
	__int128 mantissa; /* with its sign; an integer is its own */
};

static u64 key_of(enum number_kind kind, u64 number)
{
	if (kind == NUMBER_DOUBLE && number & SIGN)
		return ~number;
	return kind == NUMBER_UNSIGNED ? number : number ^ SIGN;
}

static u64 number_of(enum number_kind kind, u64 key)
{
	if (kind == NUMBER_DOUBLE && !(key & SIGN))
		return ~key;
	return kind == NUMBER_UNSIGNED ? key : key ^ SIGN;
}

static ALWAYS_INLINE struct number_parts split(enum number_kind kind, u64 number)
{
	bool is_negative = kind != NUMBER_UNSIGNED && number & SIGN;
	u64 size = kind == NUMBER_DOUBLE ? number & ~SIGN : is_negative ? -number : number;
	struct number_parts parts = { .mantissa = size };

	if (!size)
		return parts;
	if (kind == NUMBER_DOUBLE) {
		u64 exponent = size >> FRACTION_BITS;

		parts.bin = (int)exponent + 1;
		parts.bucket = (size >> (FRACTION_BITS - BUCKET_BITS)) % BUCKETS;
		parts.mantissa = zero_extend(size, FRACTION_BITS) | (u64) !!exponent
									    << FRACTION_BITS;
	} else {
		int zeros = __builtin_clzll(size);

		parts.bin = 64 - zeros;
		parts.bucket = (size << zeros >> (63 - BUCKET_BITS)) % BUCKETS;
	}
	if (!is_negative)
		return parts;
	return (struct number_parts){ -parts.bin, BUCKETS - 1 - parts.bucket, -parts.mantissa };
}

/* The edge of a bin that is nearest to zero, or farthest from it. */
static u64 bin_edge(enum number_kind kind, int index, bool is_far)
{
	unsigned int bits = (unsigned int)abs(index);

	if (!bits)
		return 0;
	if (kind == NUMBER_DOUBLE) {
		u64 size = ((u64)(bits - !is_far) << FRACTION_BITS) - is_far;

		return MAX(size, 1) | (index < 0 ? SIGN : 0);
	}

	u64 size = is_far ? UINT64_MAX >> (64 - MIN(bits, 64)) : BIT(MIN(bits, 64) - 1);

	return index < 0 ? -MIN(size, SIGN) : size;
}

u64 histogram_bin_from(enum number_kind kind, int index)
{
	return bin_edge(kind, index, index < 0);
}

u64 histogram_bin_to(enum number_kind kind, int index)
{
	return bin_edge(kind, index, index > 0);
}

static struct magnitude *magnitude_at(struct distribution *set, u64 bin)
{
	struct magnitude *magnitude = idmap_get(&set->magnitudes, bin);

	if (likely(magnitude))
		return magnitude;
	magnitude = calloc(1, sizeof(*magnitude));
	if (magnitude && idmap_put(&set->magnitudes, bin, magnitude))
		return magnitude;
	free(magnitude);
	return NULL;
}

static void add_to_bucket(struct bucket *bucket, u64 count, u64 least)
{
	if (count && (!bucket->count || least < bucket->least))
		bucket->least = least;
	bucket->count += count;
}

static bool count_key(struct distribution *set, u64 key)
{
	struct number_parts parts = split(set->kind, number_of(set->kind, key));
	struct magnitude *magnitude = magnitude_at(set, (u64)parts.bin);

	if (!magnitude)
		return false;
	magnitude->sum += parts.mantissa;
	magnitude->greatest = MAX(magnitude->greatest, key);
	add_to_bucket(&magnitude->buckets[parts.bucket], 1, key);
	return true;
}

static bool move_to_buckets(struct distribution *set)
{
	set->is_bucketed = true;
	vec_for_each(key, &set->keys)
		if (!count_key(set, *key))
			return false;
	vec_free(&set->keys);
	return true;
}

bool distribution_add(struct distribution *set, u64 number)
{
	u64 key = key_of(set->kind, number);

	set->count++;
	if (set->is_bucketed)
		return count_key(set, key);
	return vec_push(&set->keys, key) &&
	       (set->count <= DISTRIBUTION_EXACT_MAX || move_to_buckets(set));
}

static bool merge_buckets(struct distribution *whole, const struct distribution *part)
{
	idmap_for_each(slot, &part->magnitudes) {
		const struct magnitude *from = slot->value;
		struct magnitude *to = magnitude_at(whole, slot->key);

		if (!to)
			return false;
		to->sum += from->sum;
		to->greatest = MAX(to->greatest, from->greatest);
		for (size_t i = 0; i < BUCKETS; i++)
			add_to_bucket(&to->buckets[i], from->buckets[i].count,
				      from->buckets[i].least);
	}
	return true;
}

bool distribution_merge(struct distribution *whole, struct distribution *part)
{
	bool has_memory = vec_reserve(&whole->keys, part->keys.count);

	if (has_memory && part->keys.count) {
		memcpy(whole->keys.items + whole->keys.count, part->keys.items,
		       part->keys.count * sizeof(u64));
		whole->keys.count += part->keys.count;
	}
	whole->count += part->count;
	if (has_memory && whole->count > DISTRIBUTION_EXACT_MAX)
		has_memory = move_to_buckets(whole) && merge_buckets(whole, part);
	distribution_free(part);
	part->is_bucketed = whole->is_bucketed;
	return has_memory;
}

void distribution_free(struct distribution *set)
{
	idmap_for_each(slot, &set->magnitudes)
		free(slot->value);
	idmap_free(&set->magnitudes);
	vec_free(&set->keys);
	*set = (struct distribution){ .kind = set->kind };
}

static int compare_keys(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)left, *(const u64 *)right);
}

/* A radix sort over the bytes that differ, since qsort() costs more than decoding the events. */
static bool sort_keys(struct distribution *set)
{
	size_t count = set->keys.count;

	if (count < RADIX_SORT_MIN) {
		vec_sort(&set->keys, compare_keys);
		return true;
	}

	u64 *from = set->keys.items, *to = calloc(count, sizeof(*to)), differing = 0;

	if (!to)
		return false;
	for (size_t i = 0; i < count; i++)
		differing |= from[i] ^ from[0];
	for (unsigned int shift = 0; shift < 64; shift += 8) {
		size_t starts[UINT8_MAX + 2] = { 0 };
		u64 *sorted = to;

		if (!(u8)(differing >> shift))
			continue;
		for (size_t i = 0; i < count; i++)
			starts[(u8)(from[i] >> shift) + 1]++;
		for (size_t digit = 1; digit <= UINT8_MAX; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			sorted[starts[(u8)(from[i] >> shift)]++] = from[i];
		to = from;
		from = sorted;
	}
	free(to);
	set->keys.items = from;
	set->keys.capacity = count;
	return true;
}

/* Takes a set's numbers in ascending order. */
struct summary_walk {
	const struct distribution *set;
	struct distribution_summary *summary;
	u64 seen;
	long double total;
};

static bool pass_numbers(struct summary_walk *walk, int bin, u64 number, u64 count)
{
	struct distribution_summary *summary = walk->summary;
	const struct {
		u64 percent, *value;
	} ranks[] = { { 50, &summary->p50 }, { 90, &summary->p90 }, { 99, &summary->p99 } };

	if (!walk->seen)
		summary->min = number;
	/* Each is overwritten until the numbers that were seen have reached its rank. */
	for (size_t i = 0; i < ARRAY_SIZE(ranks); i++)
		if (walk->seen * 100 < walk->set->count * ranks[i].percent)
			*ranks[i].value = number;
	walk->seen += count;
	if ((!summary->bins.count || vec_last(&summary->bins)->index != bin) &&
	    !vec_push(&summary->bins, (struct histogram_bin){ bin, 0 }))
		return false;
	vec_last(&summary->bins)->count += count;
	return true;
}

static void add_to_sum(struct summary_walk *walk, int bin, __int128 mantissas)
{
	const int exponent_bias = 1023;

	if (walk->set->kind != NUMBER_DOUBLE)
		walk->summary->sum += mantissas;
	else
		walk->total +=
			__builtin_ldexpl((long double)mantissas,
					 MAX(abs(bin) - 1, 1) - exponent_bias - FRACTION_BITS);
}

static bool pass_keys(struct summary_walk *walk)
{
	const struct distribution *set = walk->set;

	vec_for_each(key, &set->keys) {
		u64 number = walk->summary->max = number_of(set->kind, *key);
		struct number_parts parts = split(set->kind, number);

		add_to_sum(walk, parts.bin, parts.mantissa);
		if (!pass_numbers(walk, parts.bin, number, 1))
			return false;
	}
	return true;
}

static bool pass_buckets(struct summary_walk *walk)
{
	const struct distribution *set = walk->set;
	const int last_bin = 1 << (63 - FRACTION_BITS);

	for (int bin = -last_bin; bin <= last_bin; bin++) {
		const struct magnitude *magnitude = idmap_get(&set->magnitudes, (u64)bin);

		if (!magnitude)
			continue;
		add_to_sum(walk, bin, magnitude->sum);
		walk->summary->max = number_of(set->kind, magnitude->greatest);
		for (const struct bucket *each = magnitude->buckets;
		     each < magnitude->buckets + BUCKETS; each++)
			if (each->count &&
			    !pass_numbers(walk, bin, number_of(set->kind, each->least),
					  each->count))
				return false;
	}
	return true;
}

bool distribution_summarize(struct distribution *set, struct distribution_summary *summary)
{
	struct summary_walk walk = { .set = set, .summary = summary };

	*summary = (struct distribution_summary){ .bins = summary->bins };
	summary->bins.count = 0;
	if (set->is_bucketed ? !pass_buckets(&walk) : !sort_keys(set) || !pass_keys(&walk))
		return false;
	walk.total += (long double)summary->sum;
	summary->real_sum = (double)walk.total;
	summary->mean = set->count ? (double)(walk.total / set->count) : 0;
	return true;
}

void buf_distribution_sum(struct buf *out, enum number_kind kind,
			  const struct distribution_summary *summary)
{
	const u64 nineteen_digits = 10000000000000000000U;
	unsigned __int128 size = summary->sum < 0 ? -summary->sum : summary->sum;

	if (kind == NUMBER_DOUBLE) {
		buf_printf(out, "%.15g", summary->real_sum);
		return;
	}
	buf_puts(out, summary->sum < 0 ? "-" : "");
	if (size < nineteen_digits)
		buf_unsigned(out, (u64)size);
	else
		buf_printf(out, "%" PRIu64 "%019" PRIu64, (u64)(size / nineteen_digits),
			   (u64)(size % nineteen_digits));
}
