/* SPDX-License-Identifier: GPL-2.0-only */
/* Options that a command has, but that can do nothing in some of its runs. */
#ifndef PTD_CLI_IDLE_OPTIONS_H
#define PTD_CLI_IDLE_OPTIONS_H

#include "cli/options.h"

/* What can leave an option idle. Whoever first knows that one holds passes it on, once. */
enum circumstance {
	IF_NOT_TEXT,
	IF_TABLE, /* CSV or Parquet */
	IF_CSV,
	IF_NO_HEADER,
	IF_NO_ITRACE,
	IF_TRACE_UNREAD,
	IF_NO_TRACE,
	IF_NO_CPUS,
	IF_NO_FLOW,
	IF_RAW,
	IF_TREE,
	IF_FIELDS_UNREAD, /* the result lists no fields, and no option names a value */
	IF_TEXT_FIELDS_UNSHOWN,
	IF_NO_SRCLINE,
	IF_NO_BRANCH_CODE,
	IF_TIMELINE,
	IF_NOT_TIMELINE,
	IF_PPROF,
	IF_CALLS,
	IF_NO_CALLS,
	IF_NO_PAIRS,
	IF_NO_CODE_READ,
	IF_NO_SOURCE_LISTED,
	IF_NO_FUNCTIONS_LISTED,
	IF_ELF_GIVEN,
	IF_TRACEFS_UNUSED,
};

/* If the circumstance `holds`, warns of each option that was given and is idle in it. */
void warn_of_idle_options(const struct options *options, enum circumstance circumstance,
			  bool holds);

/* The same, for a circumstance that can refuse an option. Returns whether it did. */
bool refuse_idle_options(const struct options *options, enum circumstance circumstance, bool holds);

#endif
