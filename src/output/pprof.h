/* SPDX-License-Identifier: GPL-2.0-only */
/* A profile for pprof: a gzipped Profile message of its profile.proto. */
#ifndef PTD_OUTPUT_PPROF_H
#define PTD_OUTPUT_PPROF_H

#include "output/document.h"
#include "report/stack_tree.h"

/* Of an aggregation by address, or of calls. */
void print_pprof(const struct aggregation *aggregation, const struct event_choice *choice,
		 struct document *out);

#endif
