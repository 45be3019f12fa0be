/* SPDX-License-Identifier: GPL-2.0-only */
/* Replaces a trace with the samples that it stands for, merged in time with the other records. */
#ifndef PTD_INJECT_SYNTHESIS_H
#define PTD_INJECT_SYNTHESIS_H

#include "inject/cut.h"

/*
 * Starts the cut's copier, passes the recording's records to the cut, and gives the copier the
 * samples between them. The cut's setup has a trace, and is `trace_only`. `strips` leaves out the
 * recording's own samples and context switches.
 */
int synthesis_run(struct cut *cut, bool strips);

#endif
