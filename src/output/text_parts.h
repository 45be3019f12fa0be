/* SPDX-License-Identifier: GPL-2.0-only */
/* The pieces that lines of `perf script` are made of. */
#ifndef PTD_OUTPUT_TEXT_PARTS_H
#define PTD_OUTPUT_TEXT_PARTS_H

#include "output/printer.h"

/* With the thread columns: a call chain follows, and the name is not padded. */
#define STYLE_BARE_COMM (1U << 31)

/* Of the flags column, which is blank except for a branch. */
#define FLAGS_WIDTH 23

void render_thread(const struct ptd_event *event, u32 columns, struct buf *out);
void render_seconds(struct printer *printer, u64 seconds);

/* "comm tid [cpu] time: ", of those columns that the event has. */
static ALWAYS_INLINE void text_line_start(struct printer *printer, const struct ptd_event *event,
					  u32 columns, struct buf *out)
{
	u32 style = columns & (COLUMNS_OF_THREAD | STYLE_BARE_COMM);

	snippet_append(&printer->snippets, thread_key(event, style), out,
		       render_thread(event, style, out));
	if (!(columns & COLUMN_TIME) || !event->timed)
		return;

	u64 fraction = event->time - (printer->seconds - 1) * NSEC_PER_SEC;

	if (unlikely(fraction >= NSEC_PER_SEC || !printer->seconds)) {
		render_seconds(printer, event->time / NSEC_PER_SEC);
		fraction = event->time % NSEC_PER_SEC;
	}

	char *at = put_label(buf_reserve(out, LABEL_SIZE + DIGITS_MAX), &printer->seconds_text);

	if (printer->options->nanoseconds) {
		*at = (char)('0' + (u32)fraction / 100000000);
		at = put_decimal_digits(at + 1, (u32)fraction % 100000000, 8);
	} else {
		at = put_decimal_digits(at, (u32)fraction / 1000, 6);
	}
	buf_commit(out, put_literal(at, ": "));
}

/* A number in a column of `width`, as "%*lu". */
void text_number(struct buf *out, u64 value, size_t width);

/* "name: ", aligned with the other events' names. */
void render_event_name(const struct printer *printer, const char *name, struct buf *out);

/* "symbol+0x1f", or "[unknown]". */
void render_symbol(struct location location, u32 columns, struct buf *out);

/* " (dso)". */
void render_dso(const struct mapping *mapping, struct buf *out);

/* "address symbol+0x1f (dso)", of those in `columns`, between `before` and `after`. */
void render_location(const struct ptd_event *event, struct frame frame, u32 columns,
		     const char *before, const char *after, struct buf *out);

/* Fills in `place`. If its text is too long, appends the whole location instead, and returns false.
 */
bool render_place(struct printer *printer, const struct ptd_event *event, struct frame frame,
		  struct snippet_key key, struct place_text *place, struct buf *out);

/* " address symbol+0x1f (dso)". */
static ALWAYS_INLINE void text_location(struct printer *printer, const struct ptd_event *event,
					struct frame frame, u32 columns, struct buf *out)
{
	struct snippet_key key =
		address_key(event, SNIPPET_LOCATION, frame, columns & COLUMNS_OF_SYMBOL);
	struct place_text *place = &printer->places[(hash_u64(frame.address >> PLACE_SHIFT) >> 32) %
						    ARRAY_SIZE(printer->places)];

	if (unlikely(place->maps != key.owner || place->style != key.second ||
		     frame.address - place->first > place->span))
		if (!render_place(printer, event, frame, key, place, out))
			return;

	char *at = buf_reserve(out, sizeof(place->text) + 4 * DIGITS_MAX);

	*at = ' ';
	at = put_in_steps(put_hex_column(at + 1, frame.address), place->text, place->symbol_size);
	if (place->has_offset)
		at = put_hex(at, frame.address - place->symbol_start);
	buf_commit(out, put_in_steps(at, place->text + place->symbol_size, place->dso_size));
}

/* A value as a tracepoint would show it: 7, 0x1f, 'c', "text", {1,2}. */
void text_value(struct buf *out, const struct ptd_field *field);

/* " name=value" for each field from `first` on. */
void text_fields(struct buf *out, const struct field_list *list, size_t first);

#endif
