// SPDX-License-Identifier: GPL-2.0-only
#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/buf.h"
#include "cli/message.h"
#include "cli/suggest.h"

#define FOR_EVENTS (FOR_PTWRITE | FOR_SCRIPT | FOR_CALLS | FOR_EXPORT | FOR_REPORT)
#define FOR_STACKS (FOR_SCRIPT | FOR_EXPORT | FOR_REPORT)
#define FOR_ALL (FOR_DUMP | FOR_INFO | FOR_EVENTS | FOR_INJECT)
#define FOR_FILTERS (FOR_EVENTS | FOR_INJECT | FOR_DUMP)

enum option_kind {
	FLAG,
	CLEAR_FLAG,
	TEXT,
	OPTIONAL_TEXT,
	TEXT_IF_ANY, /* takes the next word, unless that is an option or a file */
	LIST,
	NUMBER,
	FORMAT,
	IGNORED,
	HELP
};

struct option_spec {
	const char *name;
	char letter;
	enum option_kind kind;
	size_t member;
	unsigned int commands;
	const char *value_name;
	const char *help; /* NULL for another spelling, which --help leaves out */
};

#define AT(member) offsetof(struct options, member)

/* clang-format off */
static const struct option_spec specs[] = {
	{ "input", 'i', TEXT, AT(input), FOR_ALL, "FILE", "the recording (perf.data); - is standard input" },
	{ "output", 'o', TEXT, AT(output), FOR_ALL, "FILE", "where the result goes (standard output)" },
	{ "format", 0, FORMAT, AT(format), FOR_ALL & ~(FOR_EXPORT | FOR_INJECT), "NAME", "text, jsonl or csv" },
	{ "jobs", 'j', NUMBER, AT(jobs), FOR_ALL, "N", "worker threads (the CPUs available)" },
	{ "raw", 0, FLAG, AT(raw), FOR_DUMP | FOR_PTWRITE, NULL, "FILE is bare Intel PT data" },
	{ "force", 'f', FLAG, AT(force), FOR_ALL, NULL, "accepted as in perf; ptdump never checks who owns FILE" },

	{ "pid", 0, LIST, AT(pids), FOR_FILTERS, "LIST", "only these processes" },
	{ "tid", 0, LIST, AT(tids), FOR_FILTERS, "LIST", "only these threads" },
	{ "cpu", 'C', LIST, AT(cpus), FOR_FILTERS, "LIST", "only these CPUs, such as 0,2-3" },
	{ "comm", 'c', LIST, AT(comms), FOR_FILTERS & ~FOR_DUMP, "LIST", "only threads with these names" },
	{ "comms", 0, LIST, AT(comms), FOR_FILTERS & ~FOR_DUMP, "LIST", NULL },
	{ "event", 'e', LIST, AT(events), FOR_FILTERS, "LIST", "only these events; * matches anything" },
	{ "symbols", 'S', LIST, AT(symbols), FOR_EVENTS, "LIST", "only samples in these functions" },
	{ "dsos", 0, LIST, AT(dsos), FOR_EVENTS, "LIST", "only samples in these binaries" },
	{ "where", 0, TEXT, AT(where), FOR_EVENTS, "EXPR", "only events whose named values meet a condition" },
	{ "time", 0, TEXT, AT(time), FOR_FILTERS, "A,B", "seconds, either end optional; or 25%/2, 0%-10%" },
	{ "slice", 0, TEXT, AT(slice), FOR_EVENTS | FOR_INJECT, "I/N", "part I of N, by time" },

	{ "probes", 0, TEXT, AT(probes), FOR_EVENTS | FOR_INJECT, "PATH", "probe definitions: tracefs, a copy of it, or a saved file" },
	{ "itrace", 0, OPTIONAL_TEXT, AT(itrace), (FOR_EVENTS | FOR_INJECT) & ~FOR_PTWRITE, "LETTERS", "what to make of a trace, in perf's letters" },
	{ "engine", 0, TEXT, AT(engine), (FOR_EVENTS | FOR_INJECT) & ~FOR_PTWRITE, "NAME", "the branch flow engine: fast or libipt" },
	{ "symfs", 0, TEXT, AT(symfs), FOR_EVENTS | FOR_INJECT, "DIR", "look for binaries under DIR" },
	{ "kallsyms", 0, TEXT, AT(kallsyms), FOR_EVENTS | FOR_INJECT, "FILE", "the kernel's symbols" },
	{ "vmlinux", 'k', TEXT, AT(vmlinux), FOR_EVENTS | FOR_INJECT, "FILE", "the kernel's ELF image" },
	{ "no-demangle", 0, FLAG, AT(no_demangle), FOR_EVENTS, NULL, "show names as the symbol table has them" },
	{ "demangle", 0, CLEAR_FLAG, AT(no_demangle), FOR_EVENTS, NULL, "undo --no-demangle" },
	{ "no-inline", 0, FLAG, AT(no_inline), FOR_STACKS, NULL, "leave inlined functions out of stacks" },
	{ "inline", 0, CLEAR_FLAG, AT(no_inline), FOR_STACKS, NULL, "undo --no-inline" },
	{ "srcline", 0, FLAG, AT(srcline), FOR_STACKS, NULL, "add each frame's source file and line" },
	{ "fetch", 0, LIST, AT(fetches), FOR_EVENTS & ~FOR_PTWRITE, "ARG", "add a field, [NAME=]FETCH[:TYPE], from registers and stack" },
	{ "as", 0, LIST, AT(ptwrite_layouts), FOR_EVENTS, "LAYOUT", "read the program's own PTWRITEs as an event with fields" },

	{ "hex", 0, FLAG, AT(hex), FOR_DUMP, NULL, "add each record's bytes" },
	{ "type", 0, LIST, AT(types), FOR_DUMP, "LIST", "only these types of record, by name or number" },
	{ "check", 0, FLAG, AT(check), FOR_INFO, NULL, "exit with status 3 if anything was lost" },

	{ "strip", 0, FLAG, AT(strip), FOR_INJECT, NULL, "with --itrace, drop the recording's own samples and switches" },
	{ "container", 0, TEXT, AT(container), FOR_INJECT, "NAME", "file or pipe" },
	{ "byte-order", 0, TEXT, AT(byte_order), FOR_INJECT, "NAME", "little or big" },
	{ "compress", 'z', FLAG, AT(compress), FOR_INJECT, NULL, "compress with zstd, at level 1" },
	{ "compression-level", 0, NUMBER, AT(compression_level), FOR_INJECT, "N", "compress at this level, 1 to 22" },
	{ "decompress", 0, FLAG, AT(decompress), FOR_INJECT, NULL, "expand compressed records" },
	{ "convert-callchain", 0, FLAG, AT(convert_callchain), FOR_INJECT, NULL, "unwind, store call chains, and drop the stack dumps" },

	{ "summary", 0, FLAG, AT(summary), FOR_CALLS, NULL, "statistics for each function, in place of the calls" },
	{ "histogram", 0, FLAG, AT(histogram), FOR_CALLS, NULL, "the summary, with a histogram of each function's durations" },
	{ "pair", 0, LIST, AT(pairs), FOR_CALLS | FOR_EXPORT, "ENTRY,EXIT", "pair these two events as a call" },
	{ "key", 0, TEXT, AT(key), FOR_CALLS | FOR_EXPORT, "VALUE", "match an exit to its entry by this named value, in any thread" },
	{ "to", 0, TEXT, AT(to), FOR_EXPORT, "NAME", "trace-json (the default), folded, flamegraph or pprof" },
	{ "min-duration", 0, TEXT, AT(min_duration), FOR_CALLS | FOR_EXPORT, "TIME", "leave out shorter calls; such as 2us" },
	{ "counter", 0, LIST, AT(counters), FOR_EXPORT, "VALUE", "draw a named value over time, in trace-json" },

	{ "sort", 's', LIST, AT(sort), FOR_REPORT, "KEYS", "what rows are grouped by (comm,dso,sym)" },
	{ "no-children", 0, FLAG, AT(no_children), FOR_REPORT, NULL, "order by self weight, without totals" },
	{ "children", 0, CLEAR_FLAG, AT(no_children), FOR_REPORT, NULL, "undo --no-children" },
	{ "percent-limit", 0, TEXT, AT(percent_limit), FOR_REPORT, "P", "leave out rows under P percent" },
	{ "show-nr-samples", 'n', FLAG, AT(show_nr_samples), FOR_REPORT, NULL, "add a column with the number of samples" },
	{ "call-graph", 'g', TEXT_IF_ANY, AT(call_graph), FOR_REPORT, "MODE", "the call graph under each row, as in perf" },
	{ "stdio", 0, IGNORED, 0, FOR_REPORT, NULL, "accepted as in perf; the report is always plain text" },
	{ "callers", 0, TEXT, AT(callers), FOR_REPORT, "FUNC", "who calls FUNC, as a tree" },
	{ "callees", 0, TEXT, AT(callees), FOR_REPORT, "FUNC", "what FUNC calls, as a tree" },
	{ "stats", 0, TEXT, AT(stats), FOR_REPORT, "VALUE", "statistics of a named value, for each row" },
	{ "histogram", 0, TEXT, AT(histogram_of), FOR_REPORT, "VALUE", "a histogram of a named value, for each row" },
	{ "weight", 0, TEXT, AT(weight), FOR_REPORT | FOR_EXPORT, "VALUE", "weigh by a named value, or by samples" },
	{ "off-cpu", 0, FLAG, AT(off_cpu), FOR_REPORT | FOR_EXPORT, NULL, "weigh each sched:sched_switch by the time until its thread next runs" },
	{ "baseline", 0, TEXT, AT(baseline), FOR_REPORT | FOR_EXPORT, "FILE", "compare with another recording" },

	{ "ns", 0, FLAG, AT(ns), FOR_EVENTS, NULL, "show times to the nanosecond" },
	{ "words", 0, FLAG, AT(words), FOR_PTWRITE | FOR_SCRIPT | FOR_INJECT, NULL, "a line for each PTWRITE word, as in perf" },
	{ "fields", 'F', LIST, AT(fields), FOR_SCRIPT, "LIST", "the fields to show; +NAME adds and -NAME removes" },
	{ "call-trace", 0, FLAG, AT(call_trace), FOR_SCRIPT, NULL, "show the calls in a trace, indented by depth" },
	{ "call-ret-trace", 0, FLAG, AT(call_ret_trace), FOR_SCRIPT, NULL, "the same, with returns" },
	{ "insn-trace", 0, OPTIONAL_TEXT, AT(insn_trace), FOR_SCRIPT, "raw", "show every instruction of a trace, with its bytes" },
	{ "graph-function", 0, LIST, AT(graph_functions), FOR_SCRIPT, "LIST", "with --call-trace, only these functions and what they call" },
	{ "hide-call-graph", 'G', FLAG, AT(hide_call_graph), FOR_SCRIPT, NULL, "leave out call chains" },
	{ "max-stack", 0, NUMBER, AT(max_stack), FOR_STACKS, "N", "frames to show of a call chain" },
	{ "show-task-events", 0, FLAG, AT(show_task), FOR_SCRIPT, NULL, "show COMM, FORK and EXIT records" },
	{ "show-mmap-events", 0, FLAG, AT(show_mmap), FOR_SCRIPT, NULL, "show MMAP records" },
	{ "show-switch-events", 0, FLAG, AT(show_switch), FOR_SCRIPT, NULL, "show SWITCH records" },
	{ "show-namespace-events", 0, FLAG, AT(show_namespace), FOR_SCRIPT, NULL, "show NAMESPACES records" },
	{ "show-cgroup-events", 0, FLAG, AT(show_cgroup), FOR_SCRIPT, NULL, "show CGROUP records" },
	{ "show-lost-events", 0, FLAG, AT(show_lost), FOR_SCRIPT, NULL, "show LOST records" },
	{ "show-round-events", 0, FLAG, AT(show_round), FOR_SCRIPT, NULL, "show FINISHED_ROUND records" },
	{ "show-bpf-events", 0, FLAG, AT(show_bpf), FOR_SCRIPT, NULL, "show KSYMBOL and BPF_EVENT records" },
	{ "show-text-poke-events", 0, FLAG, AT(show_text_poke), FOR_SCRIPT, NULL, "show TEXT_POKE records" },

	{ "help", 'h', HELP, 0, FOR_ALL, NULL, "show this text" },
};
/* clang-format on */

