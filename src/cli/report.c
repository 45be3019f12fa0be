// SPDX-License-Identifier: GPL-2.0-only
#include <sys/ioctl.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/report_run.h"
#include "cli/table_output.h"
#include "output/report_columns.h"
#include "output/report_json.h"
#include "output/report_text.h"
#include "session/loop.h"

#define DEFAULT_COLUMNS 80

struct report_job {
	struct report_run run;
	double percent_limit;
};

/* Zero if the output is no terminal. */
static size_t terminal_width(int fd)
{
	struct winsize size;

	return ioctl(fd, TIOCGWINSZ, &size) ? 0 : size.ws_col ?: DEFAULT_COLUMNS;
}

static void tell_if_empty(const struct report *report)
{
	const char *function = report->aggregation->request.function;

	vec_for_each(table, &report->tables)
		if (table->entries.count || table->hidden)
			return;
	if (function && report->tables.count)
		message("no stack has a function called %s; --sort sym lists those that there are",
			function);
	else
		message("there were no samples or probe hits to report");
}

static int print_table(struct report_run *run, const struct report *report)
{
	struct report_columns list = { 0 };
	struct table *table = NULL;
	int result = report_columns_list(&list, &run->aggregation)
			     ? io_open_table(&run->io, run->options, list.columns, list.count,
					     false, &table)
			     : error_nomem(run->io.err);

	if (!result)
		result = report_columns_write(&list, report, table, run->io.err);
	table_free(table);
	arena_free(&list.names);
	return result;
}

static int print(struct report_run *run)
{
	const struct options *options = run->options;
	const bool is_text = options->format == FORMAT_TEXT;
	const struct report_style style = { terminal_width(run->io.output.destination.fd),
					    options->show_nr_samples, options->quiet };
	struct report report = {
		.aggregation = &run->aggregation,
		.percent_limit = container_of(run, struct report_job, run)->percent_limit,
		.by_change = is_text && options->baseline,
	};
	int result = report_list(&report, run->io.err);

	if (!result) {
		tell_if_empty(&report);
		if (is_text)
			print_report_text(&report, &style, &run->out);
		else if (options->format == FORMAT_JSONL)
			print_report_json(&report, &run->out);
		else
			result = print_table(run, &report);
	}
	report_free(&report);
	return result;
}

static bool parse_percent(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	return end > text && (!*end || !strcmp(end, "%")) && *percent >= 0 && *percent <= 100;
}

static bool check_options(const struct options *options, double *percent_limit)
{
	const bool is_tree = options->callers || options->callees;

	if (options->percent_limit && !parse_percent(options->percent_limit, percent_limit))
		message("--percent-limit needs a number from 0 to 100, not '%s'",
			options->percent_limit);
	else if (options->callers && options->callees)
		message("--callers and --callees each make a tree; give one of them");
	else if (is_tree && (options->sort.joined || options->branch_mode || options->mem_mode ||
			     options->stats || options->histogram_of))
		message("a tree has a row for each function, so it takes no --sort, --stats or --histogram");
	else
		return true;
	return false;
}

/* NULL leaves the choice to each event. */
static const char *default_keys(const struct options *options)
{
	if (options->branch_mode)
		return "comm,dso_from,symbol_from,symbol_to";
	return options->mem_mode ? "mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked" : NULL;
}

/* As in perf, keys after a "+" follow the default ones. The result may lie in `room`. */
static const char *chosen_keys(const struct options *options, struct buf *room)
{
	const char *given = options->sort.joined;

	if (!given || *given != '+')
		return given ?: default_keys(options);
	buf_printf(room, "%s,%s", default_keys(options) ?: SAMPLE_KEYS, given + 1);
	return buf_string(room);
}

/* A trace may yield samples with any part. */
static bool may_sample(const struct recording *recording, u64 parts)
{
	return recording->auxtrace_info.data || recording_samples(recording, parts);
}

/*
 * The keys and the weight of -b and --mem-mode are not the user's words, so no error blames them.
 */
static int aggregate(struct report_run *run, struct recording *recording, enum side side)
{
	const struct options *options = run->options;
	const bool by_branch = options->branch_mode;
	int result = recording_read_prelude(recording, run->io.err);

	if (result)
		return result;
	if ((by_branch || options->mem_mode) &&
	    !may_sample(recording, by_branch ? PERF_SAMPLE_BRANCH_STACK : PERF_SAMPLE_DATA_SRC))
		return error_fail(run->io.err, PTD_E_ARGUMENT, "%s has no %s; record with %s",
				  recording->name, by_branch ? "branch stacks" : "memory samples",
				  by_branch ? "perf record -b" : "perf mem record");
	if (options->mem_mode && !options->weight && side == SIDE_CURRENT &&
	    !may_sample(recording, PERF_SAMPLE_WEIGHT_TYPE))
		run->aggregation.request.weight = WEIGHT_SAMPLES;
	return report_run_events(run, recording, side);
}

static int run_report(const struct options *options)
{
	struct report_job job = {
		.run = { .options = options, .aggregate = aggregate, .print = print }
	};
	struct buf keys = { 0 };
	const struct aggregation_request request = {
		.grouping = options->callers   ? GROUP_BY_CALLERS
			    : options->callees ? GROUP_BY_CALLEES
					       : GROUP_BY_KEYS,
		.sort = chosen_keys(options, &keys),
		.weight = options->mem_mode ? "weight" : NULL,
		.no_totals = options->no_children,
		.function = options->callers ?: options->callees,
		.spreads = { options->stats, options->histogram_of },
	};
	int status = EXIT_USAGE;

	if (keys.failed) {
		message("out of memory");
		status = EXIT_FAILURE;
	} else if (check_options(options, &job.percent_limit)) {
		status = report_run(&job.run, request);
	}
	buf_free(&keys);
	return status;
}

const struct command report_command = {
	.name = "report",
	.bit = FOR_REPORT,
	.summary = "Show where the time went, or how a field's values are spread",
	.examples = "  ptdump report --percent-limit 1\n"
		    "  ptdump report --callers malloc\n"
		    "  ptdump report --event srv/read --sort fd --histogram len\n"
		    "  ptdump report --off-cpu --sort comm,sym\n"
		    "  ptdump report --baseline before.data after.data\n",
	.run = run_report,
};
