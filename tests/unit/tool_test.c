// SPDX-License-Identifier: GPL-2.0-only
/* Sessions and tools, through the public headers alone. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ptdump/session.h>

#include "unit.h"

#define FUTURE_TYPE 99
#define CALLS_MAX 32

/* A pipe-format recording of one event, whose samples hold an ip and a time. */
static FILE *start_recording(void)
{
	const struct {
		uint64_t magic, size;
		struct perf_event_header header;
		struct perf_event_attr attr;
	} start = {
		0x32454c4946524550,
		16,
		{ PTD_RECORD_ATTR, 0, sizeof(start.header) + sizeof(start.attr) },
		{ .type = PERF_TYPE_SOFTWARE,
		  .size = sizeof(start.attr),
		  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME,
		  .sample_id_all = 1 },
	};
	FILE *file = tmpfile();

	assert_non_null(file);
	fwrite(&start, sizeof(start), 1, file);
	return file;
}

static void add_words(FILE *file, uint32_t type, const uint64_t *words, size_t size)
{
	struct perf_event_header header = { type, 0, (uint16_t)(sizeof(header) + size) };

	fwrite(&header, sizeof(header), 1, file);
	if (size)
		fwrite(words, size, 1, file);
}

#define add(file, type, ...) \
	add_words(file, type, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))
#define add_round(file) add_words(file, PTD_RECORD_FINISHED_ROUND, NULL, 0)

static struct ptd_session *open_file(FILE *file, const struct ptd_open_options *options)
{
	struct ptd_session *session;

	assert_int_equal(fflush(file), 0);
	lseek(fileno(file), 0, SEEK_SET);
	assert_int_equal(ptd_session_open_fd(fileno(file), "test", options, &session), 0);
	return session;
}

static int run_file(FILE *file, const struct ptd_tool *tool, void *ctx)
{
	struct ptd_session *session = open_file(file, NULL);
	int result = ptd_session_run(session, tool, ctx);

	ptd_session_close(session);
	return result;
}

