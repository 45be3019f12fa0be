// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "cli/export.h"
#include "cli/idle_options.h"
#include "cli/message.h"
#include "cli/paired.h"
#include "cli/summary.h"
#include "event/off_cpu.h"
#include "output/trace_json.h"

#define VIEWER_EVENTS_MAX 1000000

struct timeline_export {
	struct paired *paired;
	struct trace_json timeline;
	struct switch_table switches;
	char *counter_names;
	u64 off_cpu_totals;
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

static int add_event(void *ctx, const struct ptd_event *event)
{
	struct timeline_export *export = ctx;

	if (!event->timed)
		return 0;
	if (event->time >= OFF_CPU_TOTALS_TIME) {
		export->off_cpu_totals += event_is_sample(event);
		return 0;
	}
	trace_json_event(&export->timeline, event, &export->paired->row);
	if (export->timeline.switch_cursor.failed)
		return spill_error(export->paired->io.err);
	return paired_add_row(export->paired);
}

static int write_rows(void *ctx)
{
	return paired_write_rows(((struct timeline_export *)ctx)->paired);
}

static int resolve_counters(struct timeline_export *export, const char *names)
{
	const struct event_setup *setup = &export->paired->pairing.setup;
	const struct value_scope scope = event_setup_scope(setup);
	char *rest;

	export->counter_names = strdup(names);
	if (!export->counter_names)
		return error_nomem(setup->err);
	for (const char *name = strtok_r(export->counter_names, ", ", &rest); name;
	     name = strtok_r(NULL, ", ", &rest)) {
		struct value_ref ref;
		int result = value_resolve_number(&ref, &scope, "--counter", name, setup->err);

		if (result)
			return result;
		if (ref.flags & VALUE_OF_BRANCH)
			return error_fail(
				setup->err, PTD_E_ARGUMENT,
				"--counter: %s belongs to branches, which have no times of their own",
				name);
		if (!vec_push(&export->timeline.counters, ref))
			return error_nomem(setup->err);
	}
	return 0;
}

/*
 * A trace has SWITCH records for its own use, and its times are too coarse to nest waits in calls.
 */
static int find_switches(struct timeline_export *export)
{
	struct pairing *pairing = &export->paired->pairing;
	struct event_setup *setup = &pairing->setup;

	if (pairing->follows_branches)
		return 0;
	if (!recording_has_sched_switch(setup)) {
		if (setup->trace || !recording_has_switch_records(setup->recording))
			return 0;
		pairing->request.records |=
			BIT(PTD_RECORD_SWITCH) | BIT(PTD_RECORD_SWITCH_CPU_WIDE);
	}
	return switch_table_read(&export->switches, setup);
}

static int write_document(struct timeline_export *export)
{
	struct paired *paired = export->paired;
	const struct call_sink sink = { export, reserve_slice, add_slice, add_event, write_rows };

	/* Viewers nest slices by their times alone, and a trace gives many calls the same one. */
	paired->pairing.stacks.breaks_ties = true;
	paired->io.keeps_output_at_limit = true;
	trace_json_start(&export->timeline, &paired->row);

	int result = io_write(&paired->io, &paired->row);

	if (!result)
		result = pairing_deliver(&paired->pairing, &sink);
	if (result && result != PTD_E_LIMIT)
		return result;
	trace_json_end(&export->timeline, &paired->row);
	return io_write(&paired->io, &paired->row) ?: result;
}

static int write_timeline(struct paired *paired)
{
	const struct options *options = paired->options;

	if (event_setup_require_times(&paired->pairing.setup))
		return error_fail(paired->io.err, PTD_E_ARGUMENT,
				  "%s has no times, so it has no timeline; --to folded needs none",
				  paired->io.recording->name);

	const bool has_calls = pairing_has_calls(&paired->pairing);
	struct timeline_export export = {
		.paired = paired,
		.timeline = { .printer = &paired->printer,
			      .switches = &export.switches,
			      .nests_calls = has_calls && !options->key },
	};
	int result =
		options->counters.joined ? resolve_counters(&export, options->counters.joined) : 0;

	warn_of_idle_options(options, IF_CALLS, has_calls);
	warn_of_idle_options(options, IF_NO_CALLS, !has_calls);
	if (!result)
		result = find_switches(&export);
	if (!result)
		result = write_document(&export);
	if (!result)
		tell_count(export.off_cpu_totals, "off-CPU total",
			   "had no time, and so no place in the timeline; see report --off-cpu");
	if (!result && export.timeline.events > VIEWER_EVENTS_MAX)
		message("a viewer may struggle with these %" PRIu64
			" events; --time, %s--tid and --event leave fewer",
			export.timeline.events, has_calls ? "--min-duration, " : "");
	trace_json_free(&export.timeline);
	switch_table_free(&export.switches);
	free(export.counter_names);
	return result;
}

int export_timeline(const struct options *options)
{
	return paired_run(options, false, write_timeline);
}
