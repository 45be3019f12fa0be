// SPDX-License-Identifier: GPL-2.0-only
/* A tool table: counts the records of a recording, and prints the counter of each PEBS event. */
#include <inttypes.h>
#include <stdio.h>

#include <ptdump/ptdump.h>

static int count(void *ctx, const struct ptd_record *record)
{
	uint64_t *records = ctx;

	(void)record;
	++*records;
	return 0;
}

static int print_hw_id(void *ctx, const struct ptd_record *record)
{
	const char *event = ptd_record_event_name(record);
	uint64_t hw_id;

	if (!ptd_record_u64(record, "hw_id", &hw_id))
		printf("hw_id %" PRIu64 ": %s\n", hw_id, event ? event : "unknown event");
	return count(ctx, record);
}

int main(int argc, char **argv)
{
	const struct ptd_tool tool = {
		.size = sizeof(tool),
		.aux_output_hw_id = print_hw_id,
		.other = count,
	};
	struct ptd_session *session;
	uint64_t records = 0;
	int result = ptd_session_open(argc > 1 ? argv[1] : "perf.data", NULL, &session);

	if (!result)
		result = ptd_session_run(session, &tool, &records);
	if (!result || result == PTD_E_DAMAGED)
		printf("%" PRIu64 " records\n", records);
	if (result)
		fprintf(stderr, "%s\n", ptd_session_error(session));
	ptd_session_close(session);
	return result ? 1 : 0;
}
