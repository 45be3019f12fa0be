// SPDX-License-Identifier: GPL-2.0-only
#include "inject/inject.h"

#include "inject/cut.h"
#include "inject/synthesis.h"
#include "session/loop.h"
#include "session/session.h"

#define note(recording, ...) notify(&(recording)->damage.notifier, PTD_NOTICE_INFO, __VA_ARGS__)

/* The context of the tools. */
struct injection {
	struct ptd_session *session;
	const struct inject_options *options;
	struct destination *destination;
	struct probe_set probes;
	struct copier copier;
	struct cut cut;
};

static int repipe(void *ctx, const struct ptd_record *record)
{
	struct copier *copier = &((struct injection *)ctx)->copier;
	int result = copier_record(copier, record);

	if (result || !copier_takes_runs(copier))
		return result;
	return writer_bytes(&copier->writer, records_take_run(record));
}

static int repipe_trailer(void *ctx, const struct ptd_record *record)
{
	struct span piece;

	piece.data = ptd_record_trailing_data(record, &piece.size);
	return copier_trailer(&((struct injection *)ctx)->copier, record, piece);
}

static int repipe_if_needed(void *ctx, const struct ptd_record *record)
{
	return cut_record(&((struct injection *)ctx)->cut, record);
}

static int flush(void *ctx)
{
	return writer_flush(&((struct injection *)ctx)->copier.writer);
}

static const struct ptd_tool repipe_tool = {
	.size = sizeof(repipe_tool),
	.other = repipe,
	.trailing_data = repipe_trailer,
	.idle = flush,
};

static int run_tool(struct injection *injection, const struct ptd_tool *tool)
{
	int result = copier_start(&injection->copier);

	if (!result)
		result = ptd_session_run(injection->session, tool, injection);
	return result == PTD_E_DAMAGED ? 0 : result;
}

static int load_probes(struct injection *injection, struct copier_options *copying)
{
	const char *path = injection->options->events.probes;
	int result =
		path ? probe_set_load(&injection->probes, path, &injection->session->error) : 0;

	if (injection->probes.probes.count)
		copying->probes = &injection->probes;
	else if (path && !result)
		note(&injection->session->recording, "%s holds no probe definitions", path);
	return result;
}

static int open_copier(struct injection *injection, struct copier_options *copying)
{
	copying->format = injection->options->format;
	return copier_open(&injection->copier, &injection->session->recording,
			   injection->destination, copying, &injection->session->error);
}

static int copy_whole(struct injection *injection)
{
	struct copier_options copying = { .copies_all = true };
	int result = load_probes(injection, &copying);

	if (!result)
		result = open_copier(injection, &copying);
	return result ? result : run_tool(injection, &repipe_tool);
}

static int run_cut(struct injection *injection, struct event_setup *setup)
{
	struct cut *cut = &injection->cut;
	struct ptd_tool tool = repipe_tool;
	int result = cut_open(cut, setup, &injection->copier, true);

	tool.other = repipe_if_needed;
	tool.order = cut->needs_time_order ? PTD_ORDER_TIME : PTD_ORDER_FILE;
	if (cut->cuts_trace)
		tool.trailing_data = NULL;
	if (!result)
		result = run_tool(injection, &tool);
	if (!result)
		result = cut_finish(cut);
	cut_close(cut);
	return result;
}

static int copy_part(struct injection *injection)
{
	const struct event_request *given = &injection->options->events;
	const struct event_request request = { .filter = given->filter,
					       .jobs = given->jobs,
					       .words = true };
	struct copier_options copying = { .features_left_out = BIT(FEATURE_SAMPLE_TIME) };
	struct event_setup setup;
	int result = load_probes(injection, &copying);

	if (result)
		return result;
	result = event_setup_open(&setup, &injection->session->recording, &request,
				  &injection->session->error);
	if (!result)
		result = open_copier(injection, &copying);
	if (!result)
		result = run_cut(injection, &setup);
	event_setup_close(&setup);
	return result;
}

static int copy_decoded(struct injection *injection)
{
	const struct inject_options *options = injection->options;
	struct recording *recording = &injection->session->recording;
	struct event_request request = options->events;
	struct copier_options copying = {
		.features_left_out = BIT(FEATURE_SAMPLE_TIME) | BIT(FEATURE_AUXTRACE),
	};
	struct event_setup setup;

	request.trace_only = true;

	int result = event_setup_open(&setup, recording, &request, &injection->session->error);

	if (!result && !setup.trace)
		result = error_fail(setup.err, PTD_E_FORMAT, "%s has no Intel PT trace to decode",
				    recording->name);
	if (!result)
		result = open_copier(injection, &copying);
	if (!result)
		result = synthesis_run(&setup, &injection->copier, options->strips);
	if (!result && options->summarize)
		options->summarize(&setup);
	event_setup_close(&setup);
	return result;
}

static bool is_restricted(const struct filter_spec *spec)
{
	return spec->pids || spec->tids || spec->cpus || spec->comms || spec->events ||
	       spec->time || spec->slice;
}

static int copy(struct injection *injection)
{
	const struct event_request *events = &injection->options->events;
	struct recording *recording = &injection->session->recording;

	if (events->itrace) {
		int result = recording_read_prelude(recording, &injection->session->error);

		if (result || trace_type(recording))
			return result ? result : copy_decoded(injection);
		note(recording, "%s has no trace, so there is none to replace", recording->name);
	}
	return is_restricted(&events->filter) ? copy_part(injection) : copy_whole(injection);
}

int inject_run(struct ptd_session *session, const struct inject_options *options,
	       struct destination *destination)
{
	struct injection injection = { .session = session,
				       .options = options,
				       .destination = destination };
	int result = copy(&injection);

	if (!result)
		result = copier_finish(&injection.copier);
	copier_close(&injection.copier);
	probe_set_free(&injection.probes);
	return result;
}