#define SPEC_COUNT ARRAY_SIZE(specs)

/* What getopt returns for specs[i], clear of any letter. */
#define SPEC_CODE(i) (256 + (int)(i))

/* Not an exit status: parsing goes on. */
#define CARRY_ON (-1)

static void print_help(const struct command *command)
{
	printf("usage: ptdump %s [OPTIONS] [FILE]\n\n%s.\n\nOptions:\n", command->name,
	       command->summary);
	for (const struct option_spec *spec = specs; spec < specs + SPEC_COUNT; spec++) {
		if (!(spec->commands & command->bit) || !spec->help)
			continue;

		int width = spec->letter ? printf("  -%c, --%s", spec->letter, spec->name)
					 : printf("      --%s", spec->name);

		if (spec->value_name)
			width += printf("%c%s", spec->kind == OPTIONAL_TEXT ? '=' : ' ',
					spec->value_name);
		printf("%*s %s\n", MAX(30 - width, 0), "", spec->help);
	}
	printf("\nExamples:\n%s", command->examples);
}

static int set_format(enum output_format *format, const char *name)
{
	static const char *const names[] = { "text", "jsonl", "csv" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i])) {
			*format = (enum output_format)i;
			return CARRY_ON;
		}
	}
	message("--format is text, jsonl or csv, not '%s'", name);
	return EXIT_USAGE;
}

