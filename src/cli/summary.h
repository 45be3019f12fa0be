/* SPDX-License-Identifier: GPL-2.0-only */
/* What a run over events found and lost, told on standard error. */
#ifndef PTD_CLI_SUMMARY_H
#define PTD_CLI_SUMMARY_H

#include "pipeline/pipeline.h"

/* How many hits and PTWRITEs there were. */
void summarize_probes(const struct event_setup *setup);

/* Whatever makes the output less than the whole truth: loss, missing definitions and binaries. */
void summarize_shortfalls(const struct event_setup *setup);

/* Says "COUNT THINGs REST", unless the count is zero. */
void tell_count(u64 count, const char *thing, const char *rest);

#endif
