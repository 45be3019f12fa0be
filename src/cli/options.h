/* SPDX-License-Identifier: GPL-2.0-only */
/* A command, and what its command line says. option_table.c has the options. */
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
	FOR_PROBE = 1 << 8,
	FOR_BUILDID_LIST = 1 << 9,
	FOR_EVLIST = 1 << 10,
};

/* An option that is given again adds to its list. */
struct option_list {
	VEC(const char *) values;
	char *joined; /* the values with commas between them, or NULL */
};

enum probe_verb {
	VERB_FUNCS,
	VERB_VARS,
	VERB_LINE,
	VERB_MARKERS,
	VERB_DEFINITION,
	VERB_ADD,
	VERB_DEL,
	VERB_LIST,
	VERB_CHECK,
};

struct probe_arguments {
	VEC(struct given_action {
		enum probe_verb verb;
		const char *value; /* NULL if it is optional and was left out */
	}) actions;		   /* in the order given */
	struct option_list programs, kernels;
	const char *save, *source, *arch, *tracefs;
	bool ptwrite;
};

/* Values are as the user typed them, and NULL or false if not given. */
struct options {
	const struct command *command;
	const char *input;	     /* never NULL for a command that reads a recording */
	struct option_list operands; /* of one that does not: the words that are no options */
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
	bool no_itrace;
	const char *engine;
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	bool no_demangle, no_inline, srcline, full_source_path;
	struct option_list fetches;
	struct option_list casts; /* --as */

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
	bool no_children, show_nr_samples, off_cpu, branch_mode, mem_mode, quiet;
	const char *percent_limit;
	const char *callers, *callees;
	const char *weight;
	const char *stats;
	const char *histogram_of; /* report's --histogram NAME */
	const char *baseline;

	bool ns, reltime, deltatime;
	bool header, header_only, show_info;
	bool words;
	struct option_list fields;
	bool hide_call_graph;
	bool call_trace;
	bool call_ret_trace;
	const char *insn_trace; /* "" for a bare --insn-trace */
	struct option_list graph_functions;
	unsigned int max_stack;
	bool no_frames; /* --max-stack 0, for which `max_stack` is 1 */
	unsigned int max_blocks;
	bool show_task, show_mmap, show_switch, show_namespace, show_cgroup, show_lost, show_round,
		show_bpf, show_text_poke;

	bool with_hits;
	bool show_frequency, show_attrs, show_groups, show_trace_fields;

	struct probe_arguments probe;
};

struct command {
	const char *name;
	enum command_bit bit;
	const char *summary;
	const char *operands;	   /* their name for --help; NULL if it reads a recording */
	void (*print_notes)(void); /* or NULL; for --help, between the options and the examples */
	const char *examples;	   /* lines for --help */

	int (*run)(const struct options *options); /* returns the exit status */
};

static inline struct filter_spec options_filter(const struct options *options)
{
	return (struct filter_spec){
		.pids = options->pids.joined,
		.tids = options->tids.joined,
		.cpus = options->cpus.joined,
		.comms = options->comms.joined,
		.events = options->events.joined,
		.symbols = options->symbols.joined,
		.dsos = options->dsos.joined,
		.time = options->time,
		.slice = options->slice,
	};
}

static inline bool options_name_values(const struct options *options)
{
	return options->where || options->key || options->sort.joined || options->weight ||
	       options->stats || options->histogram_of;
}

/* Parses the words after its name, which end with NULL, and runs it. Returns the exit status. */
int options_run(const struct command *command, char **arguments);

#endif
