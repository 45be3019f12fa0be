// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/paired.h"
#include "output/folded.h"
#include "output/trace_json.h"

#define VIEWER_EVENTS_MAX 1000000
#define WRITE_SIZE (256 * KIB)

struct timeline_export {
	struct paired *paired;
	struct trace_json timeline;
};

struct folded_export {
	struct folded folded;
	struct error *err;
};

static int reserve_slice(void *ctx, struct call *call, const struct call *caller)
{
	return paired_reserve_row(((struct timeline_export *)ctx)->paired, call, caller);
}

static int add_slice(void *ctx, const struct call *call)
{
	struct timeline_export *export = ctx;

	if (call->wanted)
		trace_json_call(&export->timeline, call, &export->paired->row);
	return paired_fill_row(export->paired, call);
}

static int add_instant(void *ctx, const struct ptd_event *event)
{
	struct timeline_export *export = ctx;

	if (!event->timed)
		return 0;
	trace_json_instant(&export->timeline, event, &export->paired->row);
	return paired_add_row(export->paired);
}

static int write_timeline(void *ctx)
{
	return paired_write_rows(((struct timeline_export *)ctx)->paired);
}

static int export_timeline(struct paired *paired)
{
	struct timeline_export export = { paired, { .printer = &paired->printer } };
	const struct call_sink sink = { &export, reserve_slice, add_slice, add_instant,
					write_timeline };

	if (event_setup_require_times(&paired->pairing.setup))
		return error_fail(paired->io.err, PTD_E_ARGUMENT,
				  "%s has no times, so it has no timeline; --to folded needs none",
				  paired->io.recording->name);
	/* Viewers nest slices by their times alone, and a trace gives many calls the same one. */
	paired->pairing.stacks.breaks_ties = true;
	trace_json_start(&paired->row);

	int result = io_write(&paired->io, &paired->row);

	if (!result)
		result = pairing_deliver(&paired->pairing, &sink);
	if (!result) {
		trace_json_end(&export.timeline, &paired->row);
		result = io_write(&paired->io, &paired->row);
	}
	if (!result && export.timeline.events > VIEWER_EVENTS_MAX)
		message("a viewer may struggle with these %" PRIu64
			" events; --time, --min-duration, --tid and --event leave fewer",
			export.timeline.events);
	trace_json_free(&export.timeline);
	return result;
}

static int fold_sample(void *ctx, const struct ptd_event *event)
{
	struct folded_export *export = ctx;

	return !event_is_sample(event) || folded_add_sample(&export->folded, event)
		       ? 0
		       : error_nomem(export->err);
}

static int fold_entry(void *ctx, struct call *call, const struct call *caller)
{
	struct folded_export *export = ctx;

	return folded_enter(&export->folded, call, caller) ? 0 : error_nomem(export->err);
}

static int fold_exit(void *ctx, const struct call *call)
{
	if (call->wanted)
		folded_leave(&((struct folded_export *)ctx)->folded, call);
	return 0;
}

/* Samples and calls have weights that cannot be added, so a graph shows one or the other. */
static bool folds_calls(const struct pairing *pairing)
{
	vec_for_each(attr, &pairing->setup.recording->attrs)
		if (attr_samples(*attr, PERF_SAMPLE_CALLCHAIN))
			return pairing->follows_branches;
	return pairing_has_calls(pairing);
}

static int export_folded(struct paired *paired)
{
	unsigned int max_stack = paired->options->max_stack;
	struct folded_export export = {
		{ .functions = &paired->pairing.stacks.functions,
		  .max_frames = max_stack ? max_stack : SIZE_MAX },
		paired->io.err,
	};
	const struct call_sink of_calls = { .ctx = &export,
					    .enter = fold_entry,
					    .leave = fold_exit };
	const struct call_sink of_samples = { .ctx = &export, .other = fold_sample };
	int result = pairing_deliver(&paired->pairing,
				     folds_calls(&paired->pairing) ? &of_calls : &of_samples);
	size_t count = export.folded.folds.count;

	for (size_t i = 0; i < count && !result; i++) {
		folded_line(&export.folded, i, &paired->row);
		if (paired->row.size >= WRITE_SIZE || i + 1 == count)
			result = io_write(&paired->io, &paired->row);
	}
	if (!result && !count && paired->pairing.setup.trace && !paired->pairing.follows_branches)
		message("there were no samples to fold; --itrace=cr folds the calls in the trace");
	folded_free(&export.folded);
	return result;
}

static int run_export(const struct options *options)
{
	if (!options->to || !strcmp(options->to, "trace-json"))
		return paired_run(options, false, export_timeline);
	if (!strcmp(options->to, "folded"))
		return paired_run(options, false, export_folded);
	message("--to is trace-json or folded, not '%s'", options->to);
	return EXIT_USAGE;
}

const struct command export_command = {
	.name = "export",
	.bit = FOR_EXPORT,
	.summary = "Write a timeline, or folded stacks for a flame graph",
	.examples = "  ptdump export --to trace-json -o trace.json perf.data\n"
		    "  ptdump export --to trace-json --itrace=cr --time 10%/3 --min-duration 2us\n"
		    "  ptdump export --to folded | flamegraph.pl > flame.svg\n",
	.run = run_export,
};
