// SPDX-License-Identifier: GPL-2.0-only
#include "cli/idle_options.h"

#include "cli/message.h"
#include "cli/option_table.h"

/* A command line that a release accepted keeps its status, so it can only be warned of. */
enum verdict {
	WARN,
	REFUSE
};

/*
 * An option that asks for what happens anyway, as --ns does with JSON Lines, has no rule: its user
 * gets what they want.
 */
/* clang-format off */
static const struct idle_rule {
	enum circumstance circumstance;
	unsigned int commands;
	const char *names; /* with spaces between them */
	enum verdict verdict;
	const char *text; /* follows the option's name */
} rules[] = {
	{ IF_NOT_TEXT, FOR_SCRIPT | FOR_REPORT, "header header-only", REFUSE, "is for text; ptdump info has other formats" },
	{ IF_NOT_TEXT, FOR_SCRIPT, "reltime deltatime", REFUSE, "is for text; other formats have the recorded times" },
	{ IF_TEXT_FIELDS_UNSHOWN, FOR_SCRIPT, "fields", WARN, "chooses the fields of text only; JSON Lines takes just +srcline, +ipc and +callindent" },
	{ IF_TABLE, FOR_SCRIPT, "srcline", WARN, "has no effect on CSV or Parquet; text and JSON Lines have source lines" },
	{ IF_TABLE, FOR_CALLS, "histogram", WARN, "gives only the summary in CSV or Parquet; text and JSON Lines have the histograms" },
	{ IF_CSV, FOR_SCRIPT, "max-stack", WARN, "has no effect on CSV, which has no stacks; the other formats have them" },
	{ IF_CSV, FOR_REPORT, "quiet", WARN, "has no effect on CSV, which always has its header" },
	{ IF_NO_HEADER, FOR_SCRIPT | FOR_REPORT, "show-info", WARN, "has no effect without --header or --header-only" },
	{ IF_NO_SRCLINE, FOR_SCRIPT, "full-source-path", WARN, "has no effect where no source lines are shown; see --srcline" },
	{ IF_NO_BRANCH_CODE, FOR_SCRIPT, "max-blocks", WARN, "has no effect but on text with -F +brstackinsn or +brstackinsnlen" },

	{ IF_TRACE_UNREAD, FOR_SCRIPT | FOR_REPORT, "engine words call-trace call-ret-trace insn-trace graph-function", WARN, "has no effect on a trace that --no-itrace leaves unread" },
	{ IF_NO_TRACE, FOR_SCRIPT | FOR_REPORT | FOR_CALLS | FOR_EXPORT, "itrace engine words call-trace call-ret-trace insn-trace graph-function", WARN, "is for a trace, and the recording has none" },
	{ IF_NO_CPUS, ~0U, "cpu", WARN, "lets no event pass, as the recording has no CPUs; record with perf record --sample-cpu" },
	{ IF_NO_FLOW, FOR_SCRIPT, "graph-function", WARN, "has no effect where no branches are followed; see --call-trace" },
	{ IF_RAW, FOR_DUMP, "hex", WARN, "has no effect with --raw, whose data has no records" },

	{ IF_TREE, FOR_REPORT, "no-children", WARN, "has no effect on the tree of --callers or --callees" },
	{ IF_FIELDS_UNREAD, FOR_REPORT | FOR_CALLS | FOR_EXPORT, "fetch as", WARN, "has no effect on this result unless an option such as --where names the field" },

	{ IF_TIMELINE, FOR_EXPORT, "baseline weight off-cpu", REFUSE, "does not go with --to trace-json" },
	{ IF_PPROF, FOR_EXPORT, "baseline", REFUSE, "does not go with --to pprof" },
	{ IF_NOT_TIMELINE, FOR_EXPORT, "counter", REFUSE, "does not go with any --to but trace-json" },
	{ IF_CALLS, FOR_EXPORT, "max-stack", WARN, "has no effect on calls; it cuts the stacks of samples" },
	{ IF_NO_CALLS, FOR_EXPORT, "min-duration", WARN, "has no effect on samples; it leaves out short calls" },
	{ IF_NO_PAIRS, FOR_CALLS | FOR_EXPORT, "key", REFUSE, "matches the events of --pair ENTRY,EXIT, which is missing" },

	{ IF_NO_ITRACE, FOR_INJECT, "strip", REFUSE, "needs --itrace" },
	{ IF_NO_ITRACE, FOR_INJECT, "words engine kallsyms vmlinux", WARN, "has no effect without --itrace" },
	{ IF_NO_CODE_READ, FOR_INJECT, "symfs", WARN, "has no effect without --itrace or --convert-callchain" },

	{ IF_NO_SOURCE_LISTED, FOR_PROBE, "source", WARN, "has no effect without -L" },
	{ IF_NO_FUNCTIONS_LISTED, FOR_PROBE, "no-demangle", WARN, "has no effect without -F; a mangled name always works" },
	{ IF_ELF_GIVEN, FOR_PROBE, "arch", WARN, "has no effect with -x or -k, whose file tells the architecture" },
	{ IF_TRACEFS_UNUSED, FOR_PROBE, "tracefs", WARN, "has no effect without --add, --del, --list or --save" },
};
/* clang-format on */

static bool is_given(const struct options *options, const struct option_spec *spec)
{
	const void *member = (const char *)options + spec->member;

	switch (spec->kind) {
	case OPTION_FLAG:
		return *(const bool *)member;
	case OPTION_TEXT:
		return *(const char *const *)member;
	case OPTION_LIST:
		return ((const struct option_list *)member)->joined;
	case OPTION_NUMBER:
	case OPTION_NUMBER_OR_0:
		return *(const unsigned int *)member;
	default:
		return false;
	}
}

/* Returns whether the rule refuses an option. */
static bool apply_rule(const struct options *options, const struct idle_rule *rule)
{
	for (const struct option_spec *spec = NULL;
	     (spec = option_after(options->command, spec));) {
		const char short_form[] = { '-', spec->letter, '/', '\0' };

		if (!option_is_among(spec, rule->names) || !is_given(options, spec))
			continue;
		message("%s--%s %s", spec->letter ? short_form : "", spec->name, rule->text);
		if (rule->verdict == REFUSE)
			return true;
	}
	return false;
}

bool refuse_idle_options(const struct options *options, enum circumstance circumstance, bool holds)
{
	for (const struct idle_rule *rule = rules; holds && rule < rules + ARRAY_SIZE(rules);
	     rule++)
		if (rule->circumstance == circumstance && rule->commands & options->command->bit &&
		    apply_rule(options, rule))
			return true;
	return false;
}

void warn_of_idle_options(const struct options *options, enum circumstance circumstance, bool holds)
{
	refuse_idle_options(options, circumstance, holds);
}
