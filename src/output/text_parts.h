/* SPDX-License-Identifier: GPL-2.0-only */
/* The pieces that lines of `perf script` are made of. */
#ifndef PTD_OUTPUT_TEXT_PARTS_H
#define PTD_OUTPUT_TEXT_PARTS_H

#include "output/printer.h"

/* With the thread columns: a call chain follows, and the name is not padded. */
#define STYLE_BARE_COMM (1U << 31)

/* Stands for a sample's columns of enum sample_column, where there is no room for them. */
#define STYLE_SAMPLE_COLUMNS (1U << 30)

/* Of the flags column, which is blank except for a branch or a transaction. */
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

/* For put_located(). Afterwards there is as much room as a line has. */
char *put_any_place(char *at, u64 address, struct located place, u32 columns, struct buf *out);

static ALWAYS_INLINE bool is_short_place(struct located place, u32 columns)
{
	return (columns & (COLUMN_SYM | COLUMN_DSOFF)) == COLUMN_SYM && has_short_names(place);
}

static ALWAYS_INLINE char *put_short_place(char *at, u64 address, struct located place, u32 columns)
{
	const struct mapped_range *range = place.range;

	at = put_literal(put_hex_column(at, address), " ");
	if (place.symbol) {
		at = put_padded_name(at, place.symbol->name, place.symbol->plain_length);
		if (columns & COLUMN_SYMOFF)
			at = put_hex(put_literal(at, "+0x"), place.offset);
	} else {
		at = put_literal(at, "[unknown]");
	}
	if (!(columns & COLUMN_DSO))
		return at;
	if (!range->dso)
		return put_literal(at, " ([unknown])");
	return put_literal(put_padded_name(put_literal(at, " ("), range->dso, range->dso_length),
			   ")");
}

/* "address symbol+0x1f (dso)", as `columns` say, where PLACE_ROOM is reserved in `out`. */
static ALWAYS_INLINE char *put_located(char *at, u64 address, struct located place, u32 columns,
				       struct buf *out)
{
	return likely(is_short_place(place, columns))
		       ? put_short_place(at, address, place, columns)
		       : put_any_place(at, address, place, columns, out);
}

/* The same, with the lookup. It loads no symbols unless they are shown. */
static ALWAYS_INLINE char *put_place(char *at, const struct ptd_event *event, struct frame frame,
				     u32 columns, struct buf *out)
{
	struct located place = { frame_range(event, frame), NULL, 0 };

	if (likely(columns & COLUMN_SYM))
		place = locate_in_range(place.range, frame.address);
	return put_located(at, frame.address, place, columns, out);
}

/* " address symbol+0x1f (dso)". */
void text_location(const struct ptd_event *event, struct frame frame, u32 columns, struct buf *out);

/* A value as a tracepoint would show it: 7, 0x1f, 'c', "text", {1,2}. */
void text_value(struct buf *out, const struct ptd_field *field);

/* " name=value" for each field from `first` on. */
void text_fields(struct buf *out, const struct field_list *list, size_t first);

#endif
