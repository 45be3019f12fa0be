/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as JSON Lines. docs/json.md lists the keys. */
#ifndef PTD_OUTPUT_EVENT_JSON_H
#define PTD_OUTPUT_EVENT_JSON_H

#include "output/json.h"
#include "output/printer.h"
#include "values/value.h"

void event_json(struct printer *printer, const struct ptd_event *event, struct buf *out);

/* Its halves: through the value of `time`, and what follows. */
print_event_fn event_json_start, event_json_rest;

/* Up to the value of `time`, so that the text of a thread is in one piece. */
void event_json_head(const struct ptd_event *event, const char *kind, struct buf *out);

/* For put_json_names(). Afterwards there is as much room as a line has. */
char *put_any_json_names(char *at, const char *prefix, struct located place, struct buf *out);

/* `sym`, `symoff` and `dso` with `prefix`, a literal, where PLACE_ROOM is reserved in `out`. */
#define put_json_names(at, prefix, place, out)                                                 \
	(likely(has_short_names(place))                                                        \
		 ? put_json_dso(put_json_key(put_json_symbol(put_json_key(at, prefix "sym"),   \
							     ",\"" prefix "symoff\":", place), \
					     prefix "dso"),                                    \
				(place).range)                                                 \
		 : put_any_json_names(at, prefix, place, out))

static ALWAYS_INLINE char *put_json_name(char *at, const char *name, size_t plain_length)
{
	return put_literal(put_padded_name(put_literal(at, "\""), name, plain_length), "\"");
}

static ALWAYS_INLINE char *put_json_symbol(char *at, const char *offset_key, struct located place)
{
	if (!place.symbol)
		return put_literal(at, "null");
	at = put_json_name(at, place.symbol->name, place.symbol->plain_length);
	return put_unsigned(put_bytes(at, offset_key, strlen(offset_key)), place.offset);
}

static ALWAYS_INLINE char *put_json_dso(char *at, const struct mapped_range *range)
{
	return range->dso ? put_json_name(at, range->dso, range->dso_length)
			  : put_literal(at, "null");
}

/* An address under `key`, and its names with `prefix`. Both are literals. */
#define json_place(event, frame, key, prefix, out)                                                 \
	do {                                                                                       \
		const struct located place_ = frame_locate(event, frame);                          \
		char *at_ = put_json_key(buf_reserve(out, LINE_ROOM), key);                        \
		buf_commit(out, put_json_names(put_json_hex(at_, (frame).address), prefix, place_, \
					       out));                                              \
	} while (0)

#endif
