// SPDX-License-Identifier: GPL-2.0-only
#include "cli/commands.h"
#include "cli/listing.h"

static int run_ptwrite(const struct options *options)
{
	struct event_request request = request_from_options(options);
	struct print_options print = { .format = options->format,
				       .nanoseconds = true,
				       .probes_only = true };

	request.itrace = "we";
	request.trace_only = true;
	for (int class = 0; class < CLASSES; class ++)
		print.columns.added[class] = COLUMN_PID;
	return list_events(options, &request, &print);
}

const struct command ptwrite_command = {
	.name = "ptwrite",
	.bit = FOR_PTWRITE,
	.summary = "Show probe values and other PTWRITEs, in time order",
	.examples = "  ptdump ptwrite --probes probes.txt perf.data\n"
		    "  ptdump ptwrite --probes probes.txt --event srv:request --format csv\n"
		    "  ptdump ptwrite --tid 4101 --time 25%/2 --format jsonl\n",
	.run = run_ptwrite,
};
