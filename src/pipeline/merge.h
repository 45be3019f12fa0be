/* SPDX-License-Identifier: GPL-2.0-only */
/* Joins the queues of a trace, and the records beside it, into batches in time order. */
#ifndef PTD_PIPELINE_MERGE_H
#define PTD_PIPELINE_MERGE_H

#include "pipeline/state.h"

/* Stops the pipeline's batches before it returns. */
int merge_run(struct pipeline *pipeline);

#endif