static int set_number(unsigned int *number, const struct option_spec *spec, const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < 1 || value > INT32_MAX) {
		message("--%s needs a number from 1 up, not '%s'", spec->name, text);
		return EXIT_USAGE;
	}
	*number = (unsigned int)value;
	return CARRY_ON;
}

static int add_to_list(struct option_list *list, const char *value)
{
	char *joined;

	if (!vec_push(&list->values, value) ||
	    asprintf(&joined, "%s%s%s", list->joined ? list->joined : "", list->joined ? "," : "",
		     value) < 0) {
		message("%s", strerror(ENOMEM));
		return EXIT_FAILED;
	}
	free(list->joined);
	list->joined = joined;
	return CARRY_ON;
}

static int apply(const struct command *command, const struct option_spec *spec, const char *value,
		 struct options *options)
{
	void *member = (char *)options + spec->member;

	switch (spec->kind) {
	case FLAG:
	case CLEAR_FLAG:
		*(bool *)member = spec->kind == FLAG;
		break;
	case TEXT:
	case TEXT_IF_ANY:
	case OPTIONAL_TEXT:
		*(const char **)member = value;
		break;
	case LIST:
		return add_to_list(member, value);
	case NUMBER:
		return set_number(member, spec, value);
	case FORMAT:
		return set_format(member, value);
	case IGNORED:
		break;
	case HELP:
		print_help(command);
		return EXIT_OK;
	}
	return CARRY_ON;
}

