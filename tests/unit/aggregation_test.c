// SPDX-License-Identifier: GPL-2.0-only
#include "report/aggregation.h"

#include "report/entries.h"
#include "session/session.h"
#include "unit.h"

/* The recording has 333 samples, each at a time of its own. */
static int aggregate_within(size_t size_max, const char *sort, unsigned int jobs)
{
	const struct event_request request = { .jobs = jobs };
	struct ptd_session *session;
	struct aggregation aggregation;
	struct event_setup setup;

	assert_int_equal(ptd_session_open("testdata/orders/before.data", NULL, &session), 0);
	assert_int_equal(event_setup_open(&setup, &session->recording, &request, &session->error),
			 0);
	aggregation_init(&aggregation, &(const struct aggregation_request){ .sort = sort });
	aggregation.size_max = size_max;

	int result = aggregate_events(&aggregation, &setup, SIDE_CURRENT);

	assert_true(!result || strstr(session->error.message, "distinct rows"));
	aggregation_free(&aggregation);
	event_setup_close(&setup);
	ptd_session_close(session);
	return result;
}

TEST(the_limit_is_on_rows_and_not_on_samples)
{
	for (unsigned int jobs = 1; jobs <= 4; jobs *= 4) {
		assert_int_equal(aggregate_within(4 * KIB, "comm,tid", jobs), 0);
		assert_int_equal(aggregate_within(4 * KIB, "time", jobs), PTD_E_LIMIT);
		assert_int_equal(aggregate_within(MIB, "time", jobs), 0);
	}
}

static int list_callees_within(size_t size_max, double percent_limit)
{
	const struct event_request request = { .jobs = 1, .symfs = "testdata/orders/symfs" };
	struct ptd_session *session;
	struct aggregation aggregation;
	struct report report = { .aggregation = &aggregation, .percent_limit = percent_limit };
	struct event_setup setup;

	assert_int_equal(ptd_session_open("testdata/orders/before.data", NULL, &session), 0);
	assert_int_equal(event_setup_open(&setup, &session->recording, &request, &session->error),
			 0);
	aggregation_init(&aggregation, &(const struct aggregation_request){
					       .grouping = GROUP_BY_CALLEES, .function = "main" });
	assert_int_equal(aggregate_events(&aggregation, &setup, SIDE_CURRENT), 0);
	aggregation.size_max = size_max;

	int result = report_list(&report, &session->error);

	assert_true(!result || strstr(session->error.message, "rows of the tree"));
	report_free(&report);
	aggregation_free(&aggregation);
	event_setup_close(&setup);
	ptd_session_close(session);
	return result;
}

TEST(the_limit_on_a_tree_is_on_the_rows_that_are_shown)
{
	assert_int_equal(list_callees_within(MIB, 0), 0);
	assert_int_equal(list_callees_within(KIB, 0), PTD_E_LIMIT);
	assert_int_equal(list_callees_within(KIB, 90), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_limit_is_on_rows_and_not_on_samples),
		cmocka_unit_test(the_limit_on_a_tree_is_on_the_rows_that_are_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
