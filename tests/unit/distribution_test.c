// SPDX-License-Identifier: GPL-2.0-only
#include "base/distribution.h"

#include <string.h>

#include "unit.h"

static u64 bits_of(double value)
{
	u64 bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

/* `first`, `first` + `step`, ..., shuffled and dealt to `parts` sets that are merged twice. */
static struct distribution_summary summarize_series(s64 first, s64 step, u64 count,
						    enum number_kind kind, size_t parts)
{
	struct distribution sets[4], whole = { .kind = kind };
	struct distribution_summary summary = { 0 };

	for (size_t i = 0; i < parts; i++)
		sets[i] = whole;
	for (u64 i = 0; i < count; i++) {
		s64 value = first + step * (s64)(i * 7919 % count);

		assert_true(distribution_add(&sets[i % parts], kind == NUMBER_DOUBLE
								       ? bits_of((double)value / 10)
								       : (u64)value));
		if (i == count / 2 || i + 1 == count)
			for (size_t part = 0; part < parts; part++)
				assert_true(distribution_merge(&whole, &sets[part]));
	}
	assert_int_equal(whole.count, count);
	assert_true(distribution_summarize(&whole, &summary));
	distribution_free(&whole);
	return summary;
}

TEST(nearest_ranks_are_exact_up_to_the_limit)
{
	const u64 cases[][4] = { { 1, 1, 1, 1 }, { 3, 2, 3, 3 }, { 100000, 50000, 90000, 99000 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		u64 count = cases[i][0];
		struct distribution_summary got = summarize_series(1, 1, count, NUMBER_UNSIGNED, 3);

		assert_true(got.min == 1 && got.max == count && got.sum == count * (count + 1) / 2);
		assert_true(got.p50 == cases[i][1] && got.p90 == cases[i][2] &&
			    got.p99 == cases[i][3]);
		vec_free(&got.bins);
	}
}

TEST(past_the_limit_only_percentiles_are_rounded)
{
	struct distribution_summary got = summarize_series(-299999, 1, 400000, NUMBER_SIGNED, 4);

	assert_true((s64)got.min == -299999 && got.max == 100000);
	assert_true(got.sum == -199999LL * 200000 && got.mean == -99999.5);
	assert_in_range(-got.p50, 100000, 100800);
	assert_in_range(got.p90, 59520, 60000);
	assert_in_range(got.p99, 95232, 96000);
	vec_for_each(bin, &got.bins)
		assert_int_equal(
			bin->count,
			MIN((s64)histogram_bin_to(NUMBER_SIGNED, bin->index), 100000) -
				MAX((s64)histogram_bin_from(NUMBER_SIGNED, bin->index), -299999) +
				1);
	vec_free(&got.bins);
}

TEST(a_sum_of_doubles_does_not_depend_on_the_order)
{
	for (u64 count = 1000; count <= 300000; count *= 300) {
		struct distribution_summary one = summarize_series(-7, 3, count, NUMBER_DOUBLE, 1);
		struct distribution_summary four = summarize_series(-7, 3, count, NUMBER_DOUBLE, 4);
		double error = one.mean / ((-7 + 1.5 * (double)(count - 1)) / 10) - 1;

		assert_true(one.real_sum == four.real_sum && one.p90 == four.p90);
		assert_true(one.min == bits_of(-0.7) && error * error < 1e-28);
		assert_true(histogram_bin_to(NUMBER_DOUBLE, one.bins.items[0].index) ==
			    bits_of(-0.5));
		vec_free(&one.bins);
		vec_free(&four.bins);
	}
}

TEST(the_ends_of_the_range)
{
	struct distribution_summary high = summarize_series(-1, 0, 200000, NUMBER_UNSIGNED, 1);
	struct distribution_summary low = summarize_series(INT64_MIN, 0, 2, NUMBER_SIGNED, 1);

	assert_true(high.sum == (__int128)UINT64_MAX * 200000 && high.p50 == UINT64_MAX);
	assert_true(histogram_bin_to(NUMBER_UNSIGNED, high.bins.items[0].index) == UINT64_MAX);
	assert_true(low.sum == (__int128)INT64_MIN * 2);
	assert_true((s64)histogram_bin_from(NUMBER_SIGNED, low.bins.items[0].index) == INT64_MIN);
	vec_free(&high.bins);
	vec_free(&low.bins);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nearest_ranks_are_exact_up_to_the_limit),
		cmocka_unit_test(past_the_limit_only_percentiles_are_rounded),
		cmocka_unit_test(a_sum_of_doubles_does_not_depend_on_the_order),
		cmocka_unit_test(the_ends_of_the_range),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