static int refuse_option(const struct command *command, const char *word)
{
	struct suggestion suggestion = suggestion_for(word + strspn(word, "-"));

	if (optopt > 0 && optopt < SPEC_CODE(0)) {
		message("%s has no option -%c; see ptdump %s --help", command->name, optopt,
			command->name);
		return EXIT_USAGE;
	}
	for (const struct option_spec *spec = specs; spec < specs + SPEC_COUNT; spec++)
		if (spec->commands & command->bit)
			suggestion_consider(&suggestion, spec->name);
	if (optopt)
		message("%s: that option takes no value", word);
	else if (suggestion.best)
		message("%s has no option %s; did you mean --%s?", command->name, word,
			suggestion.best);
	else
		message("%s has no option %s; see ptdump %s --help", command->name, word,
			command->name);
	return EXIT_USAGE;
}

/* Fills in getopt's two tables with the options of one command. */
static void list_options(const struct command *command, struct option *longs, char *letters)
{
	/* Files come back in place, as code 1; a missing value as ':'. */
	letters = put_literal(letters, "-:");
	for (size_t i = 0; i < SPEC_COUNT; i++) {
		const struct option_spec *spec = &specs[i];
		int argument = spec->value_name ? required_argument : no_argument;

		if (!(spec->commands & command->bit))
			continue;
		if (spec->kind == OPTIONAL_TEXT || spec->kind == TEXT_IF_ANY)
			argument = optional_argument;
		*longs++ = (struct option){ spec->name, argument, NULL, SPEC_CODE(i) };
		if (spec->letter)
			*letters++ = spec->letter;
		if (spec->letter && argument)
			*letters++ = ':';
		if (spec->letter && argument == optional_argument)
			*letters++ = ':';
	}
}

