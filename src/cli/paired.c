// SPDX-License-Identifier: GPL-2.0-only
#include "cli/paired.h"

#include "cli/listing.h"
#include "cli/message.h"
#include "cli/summary.h"

int paired_reserve_row(void *ctx, struct call *call, const struct call *caller UNUSED)
{
	struct paired *paired = ctx;

	return call->in_view ? backlog_reserve(&paired->backlog, &call->note, paired->io.err) : 0;
}

int paired_fill_row(struct paired *paired, const struct call *call)
{
	int result = call->in_view ? backlog_fill(&paired->backlog, call->note, &paired->row,
						  paired->io.err)
				   : 0;

	paired->row.size = 0;
	return result;
}

int paired_add_row(struct paired *paired)
{
	int result = backlog_add(&paired->backlog, &paired->row, paired->io.err);

	paired->row.size = 0;
	return result;
}

int paired_write_rows(void *ctx)
{
	struct paired *paired = ctx;

	for (;;) {
		int result = backlog_take(&paired->backlog, &paired->row, paired->io.err);

		if (result || !paired->row.size)
			return result;
		result = paired->table ? table_write(paired->table, &paired->row)
				       : io_write(&paired->io, &paired->row);
		if (result)
			return result;
	}
}

static int work_on_recording(struct paired *paired, const struct pairing_request *request,
			     int (*work)(struct paired *paired))
{
	int result = pairing_open(&paired->pairing, paired->io.recording, request, paired->io.err);

	if (!result)
		result = work(paired);
	if (!result)
		summarize_shortfalls(&paired->pairing.setup);
	pairing_close(&paired->pairing);
	return result;
}

bool pairing_request_from_options(struct pairing_request *request, const struct options *options,
				  bool calls_only)
{
	*request = (struct pairing_request){
		.events = request_from_options(options),
		.pairs = { options->pairs.values.items, options->pairs.values.count, options->key },
		.calls_only = calls_only,
	};
	if (!options->min_duration || parse_duration(options->min_duration, &request->min_duration))
		return true;
	message("--min-duration needs a time such as 2us, in ns, us, ms or s, not '%s'",
		options->min_duration);
	return false;
}

int paired_run(const struct options *options, bool calls_only, int (*work)(struct paired *paired))
{
	struct pairing_request request;

	if (!pairing_request_from_options(&request, options, calls_only))
		return EXIT_USAGE;

	struct paired *paired = calloc(1, sizeof(*paired));

	if (!paired) {
		message("out of memory");
		return EXIT_FAILED;
	}
	paired->options = options;
	paired->print =
		(struct print_options){ .format = options->format, .nanoseconds = options->ns };
	paired->texts = SHARED_TEXTS_EMPTY;

	int result = io_open(&paired->io, options);

	if (!result && !printer_init(&paired->printer, &paired->print, &paired->texts))
		result = error_nomem(paired->io.err);
	if (!result)
		result = work_on_recording(paired, &request, work);

	int status = io_finish(&paired->io, result);

	printer_free(&paired->printer);
	buf_free(&paired->row);
	backlog_free(&paired->backlog);
	free(paired);
	return status;
}
