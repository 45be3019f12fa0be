// SPDX-License-Identifier: GPL-2.0-only
#include "cli/report_run.h"

#include <inttypes.h>

#include "cli/header.h"
#include "cli/idle_options.h"
#include "cli/listing.h"
#include "cli/message.h"
#include "cli/summary.h"

void report_run_summarize(const struct report_run *run, const struct event_setup *setup,
			  enum side side)
{
	const struct report_loss *loss = &run->aggregation.losses[side];

	if (side == SIDE_BASELINE && (loss->records || loss->trace_gaps || loss->hits))
		message("in the baseline, %s:", setup->recording->name);
	summarize_shortfalls(setup);
}

int report_run_events(struct report_run *run, struct recording *recording, enum side side)
{
	const struct event_request request = request_from_options(run->options);
	struct event_setup setup;
	int result = event_setup_open(&setup, recording, &request, run->io.err);

	if (!result)
		result = aggregate_events(&run->aggregation, &setup, side);
	if (!result)
		report_run_summarize(run, &setup, side);
	event_setup_close(&setup);
	return result;
}

static void tell_of_unweighed(const struct aggregation *aggregation)
{
	const struct aggregation_request *request = &aggregation->request;
	u64 count = 0;

	vec_for_each(event, &aggregation->events.by_number)
		for (enum side side = 0; side < SIDES; side++)
			count += (*event)->sides[side].unweighed;
	if (count && request->off_cpu)
		message("%" PRIu64 " wait%s left out, as no end was recorded: the thread never ran "
			"again, records were lost, or perf record had neither -a nor --switch-events",
			count, count == 1 ? " was" : "s were");
	else if (count)
		message("%" PRIu64 " event%s left out, where %s was absent or negative", count,
			count == 1 ? " was" : "s were", request->weight);
}

static int write_piece(void *io, struct buf *text)
{
	return io_write(io, text);
}

/* Returns `result` with a message that tells which recording it is about. */
static int blame_baseline(struct report_run *run, const char *cause, int result)
{
	struct error copy;

	error_set(&copy, "--baseline: %s", cause);
	*run->io.err = copy;
	return result;
}

/* The calls before a limit of the pairing are still worth having. */
static bool is_printable(const struct report_run *run, int result)
{
	return !result || (result == PTD_E_LIMIT && run->aggregation.of_calls &&
			   !run->aggregation.is_too_large && !run->options->baseline);
}

static int aggregate_and_print(struct report_run *run, struct ptd_session *baseline)
{
	int result = run->aggregate(run, run->io.recording, SIDE_CURRENT);

	if (!result && baseline) {
		result = run->aggregate(run, &baseline->recording, SIDE_BASELINE);
		if (result)
			return blame_baseline(run, run->io.err->message, result);
	}
	if (!is_printable(run, result))
		return result;
	tell_of_unweighed(&run->aggregation);
	run->out = (struct document){ .write = write_piece, .ctx = &run->io };

	int printed = run->print(run), written = document_close(&run->out);

	if (printed || written)
		return written ?: printed;
	run->io.keeps_output_at_limit = true;
	return baseline ? session_finish(baseline, result) : result;
}

int report_run(struct report_run *run, struct aggregation_request request)
{
	const struct options *options = run->options;
	struct ptd_session *baseline = NULL;

	if (options->weight && options->off_cpu) {
		message("--weight and --off-cpu each choose the weight; give one of them");
		return EXIT_USAGE;
	}
	if (options->baseline && !strcmp(options->baseline, "-") && !strcmp(options->input, "-")) {
		message("standard input cannot be both the recording and its --baseline");
		return EXIT_USAGE;
	}
	warn_of_idle_options(options, IF_FIELDS_UNREAD, !options_name_values(options));
	request.weight = options->weight ?: request.weight;
	request.off_cpu = options->off_cpu;
	request.compares = options->baseline;
	aggregation_init(&run->aggregation, &request);

	int result = io_open(&run->io, options);

	if (!result)
		result = write_recording_header(&run->io, options);
	if (!result && options->baseline) {
		result = io_open_session(options->baseline, 0, &baseline);
		if (result)
			blame_baseline(run, ptd_session_error(baseline), result);
	}
	if (!result)
		result = aggregate_and_print(run, baseline);
	ptd_session_close(baseline);
	aggregation_free(&run->aggregation);
	return io_finish(&run->io, result);
}
