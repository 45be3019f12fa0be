// SPDX-License-Identifier: GPL-2.0-only
/* An event consumer: sums a field of a probe or a tracepoint. */
#include <inttypes.h>
#include <stdio.h>

#include <ptdump/ptdump.h>

struct sum {
	const char *field;
	uint64_t total; /* unsigned, so that it wraps */
	uint64_t events;
};

static int add(void *ctx, const struct ptd_event *event)
{
	struct sum *sum = ctx;
	const struct ptd_field *field = ptd_event_field(event, sum->field);

	if (field) {
		sum->total += ptd_field_u64(field);
		sum->events++;
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 4 && argc != 5) {
		fputs("usage: sum_field FILE GROUP:EVENT FIELD [PROBES]\n", stderr);
		return 2;
	}

	const struct ptd_event_options options = {
		.size = sizeof(options),
		.event = argv[2],
		.probes = argv[4],
	};
	struct sum sum = { .field = argv[3] };
	struct ptd_session *session;
	int result = ptd_session_open(argv[1], NULL, &session);

	if (!result)
		result = ptd_session_events(session, &options, add, &sum);
	if (!result || result == PTD_E_DAMAGED)
		printf("%" PRId64 " in %" PRIu64 " events\n", (int64_t)sum.total, sum.events);
	if (result)
		fprintf(stderr, "%s\n", ptd_session_error(session));
	ptd_session_close(session);
	return result ? 1 : 0;
}
