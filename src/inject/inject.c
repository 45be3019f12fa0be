// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records go through a chain of tools, each of which is there only if it has work:
 *
 *	the loop, or synthesis -> cut -> callchain converter -> copier -> writer
 */
#include "inject/inject.h"

#include "base/pool.h"
#include "event/unmatched.h"
#include "inject/convert_callchain.h"
#include "inject/synthesis.h"
#include "session/loop.h"
#include "session/session.h"

#define note(recording, ...) notify(&(recording)->damage.notifier, PTD_NOTICE_INFO, __VA_ARGS__)

struct injection {
	const struct inject_options *options;
	struct recording *recording;
	struct error *err;
	bool decodes, cuts;

	struct probe_set probes;
	struct event_request request;
	struct event_setup setup; /* open if it `cuts` */
	struct copier copier;
	struct cut cut;
	struct callchain_converter converter;
	const struct bound_tool *first; /* of the chain */
};

static int pass_record(void *ctx, const struct ptd_record *record)
{
	struct injection *injection = ctx;
	int result = tool_pass(injection->first, record);

	if (result || injection->first != &injection->copier.tool)
		return result;
	return copier_take_run(&injection->copier, record);
}

static int pass_trailer(void *ctx, const struct ptd_record *record)
{
	struct span piece;

	piece.data = ptd_record_trailing_data(record, &piece.size);
	return copier_trailer(&((struct injection *)ctx)->copier, record, piece);
}

static int flush(void *ctx)
{
	return writer_flush(&((struct injection *)ctx)->copier.writer);
}

static int pass_all_records(struct injection *injection)
{
	const struct ptd_tool tool = {
		.order = injection->cut.needs_time_order ? PTD_ORDER_TIME : PTD_ORDER_FILE,
		.other = pass_record,
		.trailing_data =
			injection->cut.cuts_trace ? NULL : pass_trailer, /* the cut reads it */
		.idle = flush,
	};
	int result = copier_start(&injection->copier);

	return result ? result : tool_run(injection->recording, &tool, injection, injection->err);
}

static bool is_restricted(const struct filter_spec *spec)
{
	return spec->pids || spec->tids || spec->cpus || spec->comms || spec->events ||
	       spec->time || spec->slice;
}

/* The trace is dropped, so a letter that makes nothing must not pass in silence. */
static int check_letters(const struct injection *injection)
{
	const struct itrace *itrace = &injection->setup.itrace;

	if (itrace->interrupts || itrace->sample_frames || itrace->sample_branches)
		return error_fail(
			injection->err, PTD_E_ARGUMENT,
			"inject cannot store what --itrace=I, G or L gives; use ptdump script");
	if (itrace->power)
		note(injection->recording, "power events (--itrace=p) are not stored");
	return 0;
}

/* Decides whether to decode and to cut, and finds out what that needs to know. */
static int open_setup(struct injection *injection)
{
	const struct event_request *given = &injection->options->events;
	struct recording *recording = injection->recording;
	int result = given->itrace ? recording_read_prelude(recording, injection->err) : 0;

	if (result)
		return result;
	if (given->itrace && !trace_type(recording))
		note(recording, "%s has no trace, so there is none to replace", recording->name);
	injection->decodes = given->itrace && trace_type(recording);
	injection->cuts = injection->decodes || is_restricted(&given->filter) ||
			  injection->options->converts_callchains;
	if (!injection->cuts)
		return 0;
	injection->request = injection->decodes ? *given
						: (struct event_request){ .filter = given->filter,
									  .symfs = given->symfs,
									  .jobs = given->jobs,
									  .words = true };
	injection->request.trace_only = injection->decodes;
	result =
		event_setup_open(&injection->setup, recording, &injection->request, injection->err);
	if (!result && injection->decodes && !injection->setup.trace)
		return error_fail(injection->err, PTD_E_FORMAT,
				  "%s has no Intel PT trace to decode", recording->name);
	return !result && injection->decodes ? check_letters(injection) : result;
}

static int load_probes(struct injection *injection)
{
	const char *path = injection->decodes ? NULL : injection->options->events.probes;
	int result = path ? probe_set_load(&injection->probes, path, injection->err) : 0;

	if (path && !result && !injection->probes.probes.count)
		note(injection->recording, "%s holds no probe definitions", path);
	return result;
}

/* From its end to its start, each tool passing to the one that was `first` until then. */
static int open_chain(struct injection *injection, struct destination *destination)
{
	const bool converts = injection->options->converts_callchains;
	const struct copier_options copying = {
		.format = injection->options->format,
		.probes = injection->probes.probes.count ? &injection->probes : NULL,
		.copies_all = !injection->cuts,
		.features_left_out = (injection->cuts ? BIT(FEATURE_SAMPLE_TIME) : 0) |
				     (injection->decodes ? BIT(FEATURE_AUXTRACE) : 0),
		.workers = worker_count(injection->options->events.jobs),
		.edit_attr = converts ? convert_callchain_attr : NULL,
	};
	int result = copier_open(&injection->copier, injection->recording, destination, &copying,
				 injection->err);

	injection->first = &injection->copier.tool;
	if (!result && converts) {
		result = callchain_converter_open(&injection->converter, &injection->setup,
						  injection->first);
		injection->first = &injection->converter.tool;
	}
	if (!result && injection->cuts) {
		result = cut_open(&injection->cut, &injection->setup, &injection->copier,
				  injection->first, !injection->decodes, converts);
		injection->first = &injection->cut.tool;
	}
	return result;
}

static int run_chain(struct injection *injection)
{
	const struct inject_options *options = injection->options;
	int result = injection->decodes ? synthesis_run(&injection->cut, options->strips)
					: pass_all_records(injection);

	if (!result && options->converts_callchains)
		result = callchain_converter_finish(&injection->converter);
	if (!result && (injection->decodes || options->converts_callchains) && options->summarize)
		options->summarize(&injection->setup);
	/* A trace that is cut without being decoded may hold any name. */
	if (!result && injection->cuts && !trace_type(injection->recording))
		tell_unmatched_names(&injection->setup.filter, injection->recording, NULL);
	if (!result)
		result = cut_finish(&injection->cut);
	return result ? result : copier_finish(&injection->copier);
}

int inject_run(struct ptd_session *session, const struct inject_options *options,
	       struct destination *destination)
{
	struct injection injection = { .options = options,
				       .recording = &session->recording,
				       .err = &session->error };
	int result = open_setup(&injection);

	if (!result)
		result = load_probes(&injection);
	if (!result)
		result = open_chain(&injection, destination);
	if (!result)
		result = run_chain(&injection);
	cut_close(&injection.cut);
	callchain_converter_close(&injection.converter);
	copier_close(&injection.copier);
	if (injection.cuts)
		event_setup_close(&injection.setup);
	probe_set_free(&injection.probes);
	return result;
}