static const struct option_spec *spec_for(const struct command *command, int code)
{
	for (size_t i = 0; i < SPEC_COUNT; i++)
		if (code == SPEC_CODE(i) ||
		    (code == specs[i].letter && specs[i].commands & command->bit))
			return &specs[i];
	return NULL;
}

static int set_input(struct options *options, const char *path)
{
	if (options->input) {
		message("give one recording, not both '%s' and '%s'", options->input, path);
		return EXIT_USAGE;
	}
	options->input = path;
	return CARRY_ON;
}

static int parse(const struct command *command, int argc, char **argv, struct options *options)
{
	struct option longs[SPEC_COUNT + 1] = { 0 };
	char letters[3 * SPEC_COUNT + 3] = "";
	int status = CARRY_ON;

	list_options(command, longs, letters);
	for (int code;
	     status == CARRY_ON && (code = getopt_long(argc, argv, letters, longs, NULL)) >= 0;) {
		const struct option_spec *spec = spec_for(command, code);
		const char *value = optarg ? optarg : "";

		if (spec && spec->kind == TEXT_IF_ANY && !optarg && optind < argc &&
		    argv[optind][0] != '-' && access(argv[optind], F_OK))
			value = argv[optind++];
		if (code == 1 || (spec && spec->letter == 'i')) {
			status = set_input(options, value);
		} else if (spec) {
			status = apply(command, spec, value, options);
		} else if (code == ':') {
			message("%s needs a value", argv[optind - 1]);
			status = EXIT_USAGE;
		} else {
			status = refuse_option(command, argv[optind - 1]);
		}
	}
	while (status == CARRY_ON && optind < argc)
		status = set_input(options, argv[optind++]);
	return status;
}

int options_run(const struct command *command, int argc, char **argv)
{
	struct options options = { 0 };
	int status = parse(command, argc, argv, &options);

	if (!options.input)
		options.input = "perf.data";
	if (status == CARRY_ON)
		status = command->run(&options);
	for (const struct option_spec *spec = specs; spec < specs + SPEC_COUNT; spec++) {
		struct option_list *list = (void *)((char *)&options + spec->member);

		if (spec->kind != LIST)
			continue;
		vec_free(&list->values);
		free(list->joined);
		list->joined = NULL;
	}
	return status;
}
