/* SPDX-License-Identifier: GPL-2.0-only */
/* A batch is a part of time: the elements of each lane that fall in it, to be merged. */
#ifndef PTD_PIPELINE_BATCH_H
#define PTD_PIPELINE_BATCH_H

#include "pipeline/source_buffer.h"

/* Starts the workers. */
int batches_start(struct pipeline *pipeline);

/* Adds the next `count` elements of a lane to the batch that is being filled. */
int batch_take(struct pipeline *pipeline, struct source_buffer *buffer, enum lane lane,
	       size_t count);

/* Stops the workers, and drops what batches still hold. It may be called again. */
void batches_stop(struct pipeline *pipeline);

#endif
