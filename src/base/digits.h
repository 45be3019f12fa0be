/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Number formatting without stdio. Each function writes at `out` and returns the end of what it
 * wrote. It may scribble on up to DIGITS_MAX bytes from `out`, or past the padded width.
 */
#ifndef PTD_BASE_DIGITS_H
#define PTD_BASE_DIGITS_H

#include "base/bytes.h"

#define DIGITS_MAX 32
#define EVERY_BYTE(byte) (0x0101010101010101 * (u64)(byte))

#define put_literal(out, text) put_bytes(out, "" text, sizeof(text) - 1)

static inline char *put_bytes(char *out, const void *bytes, size_t size)
{
	memcpy(out, bytes, size);
	return out + size;
}

/* The eight decimal digits of `value` (below 10^8) as numbers, the first in the low byte. */
static inline u64 spread_decimal(u32 value)
{
	u64 fours = value / 10000 | (u64)(value % 10000) << 32;
	u64 hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
	u64 twos = hundreds | (fours - hundreds * 100) << 16;
	u64 tens = (twos * 103 >> 10) & 0x000f000f000f000f;

	return tens | (twos - tens * 10) << 8;
}

/* Exactly `count` digits (1 to 8) of a `value` below 10^8. */
static inline char *put_decimal_digits(char *out, u32 value, unsigned int count)
{
	store_le64(out, (spread_decimal(value) | EVERY_BYTE('0')) >> (64 - 8 * count));
	return out + count;
}

extern const char three_digits[1000][4] __attribute__((visibility("hidden")));

/* Exactly three digits of a `value` below 1000. Then comes `after`, which does not count. */
static inline char *put_three_digits(char *out, u32 value, char after)
{
	store_le32(out, load_le32(three_digits[value]) | (u32)(u8)after << 24);
	return out + 3;
}

/* `value` is below 10^8. */
static inline char *put_short_decimal(char *out, u32 value)
{
	u64 digits = spread_decimal(value);
	unsigned int zero_bits = lowest_bit(digits | BIT(56)) & ~7U;

	store_le64(out, (digits | EVERY_BYTE('0')) >> zero_bits);
	return out + 8 - zero_bits / 8;
}

static inline unsigned int decimal_width(u64 value)
{
	static const u64 powers[] = {
		0,
		10,
		100,
		1000,
		10000,
		100000,
		1000000,
		10000000,
		100000000,
		1000000000,
		10000000000,
		100000000000,
		1000000000000,
		10000000000000,
		100000000000000,
		1000000000000000,
		10000000000000000,
		100000000000000000,
		1000000000000000000,
		10000000000000000000U,
	};
	/* 1233 / 4096 is just under log10(2). */
	unsigned int at_least = (64 - (unsigned int)__builtin_clzll(value | 1)) * 1233 >> 12;

	return at_least + (value >= powers[at_least]);
}

static ALWAYS_INLINE char *put_unsigned(char *out, u64 value)
{
	const u64 group = 100000000;

	if (value < group)
		return put_short_decimal(out, (u32)value);

	u64 high = value / group;

	if (high < group) {
		out = put_short_decimal(out, (u32)high);
	} else {
		out = put_short_decimal(out, (u32)(high / group));
		out = put_decimal_digits(out, (u32)(high % group), 8);
	}
	return put_decimal_digits(out, (u32)(value % group), 8);
}

static inline char *put_signed(char *out, s64 value)
{
	*out = '-';
	return put_unsigned(out + (value < 0), value < 0 ? -(u64)value : (u64)value);
}

static inline unsigned int hex_width(u64 value)
{
	return (67 - (unsigned int)__builtin_clzll(value | 1)) / 4;
}

/* The first eight bytes of two vectors of sixteen, in turns. */
#define IN_TURNS 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#ifdef __clang__
#define INTERLEAVE_BYTES(a, b) __builtin_shufflevector(a, b, IN_TURNS)
#else
#define INTERLEAVE_BYTES(a, b) __builtin_shuffle(a, b, (__typeof__(a)){ IN_TURNS })
#endif

/* Exactly the last `count` digits (1 to 16). The compiler maps the vectors onto any CPU. */
static inline char *put_hex_digits(char *out, u64 value, unsigned int count)
{
	typedef u64 two_words __attribute__((vector_size(16)));
	typedef signed char sixteen_chars __attribute__((vector_size(16)));
	u64 in_order;

	store_u64(&in_order, value << (64 - 4 * count), !HOST_IS_BIG_ENDIAN);

	two_words low = { in_order, 0 };
	sixteen_chars digits =
		INTERLEAVE_BYTES((sixteen_chars)(low >> 4), (sixteen_chars)low) & 0xf;

	digits += '0' + ((digits > 9) & ('a' - '0' - 10));
	memcpy(out, &digits, sizeof(digits));
	return out + count;
}

/* As "%lx". */
static inline char *put_hex(char *out, u64 value)
{
	return put_hex_digits(out, value, hex_width(value));
}

/* As "%0*lx", for a `width` of 1 to 16. */
static inline char *put_hex_padded(char *out, u64 value, unsigned int width)
{
	return put_hex_digits(out, value, MAX(hex_width(value), width));
}

/* As "0x%lx". */
static inline char *put_0x(char *out, u64 value)
{
	return put_hex(put_literal(out, "0x"), value);
}

/* As "%#lx", which writes zero as "0". */
static inline char *put_alt_hex(char *out, u64 value)
{
	put_literal(out, "0x");
	return put_hex(out + (value ? 2 : 0), value);
}

/* As "%16lx". */
static inline char *put_hex_column(char *out, u64 value)
{
	memset(out, ' ', 16);
	return put_hex(out + 16 - hex_width(value), value);
}

/* As "%*ld", for a `width` of at most DIGITS_MAX. */
static inline char *put_signed_column(char *out, s64 value, size_t width)
{
	size_t length = (value < 0) + decimal_width(value < 0 ? -(u64)value : (u64)value);

	memset(out, ' ', DIGITS_MAX);
	return put_signed(out + (width > length ? width - length : 0), value);
}

#endif
