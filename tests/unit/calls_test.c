// SPDX-License-Identifier: GPL-2.0-only
#include "calls/backlog.h"
#include "calls/pairing.h"
#include "calls/profile.h"
#include "session/session.h"
#include "unit.h"

struct tally {
	u64 entered, left;
};

static int count_entry(void *tally, struct call *call UNUSED, const struct call *caller UNUSED)
{
	((struct tally *)tally)->entered++;
	return 0;
}

static int count_exit(void *tally, const struct call *call UNUSED)
{
	((struct tally *)tally)->left++;
	return 0;
}

/* Returns how many calls began. Each must also end, and give back all that it took. */
static u64 pair_within(size_t size_max, const char *pair, const char *key, int expected)
{
	const struct pairing_request request = { .pairs = { &pair, !!pair, key },
						 .calls_only = true };
	struct tally tally = { 0 };
	const struct call_sink sink = { .ctx = &tally, .enter = count_entry, .leave = count_exit };
	struct ptd_session *session;
	struct pairing pairing;

	assert_int_equal(
		ptd_session_open("testdata/recorded/x86_64/uprobe-recursion.data", NULL, &session),
		0);
	assert_int_equal(pairing_open(&pairing, &session->recording, &request, &session->error), 0);
	pairing.stacks.open_size_max = size_max;
	assert_int_equal(pairing_deliver(&pairing, &sink), expected);
	assert_true(!expected || strstr(session->error.message, "wait for an exit take"));
	assert_int_equal(tally.left, tally.entered);
	assert_int_equal(pairing.stacks.open_size, 0);
	pairing_close(&pairing);
	ptd_session_close(session);
	return tally.entered;
}

/* The recording starts with a recursion, and the first call's fields are past this limit. */
TEST(open_calls_are_limited_with_their_fields)
{
	const size_t one_call = sizeof(struct tracked_call) + 1;
	const char *pair = "fib,fib__return";

	assert_int_equal(pair_within(one_call, NULL, NULL, PTD_E_LIMIT), 1);
	assert_int_equal(pair_within(one_call, pair, NULL, PTD_E_LIMIT), 1);
	assert_int_equal(pair_within(one_call, pair, "tid", PTD_E_LIMIT), 1);
}

TEST(calls_that_ended_do_not_count)
{
	const size_t size_max = 4 * KIB;

	assert_true(pair_within(size_max, NULL, NULL, 0) > size_max / sizeof(struct tracked_call));
}

/* The count is faked, as so many functions would take 300 MB. */
TEST(a_full_summary_takes_only_the_functions_that_it_has)
{
	const struct function known = { .number = 0 }, other = { .number = 1 };
	struct profile profile = { 0 };
	struct error err;

	assert_int_equal(profile_add(&profile, &(const struct call){ .function = &known }, &err),
			 0);
	profile.functions.count = PROFILE_FUNCTIONS_MAX;
	assert_int_equal(profile_add(&profile, &(const struct call){ .function = &other }, &err),
			 PTD_E_LIMIT);
	assert_non_null(strstr(err.message, "500000 functions"));
	assert_int_equal(profile_add(&profile, &(const struct call){ .function = &known }, &err),
			 0);
	assert_int_equal(profile.functions.items[0].count, 2);
	profile_free(&profile);
}

/* Enough rows that their places and their text both spill. The stride is prime. */
TEST(rows_keep_their_order_however_they_are_filled)
{
	const u64 count = 300000, stride = 104729;
	u64 *tickets = calloc(count, sizeof(*tickets)), next = 0;
	struct backlog backlog = { 0 };
	struct buf row = { 0 };
	struct error err;

	assert_non_null(tickets);
	for (u64 i = 0; i < count; i++)
		assert_int_equal(backlog_reserve(&backlog, &tickets[i], &err), 0);
	for (u64 i = 0; i < count; i++, row.size = 0) {
		const u64 number = i * stride % count, words[] = { number, number, number };

		buf_append(&row, words, sizeof(words));
		assert_int_equal(backlog_fill(&backlog, tickets[number], &row, &err), 0);
	}
	for (; next < 3 * count; row.size = 0) {
		assert_int_equal(backlog_take(&backlog, &row, &err), 0);
		assert_true(row.size);
		for (size_t at = 0; at < row.size; at += sizeof(u64))
			assert_int_equal(load_u64((const u8 *)row.data + at, false), next++ / 3);
	}
	buf_free(&row);
	backlog_free(&backlog);
	free(tickets);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(open_calls_are_limited_with_their_fields),
		cmocka_unit_test(calls_that_ended_do_not_count),
		cmocka_unit_test(a_full_summary_takes_only_the_functions_that_it_has),
		cmocka_unit_test(rows_keep_their_order_however_they_are_filled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
