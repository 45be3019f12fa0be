// SPDX-License-Identifier: GPL-2.0-only
/* The public writer, used as a program outside the library would use it. */
#include <ptdump/writer.h>

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "unit.h"

#define TRACE "testdata/synthetic/ptw-basic/perf.data"
#define OWN_TYPE 200

struct counts {
	size_t records;
	size_t rounds;
	size_t own;
	size_t trailing_bytes;
};

static int count_record(void *ctx, const struct ptd_record *record)
{
	struct counts *counts = ctx;

	counts->records += ptd_record_type(record) != PTD_RECORD_COMPRESSED;
	counts->rounds += ptd_record_type(record) == PTD_RECORD_FINISHED_ROUND;
	counts->own += ptd_record_type(record) == OWN_TYPE;
	return 0;
}

static int count_trailing(void *ctx, const struct ptd_record *record)
{
	size_t size;

	ptd_record_trailing_data(record, &size);
	((struct counts *)ctx)->trailing_bytes += size;
	return 0;
}

static struct ptd_session *open_session(const char *path)
{
	struct ptd_session *session;

	assert_int_equal(ptd_session_open(path, NULL, &session), 0);
	return session;
}

static struct counts count(struct ptd_session *session)
{
	const struct ptd_tool tool = { .size = sizeof(tool),
				       .other = count_record,
				       .trailing_data = count_trailing };
	struct counts counts = { 0 };

	assert_int_equal(ptd_session_run(session, &tool, &counts), 0);
	return counts;
}

static int drop(void *ctx __attribute__((unused)),
		const struct ptd_record *record __attribute__((unused)))
{
	return 0;
}

TEST(a_tool_drops_and_adds_records)
{
	const struct ptd_tool tool = { .size = sizeof(tool),
				       .other = ptd_writer_copy,
				       .trailing_data = ptd_writer_copy,
				       .finished_round = drop,
				       .idle = ptd_writer_flush };
	const struct ptd_writer_options options = { .size = sizeof(options),
						    .byte_order = PTD_BYTE_ORDER_BIG,
						    .compression = 3 };
	const struct perf_event_header own = { .type = OWN_TYPE, .size = sizeof(own) };
	struct ptd_session *input = open_session(TRACE);
	struct ptd_writer *writer;
	char path[] = "/tmp/writer_test-XXXXXX";

	close(mkstemp(path));
	assert_int_equal(ptd_writer_open(input, path, &options, &writer), 0);
	assert_int_equal(ptd_session_run(input, &tool, writer), 0);
	assert_int_equal(ptd_writer_add(writer, &own, sizeof(own)), 0);
	assert_int_equal(ptd_writer_commit(writer), 0);
	ptd_writer_close(writer);

	struct ptd_session *output = open_session(path);
	struct counts before = count(input), after = count(output);

	unlink(path);
	assert_true(before.rounds && before.trailing_bytes);
	assert_int_equal(after.records, before.records - before.rounds + 1);
	assert_int_equal(after.own, 1);
	assert_int_equal(after.trailing_bytes, before.trailing_bytes);
	assert_true(ptd_session_is_big_endian(output));
	assert_string_equal(ptd_session_event_name(output, 1), ptd_session_event_name(input, 1));
	ptd_session_close(output);
	ptd_session_close(input);
}

TEST(misuse_is_refused)
{
	const struct ptd_tool forgetful = { .size = sizeof(forgetful), .other = ptd_writer_copy };
	const struct ptd_writer_options bad = { .size = sizeof(bad), .container = 9 };
	const struct perf_event_header short_comm = { .type = PTD_RECORD_COMM, .size = 8 };
	struct ptd_session *input = open_session(TRACE);
	struct ptd_writer *writer;
	FILE *file = tmpfile();

	assert_int_equal(ptd_writer_open_fd(input, fileno(file), "file", &bad, &writer),
			 PTD_E_ARGUMENT);
	assert_null(writer);
	assert_int_equal(ptd_writer_open_fd(input, fileno(file), "file", NULL, &writer), 0);
	assert_int_equal(ptd_writer_add(writer, &short_comm, 4), PTD_E_ARGUMENT);
	assert_int_equal(ptd_writer_add(writer, &short_comm, 8), PTD_E_ARGUMENT);
	assert_int_equal(ptd_session_run(input, &forgetful, writer), PTD_E_IO);
	ptd_writer_close(writer);
	ptd_session_close(input);
	fclose(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tool_drops_and_adds_records),
		cmocka_unit_test(misuse_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
