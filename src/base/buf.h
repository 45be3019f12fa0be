/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A growing byte buffer; a zeroed one is empty. Running out of memory is sticky: later appends
 * are dropped, and the owner checks `failed` once before using the contents.
 *
 * Hot paths write through a pointer: p = buf_reserve(b, n); p = put_hex(p, x); buf_commit(b, p).
 */
#ifndef PTD_BASE_BUF_H
#define PTD_BASE_BUF_H

#include "base/digits.h"

#define BUF_RESERVE_MAX 1024

struct buf {
	char *data;
	size_t size;
	size_t capacity;
	bool failed;
	char discard[BUF_RESERVE_MAX]; /* takes the writes once memory has run out */
};

void buf_free(struct buf *b);

/* Makes it as if memory had run out. */
void buf_fail(struct buf *b);

/* Makes room for `more` bytes, of any number. False if memory ran out. */
bool buf_grow(struct buf *b, size_t more);

static inline bool buf_has_room(struct buf *b, size_t more)
{
	return likely(more < b->capacity - b->size) || buf_grow(b, more);
}

/* Room for `more` bytes, at most BUF_RESERVE_MAX. Never NULL. */
static inline char *buf_reserve(struct buf *b, size_t more)
{
	return buf_has_room(b, more) ? b->data + b->size : b->discard;
}

/* Keeps what was written since buf_reserve(), up to `end`. */
static inline void buf_commit(struct buf *b, const char *end)
{
	if (likely(!b->failed))
		b->size = (size_t)(end - b->data);
}

/*
 * For loops that write up to `step` bytes a turn, now at `at`. A buffer passes from worker to
 * worker, so its memory is seldom in this CPU's cache.
 */
static ALWAYS_INLINE void buf_prefetch(const char *at, size_t step)
{
	const size_t distance = 1024;

	for (size_t i = 0; i < step; i += CACHE_LINE)
		prefetch_ahead(at, distance + i);
}

static inline void buf_append(struct buf *b, const void *bytes, size_t size)
{
	if (size && buf_has_room(b, size)) {
		memcpy(b->data + b->size, bytes, size);
		b->size += size;
	}
}

static inline void buf_puts(struct buf *b, const char *text)
{
	buf_append(b, text, strlen(text));
}

static inline void buf_putc(struct buf *b, char c)
{
	buf_append(b, &c, 1);
}

static inline void buf_unsigned(struct buf *b, u64 value)
{
	buf_commit(b, put_unsigned(buf_reserve(b, DIGITS_MAX), value));
}

static inline void buf_signed(struct buf *b, s64 value)
{
	buf_commit(b, put_signed(buf_reserve(b, DIGITS_MAX), value));
}

static inline void buf_hex(struct buf *b, u64 value)
{
	buf_commit(b, put_hex(buf_reserve(b, DIGITS_MAX), value));
}

static inline void buf_0x(struct buf *b, u64 value)
{
	buf_commit(b, put_0x(buf_reserve(b, DIGITS_MAX), value));
}

static inline struct span buf_span(const struct buf *b)
{
	return (struct span){ (const u8 *)b->data, b->size };
}

/* Appends `count` copies of `c`. */
void buf_fill(struct buf *b, char c, size_t count);

/* Puts spaces before what was appended since size `start`, until that is `width` bytes long. */
void buf_align_right(struct buf *b, size_t start, size_t width);

/* For cold paths. */
PRINTF(2) void buf_printf(struct buf *b, const char *format, ...);

/* The contents with a NUL after them, valid until the next append; "" if memory ran out. */
const char *buf_string(struct buf *b);

#endif
