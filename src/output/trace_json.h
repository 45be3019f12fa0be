/* SPDX-License-Identifier: GPL-2.0-only */
/* A timeline in the Trace Event format, which Perfetto and speedscope open. */
#ifndef PTD_OUTPUT_TRACE_JSON_H
#define PTD_OUTPUT_TRACE_JSON_H

#include "calls/call.h"
#include "output/printer.h"
#include "output/trace_tracks.h"
#include "report/code_cache.h"
#include "report/switches.h"

/* Zero it and set the members of the first group. Running out of memory shows in `out`. */
struct trace_json {
	struct printer *printer;
	const struct switch_table *switches;
	VEC(struct value_ref) counters;
	bool nests_calls; /* on the threads' tracks, which leaves no room for slices of samples */

	struct trace_tracks tracks;
	struct code_table code;
	struct code_cache code_cache;
	VEC(const struct interned *) stack; /* names, innermost first */
	const struct wire_attr *charted;
	struct spill_cursor switch_cursor;
	struct buf text;
	u64 events;
};

/* Comes first. Events may follow in any order: each ends in a comma, and has a track to name. */
void trace_json_start(struct trace_json *timeline, struct buf *out);

/* A slice; or an instant, if the call's exit was not recorded at all. */
void trace_json_call(struct trace_json *timeline, const struct call *call, struct buf *out);

/* Any other event with a time. They come in its order. */
void trace_json_event(struct trace_json *timeline, const struct ptd_event *event, struct buf *out);

/* Ends the slices that are open, names the tracks, and closes the document. */
void trace_json_end(struct trace_json *timeline, struct buf *out);
void trace_json_free(struct trace_json *timeline);

#endif
