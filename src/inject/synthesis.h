/* SPDX-License-Identifier: GPL-2.0-only */
/* Replaces a trace with the samples that it stands for, merged in time with the other records. */
#ifndef PTD_INJECT_SYNTHESIS_H
#define PTD_INJECT_SYNTHESIS_H

#include "inject/copier.h"
#include "pipeline/pipeline.h"

/*
 * Starts the copier and writes every record. The run is open, has a trace, and is `trace_only`.
 * `strips` leaves out the recording's own samples and context switches.
 */
int synthesis_run(struct event_setup *setup, struct copier *copier, bool strips);

#endif
