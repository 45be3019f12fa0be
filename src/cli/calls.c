// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/paired.h"
#include "cli/summary.h"
#include "output/call_rows.h"
#include "output/profile_table.h"

struct profiler {
	struct profile profile;
	struct error *err;
};

static int list_call(void *ctx, const struct call *call)
{
	struct paired *paired = ctx;

	if (call->wanted)
		print_call(&paired->printer, call, &paired->row);
	return paired_fill_row(paired, call);
}

static int list_trouble(void *ctx, const struct ptd_event *event)
{
	struct paired *paired = ctx;

	if (!ptd_event_reason(event))
		return 0;
	print_call_trouble(&paired->printer, event, &paired->row);
	return paired_add_row(paired);
}

static int list_calls(struct paired *paired)
{
	const struct call_sink sink = { .ctx = paired,
					.enter = paired_reserve_row,
					.leave = list_call,
					.other = list_trouble,
					.flush = paired_write_rows };

	if (paired->print.format == FORMAT_CSV && paired->pairing.filter.slice <= 1 &&
	    paired->pairing.setup.filter.slice <= 1)
		buf_puts(&paired->row, CALL_CSV_HEADER);

	int result = io_write(&paired->io, &paired->row);

	return result ? result : pairing_deliver(&paired->pairing, &sink);
}

static int profile_call(void *ctx, const struct call *call)
{
	struct profiler *profiler = ctx;

	return call->wanted ? profile_add(&profiler->profile, call, profiler->err) : 0;
}

static int profile_calls(struct paired *paired)
{
	struct profiler profiler = { .err = paired->io.err };
	const struct call_sink sink = { .ctx = &profiler, .leave = profile_call };

	paired->pairing.stacks.ignores_fields = !paired->options->where;

	int stop = pairing_deliver(&paired->pairing, &sink);
	int result = stop == PTD_E_LIMIT ? 0 : stop;

	if (!result)
		result = profile_finish(&profiler.profile, profiler.err);
	if (!result) {
		print_profile(&profiler.profile, paired->print.format, paired->options->histogram,
			      &paired->row);
		result = io_write(&paired->io, &paired->row);
	}
	profile_free(&profiler.profile);
	return result ? result : stop;
}

static int show_calls(struct paired *paired)
{
	const struct call_tracker *tracker = &paired->pairing.stacks;

	paired->io.keeps_output_at_limit = true;

	int result = paired->options->summary || paired->options->histogram ? profile_calls(paired)
									    : list_calls(paired);

	if (result)
		return result;
	if (!pairing_has_calls(&paired->pairing))
		message("%s has no exits to pair with entries; record return probes (FUNCTION%%return), system calls, or Intel PT branches, or name two events with --pair",
			paired->io.recording->name);
	else if (tracker->unreturned)
		message("no return was seen for %" PRIu64 " of %" PRIu64 " calls",
			tracker->unreturned, tracker->calls);
	tell_count(tracker->stray_exits, "exit", "had no entry in the recording");
	tell_count(paired->pairing.pairs.keyless, "event", "of --pair lacked the value of --key");
	tell_count(tracker->inner_hits, "probe hit", "lay inside a function, and began no call");
	return 0;
}

static int run_calls(const struct options *options)
{
	return paired_run(options, true, show_calls);
}

const struct command calls_command = {
	.name = "calls",
	.bit = FOR_CALLS,
	.summary = "Pair entries with exits: arguments, results and durations",
	.examples =
		"  ptdump calls perf.data\n"
		"  ptdump calls --summary --histogram --event 'vfs_*'\n"
		"  ptdump calls --pair srv:enqueue,srv:dequeue --key id --where 'duration > 1000000'\n"
		"  ptdump calls --itrace=cr --min-duration 2us --format jsonl\n",
	.run = run_calls,
};
