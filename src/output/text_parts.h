/* SPDX-License-Identifier: GPL-2.0-only */
/* The pieces that lines of `perf script` are made of. */
#ifndef PTD_OUTPUT_TEXT_PARTS_H
#define PTD_OUTPUT_TEXT_PARTS_H

#include "output/printer.h"

/* With the thread columns: a call chain follows, and the name is not padded. */
#define STYLE_BARE_COMM (1U << 31)

/* Of the flags column, which is blank except for a branch. */
#define FLAGS_WIDTH 24
#define SYNTH_WIDTH 34

#define START_COLUMNS (COLUMN_COMM | COLUMN_TID | COLUMN_CPU | COLUMN_TIME)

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

render_names_fn render_text_names;
void text_place_without_symbol(const struct ptd_event *event, struct frame frame, u32 columns,
			       char before, char after, struct buf *out);

/* "address symbol+0x1f (dso)", as `columns` say, between `before` and `after`, unless NUL. */
static ALWAYS_INLINE void text_place(struct printer *printer, const struct ptd_event *event,
				     struct frame frame, u32 columns, char before, char after,
				     struct buf *out)
{
	if (unlikely(!(columns & COLUMN_SYM))) {
		text_place_without_symbol(event, frame, columns, before, after, out);
		return;
	}

	u64 offset;
	const struct symbol_text *names =
		symbol_text_at(&printer->symbol_texts, event, frame, &offset, render_text_names);
	char *at = symbol_text_reserve(names, out);

	if (unlikely(!at))
		return;
	*at = before;
	at = put_symbol_name(put_hex_column(at + !!before, frame.address), names);
	if (names->has_symbol && columns & COLUMN_SYMOFF)
		at = put_hex(put_literal(at, "+0x"), offset);
	if (columns & COLUMN_DSO)
		at = put_dso_name(at, names);
	*at = after;
	buf_commit(out, at + !!after);
}

/* " address symbol+0x1f (dso)". */
static ALWAYS_INLINE void text_location(struct printer *printer, const struct ptd_event *event,
					struct frame frame, u32 columns, struct buf *out)
{
	text_place(printer, event, frame, columns, ' ', '\0', out);
}

/* A value as a tracepoint would show it: 7, 0x1f, 'c', "text", {1,2}. */
void text_value(struct buf *out, const struct ptd_field *field);

/* " name=value" for each field from `first` on. */
void text_fields(struct buf *out, const struct field_list *list, size_t first);

#endif
