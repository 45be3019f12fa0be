/* SPDX-License-Identifier: GPL-2.0-only */
/* Prints the events of a recording, for the commands that do just that. */
#ifndef PTD_CLI_LISTING_H
#define PTD_CLI_LISTING_H

#include "cli/io.h"
#include "output/printer.h"
#include "pipeline/setup.h"

/* What the options ask of a run, whatever the command. */
struct event_request request_from_options(const struct options *options);

/* Completes `print`, and prints the events and a summary. Returns the exit status. */
int list_events(const struct options *options, const struct event_request *request,
		struct print_options *print);

#endif
