/* SPDX-License-Identifier: GPL-2.0-only */
/* A batch is a part of time: the elements of each lane that fall in it, to be merged. */
#ifndef PTD_EVENTS_BATCH_H
#define PTD_EVENTS_BATCH_H

#include "events/source_buffer.h"

/* Starts the workers and the jobs. */
int batches_start(struct event_run *run);

/* Adds the next `count` elements of a lane to the batch that is being filled. */
int batch_take(struct event_run *run, struct source_buffer *buffer, enum lane lane, size_t count);

/* Stops the workers, and drops what batches still hold. */
void batches_stop(struct event_run *run);

#endif
