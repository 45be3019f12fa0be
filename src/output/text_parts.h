/* SPDX-License-Identifier: GPL-2.0-only */
/* The pieces that lines of `perf script` are made of. */
#ifndef PTD_OUTPUT_TEXT_PARTS_H
#define PTD_OUTPUT_TEXT_PARTS_H

#include "output/printer.h"

/* With the thread columns: a call chain follows, and the name is not padded. */
#define STYLE_BARE_COMM (1U << 31)

/* Stands for a sample's columns of enum sample_column, where there is no room for them. */
#define STYLE_SAMPLE_COLUMNS (1U << 30)

/* Of the flags column, which is blank except for a branch. */
#define FLAGS_WIDTH 24
#define SYNTH_WIDTH 34

#define START_COLUMNS (COLUMN_COMM | COLUMN_TID | COLUMN_CPU | COLUMN_TIME)

/* The start of a line and `defaults`, as -F has changed them. */
static inline u32 text_columns(const struct printer *printer, enum column_class class, u32 defaults)
{
	return (u32)columns_chosen(&printer->options->columns, class, START_COLUMNS | defaults);
}

/* "comm tid [cpu] time: ", of those columns that the event has. Returns as a render_head_fn. */
size_t text_line_start(struct printer *printer, const struct ptd_event *event, u32 columns,
		       struct buf *out);

/* As line_head(). */
static ALWAYS_INLINE char *text_head(struct printer *printer, const struct ptd_event *event,
				     u64 subject, u32 columns, render_head_fn *render,
				     struct buf *out)
{
	const struct head_key key = { subject, event->timed ? columns : columns & ~COLUMN_TIME };

	return line_head(&printer->heads, key, printer->options->nanoseconds, render, printer,
			 event, out);
}

/* A number in a column of `width`, as "%*lu". */
void text_number(struct buf *out, u64 value, size_t width);

/* "name: ", aligned with the other events' names. */
void render_event_name(const struct printer *printer, const char *name, struct buf *out);

/* "symbol+0x1f", or "[unknown]". */
void render_symbol(struct location location, u32 columns, struct buf *out);

/* " (dso)". */
void render_dso(const struct mapping *mapping, struct buf *out);

/* The same, or with COLUMN_DSOFF " (dso+0x1f)". */
void render_dso_at(const struct mapping *mapping, u64 address, u32 columns, struct buf *out);

/* "2025-06-15 15:06:40.250250", in the local time zone. */
void text_time_of_day(struct buf *out, u64 since_1970, bool nanoseconds);

render_names_fn render_text_names;

/* put_place() takes at most this much of the room at `at`, or else makes as much as a line has. */
#define PLACE_ROOM (LINE_ROOM / 2 - 8)
#define PLACE_NAMES_MAX (PLACE_ROOM - SYMBOL_TEXT_COPY - 2 * DIGITS_MAX)

char *put_any_place(char *at, const struct symbol_text *names, u64 offset,
		    const struct ptd_event *event, struct frame frame, u32 columns,
		    struct buf *out);

static inline bool is_short(const struct symbol_text *names)
{
	return names->symbol_size + names->dso_size <= PLACE_NAMES_MAX;
}

static ALWAYS_INLINE char *put_short_place(char *at, u64 address, const struct symbol_text *names,
					   u64 offset, u32 columns)
{
	at = put_symbol_name(put_hex_column(at, address), names);
	if (names->has_symbol && columns & COLUMN_SYMOFF)
		at = put_hex(put_literal(at, "+0x"), offset);
	return columns & COLUMN_DSO ? put_dso_name(at, names) : at;
}

/* "address symbol+0x1f (dso)", as `columns` say, at a place reserved in `out`. */
static ALWAYS_INLINE char *put_place(char *at, struct printer *printer,
				     const struct ptd_event *event, struct frame frame, u32 columns,
				     struct buf *out)
{
	if (unlikely(!(columns & COLUMN_SYM)))
		return put_any_place(at, NULL, 0, event, frame, columns, out);

	u64 offset;
	const struct symbol_text *names =
		symbol_text_at(&printer->symbol_texts, event, frame, &offset, render_text_names);

	if (unlikely(!names || !is_short(names) || columns & COLUMN_DSOFF))
		return put_any_place(at, names, offset, event, frame, columns, out);
	return put_short_place(at, frame.address, names, offset, columns);
}

/* " address symbol+0x1f (dso)". */
void text_location(struct printer *printer, const struct ptd_event *event, struct frame frame,
		   u32 columns, struct buf *out);

/* A value as a tracepoint would show it: 7, 0x1f, 'c', "text", {1,2}. */
void text_value(struct buf *out, const struct ptd_field *field);

/* " name=value" for each field from `first` on. */
void text_fields(struct buf *out, const struct field_list *list, size_t first);

#endif
