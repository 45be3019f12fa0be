/* SPDX-License-Identifier: GPL-2.0-only */
/* One sorted supply of buffers for the merge: a queue of the trace, or the records. */
#ifndef PTD_PIPELINE_SOURCE_H
#define PTD_PIPELINE_SOURCE_H

#include "pipeline/record_source.h"

struct source {
	const struct aux_queue *queue; /* NULL for the records */
	u64 next_rank;
	u64 horizon; /* nothing that is still to come from it is earlier */

	struct source_buffer *first, *last; /* ready, and not yet all in batches */
	struct source_buffer *stitching;    /* the first of those with spans left to stitch */

	u64 position; /* of the next chunk to ask for */
	struct source_buffer *ordered,
		*last_ordered; /* chunks that the workers have been asked for */
	size_t ordered_count;
	size_t ordered_max;
};

/* Ties in time go to the source with the lower `number`. */
struct source source_new(const struct aux_queue *queue, u64 number);

/* Takes over a buffer that is ready. */
void source_append(struct source *source, struct source_buffer *buffer);

/* Asks the workers for chunks ahead of need. */
int source_order_ahead(struct source *source, struct pipeline *pipeline);

/* Waits for the next chunk, and appends it unless it is empty. There is one on order. */
int source_receive(struct source *source, struct pipeline *pipeline);

/* Drops the first buffer. */
void source_shift(struct source *source);

/* After the workers have stopped. */
void source_close(struct source *source);

#endif
