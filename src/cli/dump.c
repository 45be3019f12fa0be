// SPDX-License-Identifier: GPL-2.0-only
#include "dump/dump.h"

#include "cli/commands.h"
#include "cli/io.h"
#include "cli/message.h"

static int write_text(void *io, struct buf *text)
{
	return io_write(io, text);
}

static int dump_selection(const struct options *options, struct selection *selection)
{
	struct io io;
	const struct dump_options dump = {
		.format = options->format,
		.hex = options->hex,
		.jobs = options->jobs,
		.selection = selection,
		.write = write_text,
		.write_ctx = &io,
	};
	int result = io_open(&io, options);

	if (!result)
		result = dump_recording(io.recording, &dump, io.err);
	return io_finish(&io, result);
}

static int run_dump(const struct options *options)
{
	struct filter_spec filter = options_filter(options);
	struct selection selection;
	struct error err;
	int result = selection_parse(&selection, &filter, options->types.joined, &err);

	if (!result && options->raw && (options->format == FORMAT_CSV || selection.is_restricted))
		result = error_fail(&err, PTD_E_ARGUMENT,
				    "--raw data has no records to filter, or to list as CSV");
	if (result)
		message("%s", err.message);

	int status = result ? exit_status_for(result) : dump_selection(options, &selection);

	selection_free(&selection);
	return status;
}

const struct command dump_command = {
	.name = "dump",
	.bit = FOR_DUMP,
	.summary = "List every record in file order, with Intel PT packets",
	.examples = "  ptdump perf.data\n"
		    "  ptdump dump --type MMAP2,COMM --pid 1234\n"
		    "  ptdump dump --hex --type SAMPLE | less\n"
		    "  perf record -o - ./app | ptdump dump --format jsonl -\n"
		    "  ptdump dump --raw trace.bin\n",
	.run = run_dump,
};
