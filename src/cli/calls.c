// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/idle_options.h"
#include "cli/message.h"
#include "cli/paired.h"
#include "cli/summary.h"
#include "cli/table_output.h"
#include "output/call_rows.h"
#include "output/call_table.h"
#include "output/profile_table.h"

struct profiler {
	struct profile profile;
	struct error *err;
};

struct call_listing {
	struct paired *paired;
	struct call_table columns;
};

static bool writes_table(const struct paired *paired)
{
	return paired->print.format == FORMAT_CSV || paired->print.format == FORMAT_PARQUET;
}

/* A run that a limit has stopped still ends its table. */
static int close_table(struct paired *paired, int result)
{
	int finished = paired->table && (!result || result == PTD_E_LIMIT)
			       ? table_finish(paired->table)
			       : 0;

	table_free(paired->table);
	paired->table = NULL;
	return finished ? finished : result;
}

static int reserve_row(void *ctx, struct call *call, const struct call *caller)
{
	return paired_reserve_row(((struct call_listing *)ctx)->paired, call, caller);
}

static int list_call(void *ctx, const struct call *call)
{
	struct call_listing *listing = ctx;
	struct paired *paired = listing->paired;

	if (call->wanted && paired->table)
		call_table_row(&listing->columns, paired->table, call, &paired->row);
	else if (call->wanted)
		print_call(&paired->printer, call, &paired->row);
	return paired_fill_row(paired, call);
}

static int list_trouble(void *ctx, const struct ptd_event *event)
{
	struct paired *paired = ((struct call_listing *)ctx)->paired;

	if (!ptd_event_reason(event))
		return 0;
	print_call_trouble(&paired->printer, event, &paired->row);
	return paired_add_row(paired);
}

static int write_rows(void *ctx)
{
	return paired_write_rows(((struct call_listing *)ctx)->paired);
}

static int open_call_table(struct call_listing *listing)
{
	struct paired *paired = listing->paired;
	const struct pairing *pairing = &paired->pairing;

	if (!call_table_plan(&listing->columns, pairing, paired->print.format))
		return error_nomem(paired->io.err);
	return io_open_table(&paired->io, paired->options, listing->columns.columns.items,
			     listing->columns.columns.count,
			     pairing->filter.slice > 1 || pairing->setup.filter.slice > 1,
			     &paired->table);
}

static int list_calls(struct paired *paired)
{
	struct call_listing listing = { .paired = paired };
	const struct call_sink sink = { &listing, reserve_row, list_call, list_trouble,
					write_rows };
	int result = writes_table(paired) ? open_call_table(&listing) : 0;

	if (!result)
		result = pairing_deliver(&paired->pairing, &sink);
	result = close_table(paired, result);
	call_table_free(&listing.columns);
	return result;
}

static int write_profile(struct paired *paired, const struct profile *profile)
{
	struct table_column columns[PROFILE_COLUMNS_MAX];

	if (!writes_table(paired)) {
		print_profile(profile, paired->print.format, paired->options->histogram,
			      &paired->row);
		return io_write(&paired->io, &paired->row);
	}

	int result =
		io_open_table(&paired->io, paired->options, columns,
			      profile_columns(columns, paired->pairing.boundaries.has_raw_syscalls),
			      false, &paired->table);

	for (size_t i = 0; i < profile->functions.count && !result; i++)
		profile_row(&profile->functions.items[i], paired->table, &paired->row);
	return close_table(paired, result ? result : table_write(paired->table, &paired->row));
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

	warn_of_idle_options(paired->options, IF_FIELDS_UNREAD,
			     !options_name_values(paired->options));
	paired->pairing.stacks.ignores_fields = !paired->options->where;

	int stop = pairing_deliver(&paired->pairing, &sink);
	int result = stop == PTD_E_LIMIT ? 0 : stop;

	if (!result)
		result = profile_finish(&profiler.profile, profiler.err);
	if (!result)
		result = write_profile(paired, &profiler.profile);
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
