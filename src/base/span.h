/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Taking text apart without copying it, so that an error can point into the original. The
 * span_take_ functions consume from the front of `*text`.
 */
#ifndef PTD_BASE_SPAN_H
#define PTD_BASE_SPAN_H

#include "base/arena.h"
#include "base/buf.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The arguments for "%.*s", cut short enough to leave room for the rest of a message. */
#define SPAN_ARG(span) (int)MIN((span).size, 160), (const char *)(span).data

/* Unlike <ctype.h>, these do not depend on the caller's locale. */
static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_word_char(char c)
{
	return is_letter(c) || is_digit(c) || c == '_';
}

static inline struct span span_of(const char *text)
{
	return (struct span){ (const u8 *)text, strlen(text) };
}

/* As buf_span(), but its data is never NULL. */
static inline struct span span_of_buf(const struct buf *b)
{
	return b->size ? (struct span){ (const u8 *)b->data, b->size } : span_of("");
}

static inline struct span span_after(struct span span, size_t count)
{
	return (struct span){ span.data + count, span.size - count };
}

static inline bool span_has(struct span span, char c)
{
	return span.size && memchr(span.data, c, span.size);
}

static inline bool span_same(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
	const struct span wanted = span_of(prefix);

	return span_same((struct span){ span.data, MIN(span.size, wanted.size) }, wanted);
}

static inline bool span_starts_with_digit(struct span span)
{
	return span.size && is_digit((char)span.data[0]);
}

/* NULL if memory ran out. */
static inline const char *span_copy(struct arena *arena, struct span span)
{
	return arena_copy(arena, span.data, span.size);
}

struct span span_trim(struct span span);

/* The same for text that may have come from a file, and so start with a byte-order mark. */
struct span span_trim_input(struct span span);

/* A C identifier, in which the characters of `also` count as letters. */
bool span_is_name(struct span span, const char *also);

/* The whole span as the kernel reads a number: decimal, 0x hexadecimal or 0 octal. */
bool span_to_u64(struct span span, u64 *value);

/* The same after an optional sign. */
bool span_to_s64(struct span span, s64 *value);

/* Shortens `*text` to what precedes its first or last `c`. False if there is none. */
bool span_split(struct span *text, char c, struct span *after);
bool span_split_last(struct span *text, char c, struct span *after);

/* Removes `suffix` if `*text` ends with it. */
bool span_strip_suffix(struct span *text, const char *suffix);

bool span_take_prefix(struct span *text, const char *prefix);

/* Up to the first of the characters `stops`, which stays in `*text`. */
struct span span_take_until(struct span *text, const char *stops);

bool span_take_word(struct span *text, struct span *word);

/*
 * The next line that is not blank, trimmed, and without a byte-order mark. It may end in LF, CRLF
 * or CR. Adds the lines consumed to `*number`.
 */
bool span_take_line(struct span *text, struct span *line, unsigned int *number);

#endif
