/* SPDX-License-Identifier: GPL-2.0-only */
/* A timeline in the Trace Event format, which Perfetto and speedscope open. */
#ifndef PTD_OUTPUT_TRACE_JSON_H
#define PTD_OUTPUT_TRACE_JSON_H

#include "calls/call.h"
#include "output/printer.h"

/* Zero it and set `printer`. Running out of memory shows in `out`. */
struct trace_json {
	struct printer *printer;
	struct idmap track_by_id;
	VEC(struct json_track *) tracks;
	struct arena arena;
	u64 events;
};

/* Comes first. Events may follow in any order: each ends in a comma, and has a track to name. */
void trace_json_start(struct buf *out);

/* A slice; or an instant, if the call's exit was not recorded at all. */
void trace_json_call(struct trace_json *timeline, const struct call *call, struct buf *out);
void trace_json_instant(struct trace_json *timeline, const struct ptd_event *event,
			struct buf *out);

/* Names the tracks, and closes the document. */
void trace_json_end(const struct trace_json *timeline, struct buf *out);
void trace_json_free(struct trace_json *timeline);

#endif
