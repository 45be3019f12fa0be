/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that pair calls have in common. */
#ifndef PTD_CLI_PAIRED_H
#define PTD_CLI_PAIRED_H

#include "calls/backlog.h"
#include "calls/pairing.h"
#include "cli/io.h"
#include "output/printer.h"
#include "output/table.h"

struct paired {
	const struct options *options;
	struct io io;
	struct pairing pairing;
	struct backlog backlog;
	struct buf row;
	struct table *table; /* if set, the rows are its own, and go through it */
	struct print_options print;
	struct shared_texts texts;
	struct printer printer;
};

/* False after a message. */
bool pairing_request_from_options(struct pairing_request *request, const struct options *options,
				  bool calls_only);

/* Opens the recording and the output, calls `work`, and returns the exit status. */
int paired_run(const struct options *options, bool calls_only, int (*work)(struct paired *paired));

/* For a sink whose context is a struct paired, and which writes rows in the order of entry. */
int paired_reserve_row(void *ctx, struct call *call, const struct call *caller);
int paired_write_rows(void *ctx);

/* Move `row` to the place of a call that was in view, or to the next place. */
int paired_fill_row(struct paired *paired, const struct call *call);
int paired_add_row(struct paired *paired);

#endif
