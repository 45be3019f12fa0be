/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes events of the elements of buffers, and passes those that the filters accept to the sink. */
#ifndef PTD_EVENTS_EMIT_H
#define PTD_EVENTS_EMIT_H

#include "events/source_buffer.h"

struct emitter {
	const struct event_run *run;
	struct event_worker *worker;
	unsigned int worker_number;
	struct buf *out;
	bool takes_rows; /* the sink does, and every item is fit for one */
};

/* A part of one lane of a buffer. */
struct lane_span {
	struct source_buffer *buffer;
	enum lane lane;
	size_t next;
	size_t end;
};

/* Takes the span's next element, and any after it up to `through`. Returns as the sink does. */
int emit_through(const struct emitter *emitter, struct lane_span *span, u64 through);

#endif
