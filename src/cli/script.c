// SPDX-License-Identifier: GPL-2.0-only
#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/message.h"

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

static int run_script(const struct options *options)
{
	struct event_request request = request_from_options(options);
	struct print_options print = {
		.format = options->format,
		.max_frames = options->max_stack ? options->max_stack : SIZE_MAX,
		.shown_records = shown_records(options),
		.nanoseconds = options->ns,
		.callchains = !options->hide_call_graph,
	};
	struct error err;

	if (options->call_trace || options->call_ret_trace) {
		columns_choose(&print.columns, "-ip,-addr,-event,-period,+callindent", &err);
		if (options->call_ret_trace)
			columns_choose(&print.columns, "+flags", &err);
		if (!request.itrace)
			request.itrace = options->call_ret_trace ? "crewp" : "cewp";
		print.nanoseconds = true;
	}
	vec_for_each(fields, &options->fields.values) {
		if (columns_choose(&print.columns, *fields, &err)) {
			message("%s", err.message);
			return EXIT_USAGE;
		}
	}
	request.records = print.shown_records;
	request.call_depths = print.columns.added[CLASS_HARDWARE] & COLUMN_CALLINDENT;
	request.rounds = options->show_round;
	return list_events(options, &request, &print);
}

const struct command script_command = {
	.name = "script",
	.bit = FOR_SCRIPT,
	.summary = "Show all events in time order, as perf script does",
	.examples =
		"  ptdump script perf.data\n"
		"  ptdump script --ns -F +pid,+iregs --event 'cycles*'\n"
		"  ptdump script --fetch 'count=%dx:s64' --format jsonl\n"
		"\n"
		"Fields for -F:\n"
		"  comm pid tid cpu time period event flags trace synth addr data_src weight ins_lat\n"
		"  retire_lat cgroup ip sym symoff dso iregs uregs brstack brstacksym phys_addr\n"
		"  data_page_size code_page_size callindent\n",
	.run = run_script,
};
