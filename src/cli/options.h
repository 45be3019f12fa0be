/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of the commands that read a recording. */
#ifndef PTD_CLI_OPTIONS_H
#define PTD_CLI_OPTIONS_H

#include "event/filter.h"
#include "output/format.h"

/* Which commands take an option. */
enum command_bit {
	FOR_DUMP = 1 << 0,
	FOR_INFO = 1 << 1,
	FOR_PTWRITE = 1 << 2,
	FOR_SCRIPT = 1 << 3,
	FOR_CALLS = 1 << 4,
	FOR_EXPORT = 1 << 5,
	FOR_INJECT = 1 << 6,
	FOR_REPORT = 1 << 7,
};

/* An option that is given again adds to its list. */
struct option_list {
	VEC(const char *) values;
	char *joined; /* the values with commas between them, or NULL */
};

/* Values are as the user typed them, and NULL or false if not given. */
struct options {
	const char *input; /* never NULL */
	const char *output;
	enum output_format format;
	unsigned int jobs;
	bool raw;
	bool force;

	struct option_list pids, tids, cpus, comms, events, symbols, dsos;
	const char *where;
	const char *time;
	const char *slice;

	const char *probes;
	const char *itrace; /* "" for a bare --itrace */
	const char *engine;
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	bool no_demangle, no_inline, srcline;
	struct option_list fetches;
	struct option_list ptwrite_layouts; /* --as */

	bool hex;
	struct option_list types;
	bool check;

	bool strip, compress, decompress, convert_callchain;
	unsigned int compression_level;
	const char *container;
	const char *byte_order;

	bool summary, histogram;
	const char *min_duration;
	struct option_list pairs;
	const char *key;
	const char *to;
	struct option_list counters;

	struct option_list sort;
	bool no_children, show_nr_samples, off_cpu;
	const char *percent_limit;
	const char *call_graph; /* "" for a bare -g */
	const char *callers, *callees;
	const char *weight;
	const char *stats;
	const char *histogram_of; /* report's --histogram NAME */
	const char *baseline;

	bool ns;
	bool words;
	struct option_list fields;
	bool hide_call_graph;
	bool call_trace;
	bool call_ret_trace;
	const char *insn_trace; /* "" for a bare --insn-trace */
	struct option_list graph_functions;
	unsigned int max_stack;
	bool show_task, show_mmap, show_switch, show_namespace, show_cgroup, show_lost, show_round,
		show_bpf, show_text_poke;
};

struct command {
	const char *name;
	enum command_bit bit;
	const char *summary;
	const char *examples; /* lines for --help */

	/* Each returns the exit status. A command with `main` parses its own arguments. */
	int (*run)(const struct options *options);
	int (*main)(int argc, char **argv);
};

static inline struct filter_spec options_filter(const struct options *options)
{
	return (struct filter_spec){
		.pids = options->pids.joined,
		.tids = options->tids.joined,
		.cpus = options->cpus.joined,
		.comms = options->comms.joined,
		.events = options->events.joined,
		.time = options->time,
		.slice = options->slice,
	};
}

/* Parses the arguments after the command's name, and runs it. Returns the exit status. */
int options_run(const struct command *command, int argc, char **argv);

#endif
