/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that aggregate have in common: a recording, its baseline, and one document. */
#ifndef PTD_CLI_REPORT_RUN_H
#define PTD_CLI_REPORT_RUN_H

#include "cli/io.h"
#include "output/document.h"
#include "report/aggregation.h"

struct report_run {
	const struct options *options;

	/* Adds a recording to the aggregation. Most leave that to report_run_events(). */
	int (*aggregate)(struct report_run *run, struct recording *recording, enum side side);

	/* Fills the document. Returns a failure that the document does not hold. */
	int (*print)(struct report_run *run);

	struct io io;
	struct aggregation aggregation;
	struct document out;
};

/* Takes a run with its first three members set, and the rest zero. Returns the exit status. */
int report_run(struct report_run *run, struct aggregation_request request);

int report_run_events(struct report_run *run, struct recording *recording, enum side side);

/* What a run over one of the recordings could not read or name, on standard error. */
void report_run_summarize(const struct report_run *run, const struct event_setup *setup,
			  enum side side);

#endif
