// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "cli/export.h"
#include "cli/idle_options.h"
#include "cli/message.h"
#include "cli/paired.h"
#include "cli/report_run.h"
#include "output/flame_graph.h"
#include "output/folded.h"
#include "output/pprof.h"
#include "session/loop.h"

struct stack_export {
	struct report_run run;
	enum export_format format;
	struct pairing_request calls;
	bool has_trace;
};

/* Samples and calls have weights that cannot be added, so a graph shows one or the other. */
static bool may_show_calls(const struct options *options, const struct recording *recording,
			   const struct itrace *itrace)
{
	bool has_tracepoints = false, has_stacks = false;

	vec_for_each(attr, &recording->attrs) {
		has_tracepoints |= (*attr)->wire.type == PERF_TYPE_TRACEPOINT;
		has_stacks |= attr_samples(*attr, PERF_SAMPLE_CALLCHAIN);
	}
	if (options->weight || options->off_cpu)
		return false;
	return options->pairs.joined || (itrace->branches && recording->auxtrace_info.data) ||
	       (has_tracepoints && !has_stacks);
}

static int aggregate(struct report_run *run, struct recording *recording, enum side side)
{
	struct stack_export *export = container_of(run, struct stack_export, run);
	const struct options *options = run->options;
	struct itrace itrace;
	int result = itrace_parse(&itrace, options->itrace, options->engine, run->io.err);

	if (!result)
		result = recording_read_prelude(recording, run->io.err);
	if (result)
		return result;
	export->has_trace |= !!recording->auxtrace_info.data;
	if (!may_show_calls(options, recording, &itrace))
		return report_run_events(run, recording, side);

	struct pairing pairing;

	result = pairing_open(&pairing, recording, &export->calls, run->io.err);

	const bool has_calls = !result && pairing_has_calls(&pairing);

	if (has_calls)
		result = aggregate_calls(&run->aggregation, &pairing, side);
	if (has_calls && !result)
		report_run_summarize(run, &pairing.setup, side);
	pairing_close(&pairing);
	return result || has_calls ? result : report_run_events(run, recording, side);
}

static int compare_event_pointers(const void *left, const void *right)
{
	return compare_report_events(*(void *const *)left, *(void *const *)right);
}

/* The first event that has samples, and those like it. `others` gets the names of the rest. */
static bool choose_events(struct event_choice *choice, const struct aggregation *aggregation,
			  struct buf *others)
{
	VEC(const struct report_event *) events = { 0 };
	bool has_memory = true;

	vec_for_each(event, &aggregation->events.by_number)
		if ((*event)->sides[SIDE_CURRENT].samples || (*event)->sides[SIDE_BASELINE].samples)
			has_memory &= vec_push(&events, *event);
	vec_sort(&events, compare_event_pointers);
	vec_for_each(event, &events) {
		if (event == events.items || differ_by_pmu_alone(events.items[0], *event))
			has_memory &= event_choice_add(choice, aggregation, *event);
		else
			buf_printf(others, "%s%s", others->size ? ", " : "",
				   report_event_name(*event));
	}
	vec_free(&events);
	buf_string(others);
	return has_memory && !others->failed;
}

/*
 * Where all samples have one period, a count tells the same in smaller numbers. A slice cannot
 * know that of the whole, so it does not count samples whose period the kernel adapts.
 */
static bool counts_suffice(const struct report_run *run, const struct event_choice *choice)
{
	const struct options *options = run->options;
	struct weight_total both = choice->sides[SIDE_CURRENT];

	weight_total_add(&both, &choice->sides[SIDE_BASELINE]);
	return choice->events.count && both.lightest == both.heaviest && !options->weight &&
	       !options->off_cpu && !run->aggregation.of_calls &&
	       !(options->slice && choice->events.items[0]->adapts_period);
}

static void tell_of_choice(const struct stack_export *export, const struct event_choice *choice,
			   struct buf *others)
{
	const struct aggregation *aggregation = &export->run.aggregation;

	if (!choice->events.count && export->has_trace && !export->run.options->itrace &&
	    !aggregation->of_calls)
		message("there were no samples to fold; --itrace=cr folds the calls of a trace that has branches");
	else if (!choice->events.count)
		message("there were no samples or calls to fold");
	if (!choice->events.count)
		return;
	if (others->size)
		message("this shows %s; --event chooses among the others: %s",
			report_event_name(choice->events.items[0]), buf_string(others));
	if (aggregation->has_baseline && !choice->sides[SIDE_BASELINE].samples)
		message("the baseline has no samples of %s",
			report_event_name(choice->events.items[0]));
}

static bool print_choice(struct stack_export *export, const struct event_choice *choice)
{
	const struct aggregation *aggregation = &export->run.aggregation;
	struct document *out = &export->run.out;
	struct stack_tree tree = { 0 };

	if (export->format == EXPORT_PPROF) {
		print_pprof(aggregation, choice, out);
		return true;
	}

	bool has_memory = stack_tree_build(&tree, aggregation, choice);

	if (has_memory && export->format == EXPORT_FOLDED)
		print_folded(&tree, aggregation->has_baseline, out);
	else if (has_memory)
		print_flame_graph(&tree, aggregation, choice, out);
	stack_tree_free(&tree);
	return has_memory;
}

static int print(struct report_run *run)
{
	struct stack_export *export = container_of(run, struct stack_export, run);
	struct event_choice choice = { .unit = { .name = "samples", .is_count = true } };
	struct buf others = { 0 };
	bool has_memory = choose_events(&choice, &run->aggregation, &others);

	warn_of_idle_options(run->options, IF_CALLS, run->aggregation.of_calls);
	warn_of_idle_options(run->options, IF_NO_CALLS, !run->aggregation.of_calls);
	if (has_memory) {
		choice.counts_samples = counts_suffice(run, &choice);
		tell_of_choice(export, &choice, &others);
		has_memory = print_choice(export, &choice);
	}
	vec_free(&choice.events);
	buf_free(&others);
	return has_memory ? 0 : error_nomem(run->io.err);
}

int export_stacks(const struct options *options, enum export_format format)
{
	struct stack_export export = {
		{ .options = options, .aggregate = aggregate, .print = print }, .format = format
	};

	if (format == EXPORT_PPROF && !options->output && isatty(STDOUT_FILENO)) {
		message("a pprof profile is not for a terminal; give -o FILE");
		return EXIT_USAGE;
	}
	if (options->pairs.joined && (options->weight || options->off_cpu)) {
		message("the calls of --pair weigh their time, so they take no --weight or --off-cpu");
		return EXIT_USAGE;
	}
	if (!pairing_request_from_options(&export.calls, options, false))
		return EXIT_USAGE;
	return report_run(&export.run,
			  (struct aggregation_request){ .grouping = format == EXPORT_PPROF
									    ? GROUP_BY_ADDRESS
									    : GROUP_BY_STACK });
}
