// SPDX-License-Identifier: GPL-2.0-only
#include "cli/option_table.h"

#define FOR_STACKS (FOR_SCRIPT | FOR_EXPORT | FOR_REPORT)
#define FOR_ROWS (FOR_PTWRITE | FOR_SCRIPT | FOR_CALLS | FOR_REPORT)
#define FOR_EVENTS (FOR_ROWS | FOR_EXPORT)
#define FOR_FILTERS (FOR_EVENTS | FOR_INJECT | FOR_DUMP)

#define FOR_ALL                                                                           \
	(FOR_FILTERS | FOR_INFO | FOR_BUILDID_LIST | FOR_EVLIST) /* that read a recording \
								  */

#define AT(member) offsetof(struct options, member)
#define OF_PERF(name, letter, commands, advice)                         \
	{                                                               \
		name, letter, OPTION_OF_PERF, 0, commands, NULL, advice \
	}

/* Advice that several of perf's options share. */
#define AS_CSV "use --format csv"
#define BY_CALLER "use --callers or --callees"
#define BY_TIME "use --time"
#define NO_BROWSER "use ptdump export --to flamegraph for a view to click through"
#define NO_DISASSEMBLY "ptdump does not disassemble"
#define NO_GUESTS "ptdump does not name the code of guests"
#define NO_PLUGINS "use --where, or the library"
#define NO_SCRIPTS "give --format jsonl to a program of your own"
#define NOT_LIVE "ptdump lists recordings and ELF files, not the running kernel"
#define OWN_TABLE "each event has a table of its own"