/* The same with the bytes coming through a pipe, which cannot be read again. */
static int run_stream(FILE *file, const struct ptd_tool *tool, void *ctx)
{
	struct ptd_session *session;
	int ends[2];

	assert_int_equal(fflush(file), 0);
	lseek(fileno(file), 0, SEEK_SET);
	assert_int_equal(pipe(ends), 0);

	pid_t writer = fork();

	if (!writer) {
		dup2(fileno(file), STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		close(ends[0]);
		execlp("cat", "cat", NULL);
		_exit(1);
	}
	close(ends[1]);
	assert_int_equal(ptd_session_open_fd(ends[0], "stream", NULL, &session), 0);

	int result = ptd_session_run(session, tool, ctx);

	assert_int_equal(ptd_session_run(session, tool, ctx), PTD_E_ARGUMENT);
	assert_non_null(strstr(ptd_session_error(session), "has been read already"));
	ptd_session_close(session);
	close(ends[0]);
	waitpid(writer, NULL, 0);
	return result;
}

static uint64_t field(const struct ptd_record *record, const char *name)
{
	uint64_t value = 0;

	assert_int_equal(ptd_record_u64(record, name, &value), 0);
	return value;
}

/* Each callback below adds one character to the string that is its context. */
static int note(void *calls, char mark)
{
	assert_true(strlen(calls) < CALLS_MAX - 1);
	((char *)calls)[strlen(calls)] = mark;
	return 0;
}

static int note_ip(void *calls, const struct ptd_record *record)
{
	return note(calls, (char)field(record, "ip"));
}

static int note_hw_id(void *calls, const struct ptd_record *record)
{
	return note(calls, (char)('0' + field(record, "hw_id")));
}

static int note_aux(void *calls, const struct ptd_record *record)
{
	return note(calls, (char)field(record, "aux_size"));
}

static int note_initial(void *calls, const struct ptd_record *record)
{
	return note(calls, ptd_record_type_name(ptd_record_type(record))[0]);
}

static int note_unknown(void *calls, const struct ptd_record *record)
{
	return note(calls, ptd_record_type(record) == FUTURE_TYPE ? '?' : '!');
}

TEST(callbacks_left_out_have_defaults)
{
	struct ptd_tool tool = { .size = sizeof(tool) };
	char some[CALLS_MAX] = "", more[CALLS_MAX] = "", all[CALLS_MAX] = "";
	FILE *file = start_recording();

	add(file, PTD_RECORD_ITRACE_START, 0, 10);
	add(file, PTD_RECORD_AUX_OUTPUT_HW_ID, 7, 11);
	add(file, PTD_RECORD_SAMPLE, 's', 12);
	add(file, FUTURE_TYPE, 0);
	add(file, PTD_RECORD_AUX, 0, 'x', 0, 13);
	assert_int_equal(run_file(file, &tool, NULL), 0);

	tool.sample = note_ip;
	tool.aux = note_aux;
	tool.aux_output_hw_id = note_hw_id;
	assert_int_equal(run_file(file, &tool, some), 0);
	assert_string_equal(some, "7sx");

	tool.other = note_initial;
	assert_int_equal(run_file(file, &tool, more), 0);
	assert_string_equal(more, "AI7sUx");

	tool.unknown = note_unknown;
	fseek(file, 0, SEEK_END);
	add(file, PTD_RECORD_AUX, 0);
	assert_int_equal(run_file(file, &tool, all), PTD_E_DAMAGED);
	assert_string_equal(all, "AI7s?x!");
	fclose(file);
}

TEST(time_order_waits_for_the_round_after_next)
{
	struct ptd_tool tool = { .size = sizeof(tool),
				 .sample = note_ip,
				 .finished_round = note_initial };
	char by_file[CALLS_MAX] = "", by_time[CALLS_MAX] = "";
	FILE *file = start_recording();

	add(file, PTD_RECORD_SAMPLE, 'c', 30);
	add(file, PTD_RECORD_SAMPLE, 'a', 10);
	add_round(file);
	add(file, PTD_RECORD_SAMPLE, 'e', 50);
	add(file, PTD_RECORD_SAMPLE, 'b', 20);
	add(file, PTD_RECORD_SAMPLE, 'd', 30);
	add(file, PTD_RECORD_SAMPLE, '0', 0);
	add_round(file);
	add(file, PTD_RECORD_SAMPLE, 'l', 5); /* too late, and still delivered */
	assert_int_equal(run_file(file, &tool, by_file), 0);
	assert_string_equal(by_file, "caFebd0Fl");
	tool.order = PTD_ORDER_TIME;
	assert_int_equal(run_file(file, &tool, by_time), 0);
	assert_string_equal(by_time, "F0Fabcdle");
	fclose(file);
}

static int expect_next_time(void *ctx, const struct ptd_record *record)
{
	uint64_t *count = ctx;

	assert_int_equal(field(record, "time"), ++*count);
	assert_int_equal(field(record, "ip"), ~*count);
	return 0;
}

/* Each CPU's samples stand together, and no round lets any go: 48 MB, twice what may wait. */
TEST(time_order_holds_beyond_the_memory_budget)
{
	enum {
		CPUS = 4,
		SAMPLES = 48000,
		WORDS = 128
	};
	const struct ptd_tool tool = { .size = sizeof(tool),
				       .order = PTD_ORDER_TIME,
				       .sample = expect_next_time };
	uint64_t from_file = 0, from_stream = 0;
	FILE *file = start_recording();

	for (uint64_t cpu = CPUS; cpu > 0; cpu--)
		for (uint64_t time = cpu; time <= SAMPLES; time += CPUS)
			add_words(file, PTD_RECORD_SAMPLE, (uint64_t[WORDS]){ ~time, time },
				  sizeof(uint64_t[WORDS]));
	assert_int_equal(run_file(file, &tool, &from_file), 0);
	assert_int_equal(from_file, SAMPLES);
	assert_int_equal(run_stream(file, &tool, &from_stream), 0);
	assert_int_equal(from_stream, SAMPLES);
	fclose(file);
}

struct trailing {
	char calls[CALLS_MAX];
	size_t size, pieces;
};

static int check_trailing_data(void *ctx, const struct ptd_record *record)
{
	struct trailing *trailing = ctx;
	size_t size;
	const uint8_t *data = ptd_record_trailing_data(record, &size);

	assert_int_equal(field(record, "reference"), 77);
	for (size_t i = 0; i < size; i++)
		assert_int_equal(data[i], trailing->size++ % 251);
	trailing->pieces++;
	return 0;
}

TEST(trailing_data_comes_in_pieces_or_is_skipped)
{
	const size_t size = 1 << 20;
	struct ptd_tool tool = { .size = sizeof(tool),
				 .sample = note_ip,
				 .auxtrace = note_initial };
	FILE *file = start_recording();

	add(file, PTD_RECORD_AUXTRACE, size, 0, 77, 0, 0);
	for (size_t i = 0; i < size; i++)
		fputc((int)(i % 251), file);
	add(file, PTD_RECORD_SAMPLE, 's', 1);
	for (int variant = 0; variant < 8; variant++) {
		struct trailing trailing = { 0 };

		tool.order = variant & 1 ? PTD_ORDER_TIME : PTD_ORDER_FILE;
		tool.trailing_data = variant & 2 ? check_trailing_data : NULL;
		assert_int_equal((variant & 4 ? run_stream : run_file)(file, &tool, &trailing), 0);
		assert_string_equal(trailing.calls, "As");
		assert_int_equal(trailing.size, tool.trailing_data ? size : 0);
		assert_int_equal(trailing.pieces > 1, tool.trailing_data != NULL);
	}
	fclose(file);
}

TEST(tables_of_other_sizes_work)
{
	struct {
		struct ptd_tool tool;
		ptd_record_fn *newer;
	} table = { .tool = { .other = note_initial, .sample = note_ip } };
	char older[CALLS_MAX] = "", newer[CALLS_MAX] = "";
	FILE *file = start_recording();

	add(file, PTD_RECORD_SAMPLE, 'x', 1);
	assert_int_equal(run_file(file, &table.tool, older), PTD_E_ARGUMENT);

	table.tool.size = offsetof(struct ptd_tool, sample);
	assert_int_equal(run_file(file, &table.tool, older), 0);
	assert_string_equal(older, "AS");

	table.tool.size = sizeof(table);
	assert_int_equal(run_file(file, &table.tool, newer), 0);
	assert_string_equal(newer, "Ax");

	table.newer = note_ip;
	assert_int_equal(run_file(file, &table.tool, newer), PTD_E_ARGUMENT);
	fclose(file);
}

static int stop_at_b(void *calls, const struct ptd_record *record)
{
	return field(record, "ip") == 'b' ? 42 : note_ip(calls, record);
}

static void count_notice(void *count, enum ptd_notice_level level, const char *message)
{
	assert_int_equal(level, PTD_NOTICE_DAMAGE);
	assert_non_null(strstr(message, "cut off"));
	++*(int *)count;
}

TEST(a_file_can_be_run_again_and_tells_of_damage_once)
{
	int notices = 0;
	const struct ptd_open_options options = { .size = sizeof(options),
						  .notice = count_notice,
						  .notice_ctx = &notices };
	struct ptd_tool tool = { .size = sizeof(tool), .sample = stop_at_b };
	char calls[CALLS_MAX] = "";
	FILE *file = start_recording();

	add(file, PTD_RECORD_SAMPLE, 'a', 1);
	add(file, PTD_RECORD_SAMPLE, 'b', 2);
	fputc(PTD_RECORD_SAMPLE, file);

	struct ptd_session *session = open_file(file, &options);

	assert_int_equal(ptd_session_run(session, &tool, calls), 42);
	tool.sample = note_ip;
	assert_int_equal(ptd_session_run(session, &tool, calls), PTD_E_DAMAGED);
	assert_int_equal(ptd_session_run(session, &tool, calls), PTD_E_DAMAGED);
	assert_string_equal(calls, "aabab");
	assert_int_equal(notices, 1);
	assert_null(ptd_session_event_name(session, 1));
	ptd_session_close(session);
	fclose(file);
}

static int check_sample(void *count, const struct ptd_record *record)
{
	const struct ptd_field *chain = ptd_record_field(record, "callchain");
	uint64_t untouched = 5;
	size_t size;
	const uint8_t *bytes = ptd_record_bytes(record, &size);

	assert_int_equal(bytes[6] << 8 | bytes[7], size);
	assert_string_equal(ptd_record_event_name(record), "cpu-clock");
	assert_string_equal(ptd_field_name(ptd_record_field_at(record, 0)), "ip");
	assert_in_range(field(record, "cpu"), 0, 1);
	assert_true(ptd_field_u64(ptd_field_element(chain, 0)) >= PERF_CONTEXT_MAX);
	assert_int_equal(ptd_record_u64(record, "hw_id", &untouched), PTD_E_ABSENT);
	assert_int_equal(untouched, 5);
	++*(int *)count;
	return 0;
}

TEST(a_big_endian_file_gives_host_values_and_untouched_bytes)
{
	const unsigned int hostname = 3;
	const struct ptd_tool tool = { .size = sizeof(tool), .sample = check_sample };
	struct ptd_session *session;
	int count = 0;
	size_t size;

	assert_int_equal(ptd_session_open("testdata/recorded/s390x/callchain.data", NULL, &session),
			 0);
	assert_true(ptd_session_is_big_endian(session));
	assert_string_equal((const char *)ptd_session_feature(session, hostname, &size) + 4,
			    "demo");
	assert_int_equal(ptd_session_run(session, &tool, &count), 0);
	assert_int_equal(count, 132);
	ptd_session_close(session);
}

TEST(a_failed_open_leaves_its_message)
{
	struct ptd_session *session;

	assert_int_equal(ptd_session_open("testdata/absent", NULL, &session), PTD_E_IO);
	assert_non_null(strstr(ptd_session_error(session), "testdata/absent"));
	assert_int_equal(ptd_session_run(session, NULL, NULL), PTD_E_ARGUMENT);
	ptd_session_close(session);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(callbacks_left_out_have_defaults),
		cmocka_unit_test(time_order_waits_for_the_round_after_next),
		cmocka_unit_test(time_order_holds_beyond_the_memory_budget),
		cmocka_unit_test(trailing_data_comes_in_pieces_or_is_skipped),
		cmocka_unit_test(tables_of_other_sizes_work),
		cmocka_unit_test(a_file_can_be_run_again_and_tells_of_damage_once),
		cmocka_unit_test(a_big_endian_file_gives_host_values_and_untouched_bytes),
		cmocka_unit_test(a_failed_open_leaves_its_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
