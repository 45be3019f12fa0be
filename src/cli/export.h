/* SPDX-License-Identifier: GPL-2.0-only */
/* The two halves of `ptdump export`. Each returns the exit status. */
#ifndef PTD_CLI_EXPORT_H
#define PTD_CLI_EXPORT_H

#include "cli/options.h"

enum export_format {
	EXPORT_TRACE_JSON,
	EXPORT_FOLDED,
	EXPORT_FLAME_GRAPH,
	EXPORT_PPROF,
};

int export_timeline(const struct options *options);
int export_stacks(const struct options *options, enum export_format format);

#endif