/* clang-format off */
static const struct option_spec option_table[] = {
	{ "input", 'i', OPTION_TEXT, AT(input), FOR_ALL, "FILE", "the recording (perf.data); - is standard input" },
	{ "output", 'o', OPTION_TEXT, AT(output), FOR_ALL | FOR_PROBE, "FILE", "where the result goes (standard output)" },
	{ "format", 0, OPTION_FORMAT, AT(format), FOR_DUMP | FOR_INFO, "NAME", "text, jsonl or csv" },
	{ "format", 0, OPTION_FORMAT, AT(format), FOR_ROWS, "NAME", "text, jsonl, csv or parquet" },
	{ "jobs", 'j', OPTION_NUMBER, AT(jobs), FOR_ALL, "N", "worker threads (the CPUs available)" },
	{ "raw", 0, OPTION_FLAG, AT(raw), FOR_DUMP | FOR_PTWRITE, NULL, "FILE is bare Intel PT data" },
	{ "force", 'f', OPTION_FLAG, AT(force), FOR_ALL, NULL, "accepted as in perf; ptdump never checks who owns FILE" },

	{ "pid", 0, OPTION_LIST, AT(pids), FOR_FILTERS, "LIST", "only these processes" },
	{ "tid", 0, OPTION_LIST, AT(tids), FOR_FILTERS, "LIST", "only these threads" },
	{ "cpu", 'C', OPTION_LIST, AT(cpus), FOR_FILTERS, "LIST", "only these CPUs, such as 0,2-3" },
	{ "comm", 'c', OPTION_LIST, AT(comms), FOR_FILTERS & ~FOR_DUMP, "LIST", "only threads with these names" },
	{ "comms", 0, OPTION_LIST, AT(comms), FOR_FILTERS & ~FOR_DUMP, "LIST", NULL },
	{ "event", 'e', OPTION_LIST, AT(events), FOR_FILTERS, "LIST", "only these events; * matches anything" },
	{ "symbols", 'S', OPTION_LIST, AT(symbols), FOR_EVENTS, "LIST", "only samples in these functions" },
	{ "dsos", 0, OPTION_LIST, AT(dsos), FOR_EVENTS & ~FOR_REPORT, "LIST", "only samples in these binaries" },
	{ "dsos", 'd', OPTION_LIST, AT(dsos), FOR_REPORT, "LIST", "only samples in these binaries" },
	{ "where", 0, OPTION_TEXT, AT(where), FOR_EVENTS, "EXPR", "only events whose named values meet a condition" },
	{ "time", 0, OPTION_TEXT, AT(time), FOR_FILTERS, "A,B", "seconds, either end optional; or 25%/2, 0%-10%" },
	{ "slice", 0, OPTION_TEXT, AT(slice), FOR_EVENTS | FOR_INJECT, "I/N", "part I of N, by time" },

	{ "probes", 0, OPTION_TEXT, AT(probes), FOR_EVENTS | FOR_INJECT, "PATH", "probe definitions: tracefs, a copy of it, or a saved file" },
	{ "itrace", 0, OPTION_TEXT, AT(itrace), (FOR_EVENTS | FOR_INJECT) & ~FOR_PTWRITE, "[LETTERS]", "what to make of a trace, in perf's letters" },
	{ "no-itrace", 0, OPTION_FLAG, AT(no_itrace), FOR_SCRIPT | FOR_REPORT, NULL, "do not decode the trace" },
	{ "engine", 0, OPTION_TEXT, AT(engine), (FOR_EVENTS | FOR_INJECT) & ~FOR_PTWRITE, "NAME", "the branch flow engine: fast or libipt" },
	{ "symfs", 0, OPTION_TEXT, AT(symfs), FOR_EVENTS | FOR_INJECT, "DIR", "look for binaries under DIR" },
	{ "kallsyms", 0, OPTION_TEXT, AT(kallsyms), FOR_EVENTS | FOR_INJECT, "FILE", "the kernel's symbols" },
	{ "vmlinux", 'k', OPTION_TEXT, AT(vmlinux), FOR_EVENTS | FOR_INJECT, "FILE", "the kernel's ELF image" },
	{ "no-demangle", 0, OPTION_FLAG, AT(no_demangle), FOR_EVENTS | FOR_PROBE, NULL, "show names as the symbol table has them" },
	{ "demangle", 0, OPTION_CLEAR, AT(no_demangle), FOR_EVENTS | FOR_PROBE, NULL, "undo --no-demangle" },
	{ "no-inline", 0, OPTION_FLAG, AT(no_inline), FOR_STACKS, NULL, "leave inlined functions out of stacks" },
	{ "inline", 0, OPTION_CLEAR, AT(no_inline), FOR_STACKS, NULL, "undo --no-inline" },
	{ "srcline", 0, OPTION_FLAG, AT(srcline), FOR_SCRIPT, NULL, "add each frame's source file and line" },
	{ "full-source-path", 0, OPTION_FLAG, AT(full_source_path), FOR_SCRIPT, NULL, "name source files by their paths" },
	{ "fetch", 0, OPTION_LIST, AT(fetches), FOR_EVENTS & ~FOR_PTWRITE, "ARG", "add a field, [NAME=]FETCH[:TYPE], from registers and stack" },
	{ "as", 0, OPTION_LIST, AT(casts), FOR_EVENTS, "FIELD=TYPE", "read [EVENT.]FIELD as float, double, ENUM@ELF or {A,B=5}" },

	{ "hex", 0, OPTION_FLAG, AT(hex), FOR_DUMP, NULL, "add each record's bytes" },
	{ "type", 0, OPTION_LIST, AT(types), FOR_DUMP, "LIST", "only these types of record, by name or number" },
	{ "check", 0, OPTION_FLAG, AT(check), FOR_INFO, NULL, "exit with status 3 if anything was lost" },

	{ "strip", 0, OPTION_FLAG, AT(strip), FOR_INJECT, NULL, "with --itrace, drop the recording's own samples and switches" },
	{ "container", 0, OPTION_TEXT, AT(container), FOR_INJECT, "NAME", "file or pipe" },
	{ "byte-order", 0, OPTION_TEXT, AT(byte_order), FOR_INJECT, "NAME", "little or big" },
	{ "compress", 'z', OPTION_FLAG, AT(compress), FOR_INJECT, NULL, "compress with zstd, at level 1" },
	{ "compression-level", 0, OPTION_NUMBER, AT(compression_level), FOR_INJECT, "N", "compress at this level, 1 to 22" },
	{ "decompress", 0, OPTION_FLAG, AT(decompress), FOR_INJECT, NULL, "expand compressed records" },
	{ "convert-callchain", 0, OPTION_FLAG, AT(convert_callchain), FOR_INJECT, NULL, "unwind, store call chains, and drop the stack dumps" },

	{ "summary", 0, OPTION_FLAG, AT(summary), FOR_CALLS, NULL, "statistics for each function, in place of the calls" },
	{ "histogram", 0, OPTION_FLAG, AT(histogram), FOR_CALLS, NULL, "the summary, with a histogram of each function's durations" },
	{ "pair", 0, OPTION_LIST, AT(pairs), FOR_CALLS | FOR_EXPORT, "ENTRY,EXIT", "pair these two events as a call" },
	{ "key", 0, OPTION_TEXT, AT(key), FOR_CALLS | FOR_EXPORT, "VALUE", "match an exit to its entry by this named value, in any thread" },
	{ "to", 0, OPTION_TEXT, AT(to), FOR_EXPORT, "NAME", "trace-json (the default), folded, flamegraph or pprof" },
	{ "min-duration", 0, OPTION_TEXT, AT(min_duration), FOR_CALLS | FOR_EXPORT, "TIME", "leave out shorter calls; such as 2us" },
	{ "counter", 0, OPTION_LIST, AT(counters), FOR_EXPORT, "VALUE", "draw a named value over time, in trace-json" },

	{ "sort", 's', OPTION_LIST, AT(sort), FOR_REPORT, "KEYS", "what rows are grouped by (comm,dso,sym)" },
	{ "no-children", 0, OPTION_FLAG, AT(no_children), FOR_REPORT, NULL, "order by self weight, without totals" },
	{ "children", 0, OPTION_CLEAR, AT(no_children), FOR_REPORT, NULL, "undo --no-children" },
	{ "percent-limit", 0, OPTION_TEXT, AT(percent_limit), FOR_REPORT, "P", "leave out rows under P percent" },
	{ "show-nr-samples", 'n', OPTION_FLAG, AT(show_nr_samples), FOR_REPORT, NULL, "add a column with the number of samples" },
	{ "branch-stack", 'b', OPTION_FLAG, AT(branch_mode), FOR_REPORT, NULL, "by default, a row for each branch of the branch stacks" },
	{ "mem-mode", 0, OPTION_FLAG, AT(mem_mode), FOR_REPORT, NULL, "by default, a row for each kind of memory access, by weight" },
	{ "quiet", 'q', OPTION_FLAG, AT(quiet), FOR_REPORT, NULL, "leave out titles and headings" },
	{ "call-graph", 'g', OPTION_ALWAYS_IN_USE, 0, FOR_REPORT, "none", "accepted as in perf; --callers and --callees show call graphs" },
	{ "no-call-graph", 0, OPTION_ALWAYS_IN_USE, 0, FOR_REPORT, NULL, NULL },
	{ "show-total-period", 0, OPTION_ALWAYS_IN_USE, 0, FOR_REPORT, NULL, "accepted as in perf; each row shows its weight" },
	{ "percentage", 0, OPTION_ALWAYS_IN_USE, 0, FOR_REPORT, "relative", "accepted as in perf; shares are of what passes the filters" },
	{ "modules", 'm', OPTION_ALWAYS_IN_USE, 0, FOR_REPORT, NULL, "accepted as in perf; modules' symbols are always read" },
	{ "stdio", 0, OPTION_ALWAYS_IN_USE, 0, FOR_REPORT, NULL, "accepted as in perf; the report is always plain text" },
	{ "stdio-color", 0, OPTION_ALWAYS_IN_USE, 0, FOR_REPORT, "never", "accepted as in perf; the report has no colours" },
	{ "no-group", 0, OPTION_ALWAYS_IN_USE, 0, FOR_REPORT, NULL, "accepted as in perf; each event has a table of its own" },
	{ "skip-empty", 0, OPTION_ALWAYS_IN_USE, 0, FOR_REPORT, NULL, "accepted as in perf; an event without samples has no table" },
	{ "callers", 0, OPTION_TEXT, AT(callers), FOR_REPORT, "FUNC", "who calls FUNC, as a tree" },
	{ "callees", 0, OPTION_TEXT, AT(callees), FOR_REPORT, "FUNC", "what FUNC calls, as a tree" },
	{ "stats", 0, OPTION_TEXT, AT(stats), FOR_REPORT, "VALUE", "statistics of a named value, for each row" },
	{ "histogram", 0, OPTION_TEXT, AT(histogram_of), FOR_REPORT, "VALUE", "a histogram of a named value, for each row" },
	{ "weight", 0, OPTION_TEXT, AT(weight), FOR_REPORT | FOR_EXPORT, "VALUE", "weigh by a named value, or by samples" },
	{ "off-cpu", 0, OPTION_FLAG, AT(off_cpu), FOR_REPORT | FOR_EXPORT, NULL, "weigh sched:sched_switch by the time that its thread then waits" },
	{ "baseline", 0, OPTION_TEXT, AT(baseline), FOR_REPORT | FOR_EXPORT, "FILE", "compare with another recording" },

	{ "ns", 0, OPTION_FLAG, AT(ns), FOR_EVENTS, NULL, "show times to the nanosecond" },
	{ "reltime", 0, OPTION_FLAG, AT(reltime), FOR_SCRIPT, NULL, "show times from the first line on" },
	{ "deltatime", 0, OPTION_FLAG, AT(deltatime), FOR_SCRIPT, NULL, "show the time since the line before" },
	{ "header", 0, OPTION_FLAG, AT(header), FOR_SCRIPT | FOR_REPORT, NULL, "first show the recording's header, as comments" },
	{ "header-only", 0, OPTION_FLAG, AT(header_only), FOR_SCRIPT | FOR_REPORT, NULL, "show just the header" },
	{ "show-info", 'I', OPTION_FLAG, AT(show_info), FOR_SCRIPT | FOR_REPORT, NULL, "add the machine's topology to the header" },
	{ "words", 0, OPTION_FLAG, AT(words), FOR_PTWRITE | FOR_SCRIPT | FOR_INJECT, NULL, "a line for each PTWRITE word, as in perf" },
	{ "fields", 'F', OPTION_LIST, AT(fields), FOR_SCRIPT, "LIST", "the fields to show; +NAME adds and -NAME removes" },
	{ "call-trace", 0, OPTION_FLAG, AT(call_trace), FOR_SCRIPT, NULL, "show the calls in a trace, indented by depth" },
	{ "call-ret-trace", 0, OPTION_FLAG, AT(call_ret_trace), FOR_SCRIPT, NULL, "the same, with returns" },
	{ "insn-trace", 0, OPTION_TEXT, AT(insn_trace), FOR_SCRIPT, "[raw]", "show every instruction of a trace, with its bytes" },
	{ "graph-function", 0, OPTION_LIST, AT(graph_functions), FOR_SCRIPT, "LIST", "of a trace's branches, only these functions and their callees" },
	{ "hide-call-graph", 'G', OPTION_FLAG, AT(hide_call_graph), FOR_SCRIPT, NULL, "leave out call chains" },
	{ "max-stack", 0, OPTION_NUMBER_OR_0, AT(max_stack), FOR_SCRIPT | FOR_REPORT, "N", "frames to take of a stack" },
	{ "max-stack", 0, OPTION_NUMBER, AT(max_stack), FOR_EXPORT, "N", "frames to take of a stack" },
	{ "max-blocks", 0, OPTION_NUMBER_OR_0, AT(max_blocks), FOR_SCRIPT, "N", "blocks of code to show for brstackinsn" },
	{ "all-cpus", 'a', OPTION_ALWAYS_IN_USE, 0, FOR_SCRIPT, NULL, "accepted as in perf; all CPUs are shown unless --cpu is given" },
	{ "show-task-events", 0, OPTION_FLAG, AT(show_task), FOR_SCRIPT, NULL, "show COMM, FORK and EXIT records" },
	{ "show-mmap-events", 0, OPTION_FLAG, AT(show_mmap), FOR_SCRIPT, NULL, "show MMAP records" },
	{ "show-switch-events", 0, OPTION_FLAG, AT(show_switch), FOR_SCRIPT, NULL, "show SWITCH records" },
	{ "show-namespace-events", 0, OPTION_FLAG, AT(show_namespace), FOR_SCRIPT, NULL, "show NAMESPACES records" },
	{ "show-cgroup-events", 0, OPTION_FLAG, AT(show_cgroup), FOR_SCRIPT, NULL, "show CGROUP records" },
	{ "show-lost-events", 0, OPTION_FLAG, AT(show_lost), FOR_SCRIPT, NULL, "show LOST records" },
	{ "show-round-events", 0, OPTION_FLAG, AT(show_round), FOR_SCRIPT, NULL, "show FINISHED_ROUND records" },
	{ "show-bpf-events", 0, OPTION_FLAG, AT(show_bpf), FOR_SCRIPT, NULL, "show KSYMBOL and BPF_EVENT records" },
	{ "show-text-poke-events", 0, OPTION_FLAG, AT(show_text_poke), FOR_SCRIPT, NULL, "show TEXT_POKE records" },

	{ "with-hits", 'H', OPTION_FLAG, AT(with_hits), FOR_BUILDID_LIST, NULL, "only binaries that have samples" },
	{ "freq", 'F', OPTION_FLAG, AT(show_frequency), FOR_EVLIST, NULL, "add each event's frequency or period" },
	{ "verbose", 'v', OPTION_FLAG, AT(show_attrs), FOR_EVLIST, NULL, "add each event's perf_event_attr" },
	{ "group", 'g', OPTION_FLAG, AT(show_groups), FOR_EVLIST, NULL, "a line for each group" },
	{ "trace-fields", 0, OPTION_FLAG, AT(show_trace_fields), FOR_EVLIST, NULL, "add each tracepoint's fields" },

	{ "funcs", 'F', OPTION_ACTION, VERB_FUNCS, FOR_PROBE, "[PATTERN]", "list the functions" },
	{ "vars", 'V', OPTION_ACTION, VERB_VARS, FOR_PROBE, "PLACE", "list the variables that can be read there" },
	{ "line", 'L', OPTION_ACTION, VERB_LINE, FOR_PROBE, "RANGE", "list the lines that can be probed" },
	{ "markers", 0, OPTION_ACTION, VERB_MARKERS, FOR_PROBE, "[PATTERN]", "list the SDT markers" },
	{ "definition", 'D', OPTION_ACTION, VERB_DEFINITION, FOR_PROBE, "PROBE", "print the tracefs lines for a probe" },
	{ "add", 'a', OPTION_ACTION, VERB_ADD, FOR_PROBE, "PROBE", "install a probe, or a tracefs line (the default)" },
	{ "del", 'd', OPTION_ACTION, VERB_DEL, FOR_PROBE, "[GROUP:]EVENT", "remove probes; * and ? are wildcards" },
	{ "list", 'l', OPTION_ACTION, VERB_LIST, FOR_PROBE, "[PATTERN]", "print the installed probes" },
	{ "check", 0, OPTION_ACTION, VERB_CHECK, FOR_PROBE, "LINE", "validate a tracefs line and print it normalized" },
	{ "save", 0, OPTION_TEXT, AT(probe.save), FOR_PROBE, "FILE", "write ids, formats and definitions, for --probes" },
	{ "exec", 'x', OPTION_LIST, AT(probe.programs), FOR_PROBE, "ELF", "probe this program or library" },
	{ "vmlinux", 'k', OPTION_LIST, AT(probe.kernels), FOR_PROBE, "ELF", "probe the kernel that this file describes" },
	{ "source", 's', OPTION_TEXT, AT(probe.source), FOR_PROBE, "DIR", "look for the source files of -L there" },
	{ "ptwrite", 0, OPTION_FLAG, AT(probe.ptwrite), FOR_PROBE, NULL, "make ptwrite probes; in a list, say what they can take" },
	{ "arch", 0, OPTION_TEXT, AT(probe.arch), FOR_PROBE, "NAME", "whose registers a line names: x86_64, arm64 or s390x" },
	{ "tracefs", 0, OPTION_TEXT, AT(probe.tracefs), FOR_PROBE, "DIR", "use this in place of the mounted tracefs" },

	{ "help", 'h', OPTION_HELP, 0, FOR_ALL | FOR_PROBE, NULL, "show this text" },

	OF_PERF("dump-raw-trace", 'D', FOR_SCRIPT | FOR_REPORT, "use ptdump dump --hex"),
	OF_PERF("verbose", 'v', FOR_SCRIPT | FOR_REPORT | FOR_BUILDID_LIST | FOR_PROBE | FOR_INJECT, "ptdump has no debug messages"),
	OF_PERF("addr2line", 0, FOR_SCRIPT | FOR_REPORT, "ptdump reads debug information itself"),
	OF_PERF("demangle-kernel", 0, FOR_SCRIPT | FOR_REPORT, "the kernel's names are shown as they are"),
	OF_PERF("stitch-lbr", 0, FOR_SCRIPT | FOR_REPORT, "stacks are shown as the LBR recorded them"),
	OF_PERF("switch-on", 0, FOR_SCRIPT | FOR_REPORT, BY_TIME),
	OF_PERF("switch-off", 0, FOR_SCRIPT | FOR_REPORT, BY_TIME),
	OF_PERF("show-on-off-events", 0, FOR_SCRIPT | FOR_REPORT, BY_TIME),

	OF_PERF("dump-unsorted-raw-trace", 0, FOR_SCRIPT, "use ptdump dump --hex"),
	OF_PERF("Latency", 'L', FOR_SCRIPT, "use -F to choose the fields"),
	OF_PERF("list", 'l', FOR_SCRIPT, NO_SCRIPTS),
	OF_PERF("script", 's', FOR_SCRIPT, NO_SCRIPTS),
	OF_PERF("gen-script", 'g', FOR_SCRIPT, NO_SCRIPTS),
	OF_PERF("list-dlfilters", 0, FOR_SCRIPT, NO_PLUGINS),
	OF_PERF("dlfilter", 0, FOR_SCRIPT, NO_PLUGINS),
	OF_PERF("dlarg", 0, FOR_SCRIPT, NO_PLUGINS),
	OF_PERF("debug-mode", 'd', FOR_SCRIPT, "use ptdump info --check"),
	OF_PERF("addr-range", 0, FOR_SCRIPT, "use --where with a range of ip"),
	OF_PERF("xed", 0, FOR_SCRIPT, NO_DISASSEMBLY),
	OF_PERF("stop-bt", 0, FOR_SCRIPT, "use --max-stack"),
	OF_PERF("show-kernel-path", 0, FOR_SCRIPT, "the kernel is always [kernel.kallsyms]"),
	OF_PERF("per-event-dump", 0, FOR_SCRIPT, "use --event and -o for each event"),
	OF_PERF("guestmount", 0, FOR_SCRIPT | FOR_INJECT, NO_GUESTS),
	OF_PERF("guestvmlinux", 0, FOR_SCRIPT, NO_GUESTS),
	OF_PERF("guestkallsyms", 0, FOR_SCRIPT, NO_GUESTS),
	OF_PERF("guestmodules", 0, FOR_SCRIPT, NO_GUESTS),
	OF_PERF("guest-code", 0, FOR_SCRIPT, NO_GUESTS),

	OF_PERF("full-source-path", 0, FOR_REPORT, "rows have the base names of source files"),
	OF_PERF("tasks", 0, FOR_REPORT, "use ptdump script --show-task-events"),
	OF_PERF("mmaps", 0, FOR_REPORT, "use ptdump script --show-mmap-events"),
	OF_PERF("ignore-vmlinux", 0, FOR_REPORT | FOR_INJECT, "use --kallsyms"),
	OF_PERF("threads", 'T', FOR_REPORT, "use --sort tid"),
	OF_PERF("pretty", 0, FOR_REPORT, "use --sort tid"),
	OF_PERF("tui", 0, FOR_REPORT, NO_BROWSER),
	OF_PERF("gtk", 0, FOR_REPORT, NO_BROWSER),
	OF_PERF("samples", 0, FOR_REPORT, NO_BROWSER),
	OF_PERF("fields", 'F', FOR_REPORT, "use --sort and -n"),
	OF_PERF("show-cpu-utilization", 0, FOR_REPORT, "use --sort dso"),
	OF_PERF("showcpuutilization", 0, FOR_REPORT, "use --sort dso"),
	OF_PERF("parent", 'p', FOR_REPORT, BY_CALLER),
	OF_PERF("exclude-other", 'x', FOR_REPORT, BY_CALLER),
	OF_PERF("inverted", 'G', FOR_REPORT, BY_CALLER),
	OF_PERF("ignore-callees", 0, FOR_REPORT, BY_CALLER),
	OF_PERF("symbol-filter", 0, FOR_REPORT, "use --where 'sym ~ \"*TEXT*\"'"),
	OF_PERF("column-widths", 'w', FOR_REPORT, AS_CSV),
	OF_PERF("field-separator", 't', FOR_REPORT, AS_CSV),
	OF_PERF("hide-unresolved", 'U', FOR_REPORT, "use --where 'sym ~ \"*\"'"),
	OF_PERF("source", 0, FOR_REPORT, NO_DISASSEMBLY),
	OF_PERF("asm-raw", 0, FOR_REPORT, NO_DISASSEMBLY),
	OF_PERF("disassembler-style", 'M', FOR_REPORT, NO_DISASSEMBLY),
	OF_PERF("prefix", 0, FOR_REPORT, NO_DISASSEMBLY),
	OF_PERF("prefix-strip", 0, FOR_REPORT, NO_DISASSEMBLY),
	OF_PERF("objdump", 0, FOR_REPORT, NO_DISASSEMBLY),
	OF_PERF("percent-type", 0, FOR_REPORT, NO_DISASSEMBLY),
	OF_PERF("group", 0, FOR_REPORT, OWN_TABLE),
	OF_PERF("group-sort-idx", 0, FOR_REPORT, OWN_TABLE),
	OF_PERF("show-ref-call-graph", 0, FOR_REPORT, OWN_TABLE),
	OF_PERF("branch-history", 0, FOR_REPORT, "use --sort symbol_from,symbol_to"),
	OF_PERF("total-cycles", 0, FOR_REPORT, "use ptdump script -F +brstackinsn"),
	OF_PERF("socket-filter", 0, FOR_REPORT, "use --cpu"),
	OF_PERF("raw-trace", 0, FOR_REPORT, "use --sort with the tracepoint's fields"),
	OF_PERF("hierarchy", 'H', FOR_REPORT, "use --sort with several keys"),
	OF_PERF("time-quantum", 0, FOR_REPORT, "use --time or --slice"),
	OF_PERF("disable-order", 0, FOR_REPORT, "events are always taken in time order"),

	OF_PERF("filter", 0, FOR_PROBE, "give -F a pattern"),
	OF_PERF("dry-run", 'n', FOR_PROBE, "use -D"),
	OF_PERF("force", 'f', FOR_PROBE, "choose another name with EVENT="),
	OF_PERF("quiet", 'q', FOR_PROBE, "redirect standard error"),
	OF_PERF("externs", 0, FOR_PROBE, "-F lists the globals"),
	OF_PERF("range", 0, FOR_PROBE, "use -V with each line"),
	OF_PERF("no-inlines", 0, FOR_PROBE, "give the one line of -D that you want to --add"),
	OF_PERF("max-probes", 0, FOR_PROBE, "a probe has up to 1,024 sites"),
	OF_PERF("module", 'm', FOR_PROBE, "give --add a tracefs line with MODULE:SYMBOL"),
	OF_PERF("symfs", 0, FOR_PROBE, "give -x the whole path"),
	OF_PERF("target-ns", 0, FOR_PROBE, NULL),
	OF_PERF("demangle-kernel", 0, FOR_PROBE, NULL),
	OF_PERF("cache", 0, FOR_PROBE, "ptdump keeps no cache, and --markers lists SDT markers"),
	OF_PERF("bootconfig", 0, FOR_PROBE, NULL),

	OF_PERF("kernel", 'k', FOR_BUILDID_LIST, NOT_LIVE),
	OF_PERF("kernel-maps", 'm', FOR_BUILDID_LIST, NOT_LIVE),
	OF_PERF("jit", 0, FOR_INJECT, "jitdump files are read directly"),
	OF_PERF("build-ids", 'b', FOR_INJECT, NULL),
	OF_PERF("buildid-all", 0, FOR_INJECT, NULL),
	OF_PERF("known-build-ids", 0, FOR_INJECT, NULL),
	OF_PERF("guest-data", 0, FOR_INJECT, NO_GUESTS),
	OF_PERF("vm-time-correlation", 0, FOR_INJECT, NO_GUESTS),
	OF_PERF("sched-stat", 's', FOR_INJECT, "use ptdump report --off-cpu"),
};
/* clang-format on */

