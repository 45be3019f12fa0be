/* SPDX-License-Identifier: GPL-2.0-only */
/* Calls as an indented tree or JSON Lines. docs/calls.md describes each. */
#ifndef PTD_OUTPUT_CALL_ROWS_H
#define PTD_OUTPUT_CALL_ROWS_H

#include "calls/call.h"
#include "output/printer.h"

/* `name=value` for each member of a struct. */
void text_members(struct buf *out, const struct ptd_field *group, const char *separator);

/* In the format of the printer's options. */
void print_call(struct printer *printer, const struct call *call, struct buf *out);

/* A loss or a decoding error between calls. A table has no row for these. */
void print_call_trouble(struct printer *printer, const struct ptd_event *event, struct buf *out);

/* Nanoseconds as microseconds with three decimals. */
static inline char *put_microseconds(char *out, u64 nanoseconds)
{
	return put_decimal_digits(put_literal(put_unsigned(out, nanoseconds / 1000), "."),
				  (u32)(nanoseconds % 1000), 3);
}

#endif
