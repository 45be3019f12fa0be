// SPDX-License-Identifier: GPL-2.0-only
#include "cli/commands.h"
#include "cli/io.h"
#include "cli/message.h"
#include "dump/summary.h"

static int write_summary(struct io *io, const struct summary *summary, enum output_format format)
{
	struct buf text = { 0 };

	if (format == FORMAT_JSONL)
		summary_as_json(summary, &text);
	else if (format == FORMAT_CSV)
		summary_as_csv(summary, &text);
	else
		summary_as_text(summary, &text);

	int result = io_write(io, &text);

	buf_free(&text);
	return result;
}

static int run_info(const struct options *options)
{
	struct summary summary = { 0 };
	struct io io;
	int result = io_open(&io, options);

	if (!result)
		result = summary_read(&summary, io.recording, io.err);
	if (!result)
		result = write_summary(&io, &summary, options->format);
	if (!result && options->check && summary_has_loss(&summary)) {
		message("%s: data was lost while it was recorded", io.recording->name);
		result = PTD_E_DAMAGED;
	}
	summary_free(&summary);
	return io_finish(&io, result);
}

const struct command info_command = {
	.name = "info",
	.bit = FOR_INFO,
	.summary = "Show what a recording holds, and what it lost",
	.examples = "  ptdump info perf.data\n"
		    "  ptdump info --check >/dev/null || echo 'record again with a larger -m'\n"
		    "  ptdump info --format jsonl | jq .records\n",
	.run = run_info,
};