const struct option_spec *option_after(const struct command *command,
				       const struct option_spec *spec)
{
	for (spec = spec ? spec + 1 : option_table; spec < option_table + ARRAY_SIZE(option_table);
	     spec++)
		if (spec->commands & command->bit)
			return spec;
	return NULL;
}

bool option_is_among(const struct option_spec *spec, const char *names)
{
	const size_t length = strlen(spec->name);

	for (const char *at = names; (at = strstr(at, spec->name)); at++)
		if ((at == names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

/* The first release's options: scripts may abbreviate them in ways that later ones fit too. */
bool option_keeps_abbreviations(const struct command *command, const struct option_spec *spec)
{
	static const char names[] =
		"input output format jobs raw force pid tid cpu comm comms event time slice"
		" probes itrace engine symfs kallsyms fetch hex type check strip container"
		" byte-order compress compression-level decompress summary histogram to"
		" min-duration ns words fields call-trace call-ret-trace hide-call-graph max-stack"
		" show-task-events show-mmap-events show-switch-events"
		" show-namespace-events show-cgroup-events show-lost-events show-round-events"
		" show-bpf-events show-text-poke-events help definition add del list save exec"
		" ptwrite arch tracefs vmlinux";

	/* The other commands gained it later, when --n already stood for their --ns. */
	if (option_is_among(spec, "no-inline"))
		return command->bit == FOR_SCRIPT;
	return spec->kind != OPTION_OF_PERF && option_is_among(spec, names);
}
