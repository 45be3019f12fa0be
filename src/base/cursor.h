/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A bounds-checked reader that knows the byte order. Failure is sticky: a read past the end
 * yields zero, so a layout can be read top to bottom and checked once.
 */
#ifndef PTD_BASE_CURSOR_H
#define PTD_BASE_CURSOR_H

#include "base/bytes.h"

struct cursor {
	const u8 *start;
	const u8 *next;
	const u8 *end;
	bool swap;
	bool overran;
};

static inline struct cursor cursor_over(const void *data, size_t size, bool swap)
{
	const u8 *start = data ? data : (const u8 *)"";

	return (struct cursor){ .start = start, .next = start, .end = start + size, .swap = swap };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return (size_t)(c->end - c->next);
}

/* After an overrun, the offset of the read that failed. */
static inline size_t cursor_offset(const struct cursor *c)
{
	return (size_t)(c->next - c->start);
}

/* The next `size` bytes, or NULL if there are fewer. */
static inline const u8 *cursor_take(struct cursor *c, u64 size)
{
	if (unlikely(size > cursor_left(c))) {
		c->overran = true;
		c->end = c->next;
		return NULL;
	}
	c->next += size;
	return c->next - size;
}

/* Like cursor_take(), with no overflow however large `count` is. */
static inline const u8 *cursor_take_array(struct cursor *c, u64 count, size_t element_size)
{
	u64 size;

	return cursor_take(c,
			   __builtin_mul_overflow(count, element_size, &size) ? UINT64_MAX : size);
}

/* Empty if there are fewer than `size` bytes. */
static inline struct span cursor_span(struct cursor *c, u64 size)
{
	const u8 *data = cursor_take(c, size);

	return (struct span){ data, data ? size : 0 };
}

static inline u64 cursor_uint(struct cursor *c, size_t size)
{
	const u8 *data = cursor_take(c, size);

	return likely(data) ? load_uint(data, size, c->swap) : 0;
}

static inline u8 cursor_u8(struct cursor *c)
{
	return (u8)cursor_uint(c, sizeof(u8));
}

static inline u16 cursor_u16(struct cursor *c)
{
	return (u16)cursor_uint(c, sizeof(u16));
}

static inline u32 cursor_u32(struct cursor *c)
{
	return (u32)cursor_uint(c, sizeof(u32));
}

static inline u64 cursor_u64(struct cursor *c)
{
	return cursor_uint(c, sizeof(u64));
}

/* A NUL-ended string, or "" if the NUL is missing. */
static inline const char *cursor_string(struct cursor *c)
{
	const u8 *text = cursor_take(c, span_of_string(c->next, cursor_left(c)).size + 1);

	return text ? (const char *)text : "";
}

#endif
