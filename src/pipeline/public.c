// SPDX-License-Identifier: GPL-2.0-only
/* The public way to run over events. */
#include "base/pool.h"
#include "base/sized.h"
#include "pipeline/pipeline.h"
#include "session/session.h"

struct consumer {
	ptd_event_fn *callback;
	void *ctx;
};

static int pass_on(void *ctx, const struct ptd_event *event, struct buf *out UNUSED)
{
	const struct consumer *consumer = ctx;

	return consumer->callback(consumer->ctx, event);
}

int ptd_session_events(struct ptd_session *session, const struct ptd_event_options *options,
		       ptd_event_fn *callback, void *ctx)
{
	struct ptd_event_options own;

	if (!session->is_open)
		return PTD_E_ARGUMENT;

	int result = import_sized(&own, sizeof(own), options, "ptd_event_options", &session->error);

	if (result)
		return result;
	if (own.flags & ~(u64)PTD_EVENTS_WORDS)
		return error_fail(&session->error, PTD_E_ARGUMENT,
				  "unknown flags in struct ptd_event_options");

	const struct event_request request = {
		.filter = { own.pid, own.tid, own.cpu, own.comm, own.event, own.time, own.slice },
		.itrace = own.itrace,
		.engine = own.engine,
		.probes = own.probes,
		.symfs = own.symfs,
		.kallsyms = own.kallsyms,
		.fetches = &own.fetch,
		.fetch_count = own.fetch != NULL,
		.jobs = (unsigned int)MIN(own.jobs, WORKERS_MAX),
		.words = own.flags & PTD_EVENTS_WORDS,
	};
	struct consumer consumer = { callback, ctx };
	const struct event_sink sink = { .ctx = &consumer, .event = pass_on };
	struct event_setup setup;

	result = event_setup_open(&setup, &session->recording, &request, &session->error);
	if (!result)
		result = pipeline_run(&setup, &sink);
	event_setup_close(&setup);
	return session_finish(session, result);
}
