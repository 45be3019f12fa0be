// SPDX-License-Identifier: GPL-2.0-only
/* ptdump inject: writes a new recording. */
#include "inject/inject.h"

#include "cli/commands.h"
#include "cli/idle_options.h"
#include "cli/listing.h"
#include "cli/message.h"
#include "cli/summary.h"

/* Sets `*choice` to 1 for the first word or 2 for the second, if the option was given. */
static bool choose(const char *option, const char *value, const char *first, const char *second,
		   u32 *choice)
{
	if (!value)
		return true;
	*choice = !strcmp(value, first) ? 1 : !strcmp(value, second) ? 2 : 0;
	if (!*choice)
		message("--%s is %s or %s, not '%s'", option, first, second, value);
	return *choice;
}

static bool parse_format(const struct options *options, struct ptd_writer_options *format)
{
	unsigned int level = MAX(options->compression_level, (unsigned int)options->compress);

	if (level && options->decompress) {
		message("--decompress goes with neither -z nor --compression-level");
		return false;
	}
	format->compression = options->decompress ? PTD_COMPRESSION_NONE : (s64)level;
	return choose("container", options->container, "file", "pipe", &format->container) &&
	       choose("byte-order", options->byte_order, "little", "big", &format->byte_order);
}

static int run(const struct options *options)
{
	struct inject_options inject = {
		.events = request_from_options(options),
		.strips = options->strip,
		.converts_callchains = options->convert_callchain,
		.summarize = summarize_shortfalls,
	};
	struct io io;

	if (!parse_format(options, &inject.format))
		return EXIT_USAGE;
	if (options->convert_callchain && options->itrace) {
		message("--convert-callchain and --itrace take a run each");
		return EXIT_USAGE;
	}
	warn_of_idle_options(options, IF_NO_CODE_READ,
			     !options->itrace && !options->convert_callchain);

	struct destination *destination = &io.output.destination;
	int result = io_open_for_recording(&io, options);

	if (!result)
		result = inject_run(io.session, &inject, destination);
	if (!result && io.recording->damage.count)
		message("%s has all that was whole in %s", destination->path, io.recording->name);
	return io_finish(&io, result);
}

const struct command inject_command = {
	.name = "inject",
	.bit = FOR_INJECT,
	.summary = "Write a new recording: repipe, cut, repair, convert or synthesize",
	.examples = "  ptdump inject killed.data -o repaired.data\n"
		    "  ptdump inject --time 25%/2 --pid 4242 -z -o part.data\n"
		    "  ptdump inject --byte-order little --container file s390x.data -o out.data\n"
		    "  ptdump inject --probes /sys/kernel/tracing -o perf.data\n"
		    "  ptdump inject --itrace=w --strip -o - | perf script -i -\n",
	.run = run,
};
