// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "cli/commands.h"
#include "cli/idle_options.h"
#include "cli/listing.h"
#include "cli/message.h"

#define HELP_WIDTH 90

#define RECORD(type) BIT(PTD_RECORD_##type)

static u64 shown_records(const struct options *options)
{
	return (options->show_task ? RECORD(COMM) | RECORD(FORK) | RECORD(EXIT) : 0) |
	       (options->show_mmap ? RECORD(MMAP) | RECORD(MMAP2) : 0) |
	       (options->show_switch ? RECORD(SWITCH) | RECORD(SWITCH_CPU_WIDE) : 0) |
	       (options->show_namespace ? RECORD(NAMESPACES) : 0) |
	       (options->show_cgroup ? RECORD(CGROUP) : 0) |
	       (options->show_lost ? RECORD(LOST) : 0) |
	       (options->show_bpf ? RECORD(KSYMBOL) | RECORD(BPF_EVENT) : 0) |
	       (options->show_text_poke ? RECORD(TEXT_POKE) : 0);
}

static int choose_columns(const struct options *options, struct column_choice *choice,
			  struct error *err)
{
	int result = 0;

	if (options->call_trace || options->call_ret_trace)
		columns_choose(choice, "-ip,-addr,-event,-period,+callindent", err);
	if (options->call_ret_trace)
		columns_choose(choice, "+flags", err);
	if (options->insn_trace && *options->insn_trace && strcmp(options->insn_trace, "raw") != 0)
		return error_fail(err, PTD_E_ARGUMENT,
				  "--insn-trace=%s: of perf's forms, ptdump has only raw",
				  options->insn_trace);
	if (options->insn_trace)
		columns_choose(choice, "+insn,-event,-period", err);
	vec_for_each(fields, &options->fields.values)
		if (!result)
			result = columns_choose(choice, *fields, err);
	if (!result && options->srcline)
		result = columns_choose(choice, "+srcline", err);
	choice->max_blocks = options->max_blocks;
	choice->no_frames = options->no_frames;
	return result;
}

/* Whether -F, which has been parsed once already, names a field that the format cannot choose. */
static bool has_unshown_fields(const struct options *options)
{
	const u64 of_json = COLUMN_SRCLINE | COLUMN_IPC | COLUMN_CALLINDENT;
	struct column_choice choice = { 0 };
	struct error err;
	u64 named = 0;

	if (options->format != FORMAT_JSONL)
		return options->format != FORMAT_TEXT;
	vec_for_each(fields, &options->fields.values)
		columns_choose(&choice, *fields, &err);
	for (size_t i = 0; i < CLASSES; i++)
		named |= choice.added[i] | choice.removed[i];
	return named & ~of_json;
}

static void warn_of_idle_columns(const struct options *options, const struct column_choice *choice)
{
	const bool is_text = options->format == FORMAT_TEXT;
	const bool has_lines = (is_text || options->format == FORMAT_JSONL) &&
			       columns_asked_for(choice, COLUMN_SRCLINE);
	const bool has_branch_code =
		is_text && columns_asked_for(choice, COLUMN_BRSTACKINSN | COLUMN_BRSTACKINSNLEN);

	warn_of_idle_options(options, IF_TEXT_FIELDS_UNSHOWN, has_unshown_fields(options));
	warn_of_idle_options(options, IF_NO_SRCLINE, !has_lines);
	warn_of_idle_options(options, IF_NO_BRANCH_CODE, !has_branch_code);
}

static int choose_times(const struct options *options, struct column_choice *choice,
			struct error *err)
{
	const char *name = options->reltime ? "--reltime" : "--deltatime";

	if (!options->reltime && !options->deltatime)
		return 0;
	if (options->reltime && options->deltatime)
		return error_fail(err, PTD_E_ARGUMENT, "give --reltime or --deltatime, not both");
	if (options->slice)
		return error_fail(err, PTD_E_ARGUMENT,
				  "%s counts from earlier lines, which a --slice lacks", name);
	choice->time_origin = options->reltime ? ORIGIN_FIRST_LINE : ORIGIN_PREVIOUS_LINE;
	return 0;
}

/* The letters that --insn-trace, --call-ret-trace or --call-trace stand for, or NULL. */
static const char *itrace_of_view(const struct options *options)
{
	if (options->call_ret_trace)
		return "crewp";
	if (options->call_trace)
		return "cewp";
	return options->insn_trace ? "i0ns" : NULL;
}

/* Letters that are bad are refused later. */
static bool follows_flow(const char *letters)
{
	struct itrace itrace;
	struct error err;

	return itrace_parse(&itrace, letters, NULL, &err) || itrace_needs_flow(&itrace, true);
}

/* Asks for what is worked out only if a column shows it. */
static void request_columns(struct event_request *request, const struct print_options *print)
{
	const struct column_choice *columns = &print->columns;

	request->ipc = columns->added[CLASS_HARDWARE] & COLUMN_IPC;
	request->call_depths = columns->added[CLASS_HARDWARE] & COLUMN_CALLINDENT;
	request->srcline |= columns_asked_for(columns, COLUMN_SRCLINE);
	/*
	 * Debian's perf 6.12 shows C++ parameters. Other text keeps the names that it always had.
	 */
	request->signatures =
		print->format == FORMAT_TEXT && columns_asked_for(columns, COLUMN_DSOFF);
}

static int run_script(const struct options *options)
{
	struct event_request request = request_from_options(options);
	struct print_options print = {
		.format = options->format,
		.columns.full_source_path = options->full_source_path,
		.shown_records = shown_records(options),
		.nanoseconds = options->ns,
		.callchains = !options->hide_call_graph &&
			      (!options->no_frames || options->format == FORMAT_TEXT),
	};
	struct error err;

	if (choose_columns(options, &print.columns, &err) ||
	    choose_times(options, &print.columns, &err)) {
		message("%s", err.message);
		return EXIT_USAGE;
	}
	warn_of_idle_columns(options, &print.columns);
	print.nanoseconds |= itrace_of_view(options) != NULL;
	request.itrace = request.itrace ?: itrace_of_view(options);
	warn_of_idle_options(options, IF_NO_FLOW, !follows_flow(request.itrace));
	request.graph_functions = options->graph_functions.joined;
	request.filter.time_is_offset = options->reltime;
	request.records = print.shown_records;
	request.rounds = options->show_round;
	request_columns(&request, &print);
	return list_events(options, &request, &print);
}

static void print_fields(void)
{
	int width = HELP_WIDTH;

	fputs("Fields for -F:", stdout);
	for (size_t i = 0; column_name(i); i++) {
		if (width + (int)strlen(column_name(i)) >= HELP_WIDTH)
			width = printf("\n ");
		width += printf(" %s", column_name(i));
	}
	putchar('\n');
}

const struct command script_command = {
	.name = "script",
	.bit = FOR_SCRIPT,
	.summary = "Show all events in time order, as perf script does",
	.print_notes = print_fields,
	.examples = "  ptdump script perf.data\n"
		    "  ptdump script --ns -F +pid,+iregs --event 'cycles*'\n"
		    "  ptdump script --fetch 'count=%dx:s64' --format jsonl\n",
	.run = run_script,
};
