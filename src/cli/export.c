// SPDX-License-Identifier: GPL-2.0-only
#include "cli/export.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/idle_options.h"
#include "cli/message.h"

static const char *const format_names[] = {
	[EXPORT_TRACE_JSON] = "trace-json",
	[EXPORT_FOLDED] = "folded",
	[EXPORT_FLAME_GRAPH] = "flamegraph",
	[EXPORT_PPROF] = "pprof",
};

static int run_export(const struct options *options)
{
	enum export_format format = EXPORT_TRACE_JSON;

	while (options->to && strcmp(options->to, format_names[format]) != 0) {
		if (++format == ARRAY_SIZE(format_names)) {
			message("--to is flamegraph, pprof, trace-json or folded, not '%s'",
				options->to);
			return EXIT_USAGE;
		}
	}
	if (refuse_idle_options(options, IF_TIMELINE, format == EXPORT_TRACE_JSON) ||
	    refuse_idle_options(options, IF_NOT_TIMELINE, format != EXPORT_TRACE_JSON) ||
	    refuse_idle_options(options, IF_PPROF, format == EXPORT_PPROF))
		return EXIT_USAGE;
	return format == EXPORT_TRACE_JSON ? export_timeline(options)
					   : export_stacks(options, format);
}

const struct command export_command = {
	.name = "export",
	.bit = FOR_EXPORT,
	.summary = "Write a timeline, a flame graph, folded stacks or a pprof profile",
	.examples = "  ptdump export --to flamegraph -o flame.svg perf.data\n"
		    "  ptdump export --to pprof -o profile.pb.gz\n"
		    "  ptdump export --to trace-json --counter len -o trace.json\n"
		    "  ptdump export --to trace-json --itrace=cr --time 10%/3 --min-duration 2us\n",
	.run = run_export,
};
