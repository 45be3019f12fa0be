/* SPDX-License-Identifier: GPL-2.0-only */
/* Unaligned loads and stores. `swap` means that the bytes are in the other byte order. */
#ifndef PTD_BASE_BYTES_H
#define PTD_BASE_BYTES_H

#include <string.h>

#include "base/util.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

#define DEFINE_ACCESSORS(bits)                                               \
	static inline u##bits load_u##bits(const void *from, bool swap)      \
	{                                                                    \
		u##bits value;                                               \
		memcpy(&value, from, sizeof(value));                         \
		return swap ? __builtin_bswap##bits(value) : value;          \
	}                                                                    \
	static inline u##bits load_le##bits(const void *from)                \
	{                                                                    \
		return load_u##bits(from, HOST_IS_BIG_ENDIAN);               \
	}                                                                    \
	static inline void store_u##bits(void *to, u##bits value, bool swap) \
	{                                                                    \
		value = swap ? __builtin_bswap##bits(value) : value;         \
		memcpy(to, &value, sizeof(value));                           \
	}                                                                    \
	static inline void store_le##bits(void *to, u##bits value)           \
	{                                                                    \
		store_u##bits(to, value, HOST_IS_BIG_ENDIAN);                \
	}

DEFINE_ACCESSORS(16)
DEFINE_ACCESSORS(32)
DEFINE_ACCESSORS(64)
#undef DEFINE_ACCESSORS

/* `size` is 1, 2, 4 or 8. */
static inline u64 load_uint(const void *from, size_t size, bool swap)
{
	switch (size) {
	case 1:
		return *(const u8 *)from;
	case 2:
		return load_u16(from, swap);
	case 4:
		return load_u32(from, swap);
	default:
		return load_u64(from, swap);
	}
}

static inline void store_uint(void *to, size_t size, u64 value, bool swap)
{
	if (size == 1)
		*(u8 *)to = (u8)value;
	else if (size == 2)
		store_u16(to, (u16)value, swap);
	else if (size == 4)
		store_u32(to, (u32)value, swap);
	else
		store_u64(to, value, swap);
}

/* For a few hundred bytes. Knowing the size, gcc would use `rep stos`, which is slow to start. */
static inline void clear_bytes(void *bytes, size_t size)
{
	__asm__("" : "+r"(size));
	memset(bytes, 0, size);
}

/* Bytes that belong to someone else. */
struct span {
	const u8 *data;
	size_t size;
};

/* The text in a fixed-size field: up to its first NUL, or all of it. */
static inline struct span span_of_string(const void *data, size_t capacity)
{
	return (struct span){ data, capacity ? strnlen(data, capacity) : 0 };
}

static inline bool span_equals(struct span span, const char *text)
{
	return span.size == strlen(text) && (!span.size || !memcmp(span.data, text, span.size));
}

#endif
