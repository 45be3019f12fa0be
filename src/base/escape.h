/* SPDX-License-Identifier: GPL-2.0-only */
/* Text from a recording can hold any bytes. These make it safe for where it is going. */
#ifndef PTD_BASE_ESCAPE_H
#define PTD_BASE_ESCAPE_H

#include "base/buf.h"

/* For a terminal: control characters (C1 too) and invalid UTF-8 become \n, \t, \r or \xNN. */
void buf_escape_text(struct buf *b, const void *text, size_t size);

/* A JSON string with its quotes. A byte that is not valid UTF-8 becomes U+FFFD. */
void buf_escape_json(struct buf *b, const void *text, size_t size);

/*
 * One CSV cell, quoted where RFC 4180 asks, otherwise escaped as for a terminal. An apostrophe
 * goes before text that a spreadsheet would take for a formula.
 */
void buf_escape_csv(struct buf *b, const void *text, size_t size);

/* The text as it is, but with U+FFFD for each byte that is not valid UTF-8. */
void buf_valid_utf8(struct buf *b, const void *text, size_t size);

/* Two hexadecimal digits for each byte. */
void buf_hex_bytes(struct buf *b, const void *bytes, size_t size);

static inline void buf_json_string(struct buf *b, const char *text)
{
	buf_escape_json(b, text, strlen(text));
}

static inline void buf_text_string(struct buf *b, const char *text)
{
	buf_escape_text(b, text, strlen(text));
}

#endif
