/* SPDX-License-Identifier: GPL-2.0-only */
/* DWARF's variable-length numbers, read through a cursor. */
#ifndef PTD_SYMBOLS_DWARF_ENCODING_H
#define PTD_SYMBOLS_DWARF_ENCODING_H

#include <dwarf.h>

#include "base/cursor.h"

/* `address_size` is 4 or 8. */
static inline u64 largest_address(u8 address_size)
{
	return address_size == 4 ? UINT32_MAX : UINT64_MAX;
}

/* Makes it as if a read had overrun. */
static inline void cursor_fail(struct cursor *c)
{
	cursor_take(c, UINT64_MAX);
}

/* A cursor over the next `size` bytes, which `c` skips. Both fail if there are fewer. */
static inline struct cursor cursor_part(struct cursor *c, u64 size)
{
	struct span bytes = cursor_span(c, size);
	struct cursor part = cursor_over(bytes.data, bytes.size, c->swap);

	part.overran = c->overran;
	return part;
}

static inline u64 cursor_leb(struct cursor *c, bool is_signed)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		u8 byte = cursor_u8(c);

		value |= (u64)(byte & 0x7f) << shift;
		if (likely(byte < 0x80))
			return is_signed && shift < 57 ? (u64)sign_extend(value, shift + 7) : value;
	}
	cursor_fail(c);
	return 0;
}

static ALWAYS_INLINE u64 cursor_uleb(struct cursor *c)
{
	return likely(c->next < c->end && *c->next < 0x80) ? *c->next++ : cursor_leb(c, false);
}

/* In two's complement, so that sums with it wrap and never overflow. */
static inline u64 cursor_sleb(struct cursor *c)
{
	return cursor_leb(c, true);
}

static inline u64 cursor_signed(struct cursor *c, unsigned int size)
{
	return (u64)sign_extend(cursor_uint(c, size), 8 * size);
}

/* The length that starts a unit, which also tells whether its offsets have 4 bytes or 8. */
static inline u64 cursor_length(struct cursor *c, u8 *offset_size)
{
	u32 length = cursor_u32(c);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	return length == UINT32_MAX ? cursor_u64(c) : length;
}

#endif
