/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes events of records, and passes those that the filter accepts to the sink. */
#ifndef PTD_PIPELINE_EMIT_RECORDS_H
#define PTD_PIPELINE_EMIT_RECORDS_H

#include "pipeline/source_buffer.h"

/* From `*next` on, up to the time `through`. Returns as the sink does. */
int emit_entries(const struct event_setup *setup, const struct source_buffer *buffer,
		 const struct entry **next, const struct entry *end, u64 through,
		 struct emitter *to);

#endif
