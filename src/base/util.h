/* SPDX-License-Identifier: GPL-2.0-only */
/* Short integer names and small macros that every file uses. */
#ifndef PTD_BASE_UTIL_H
#define PTD_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) ((u64)1 << (n))
#define CACHE_LINE ((size_t)64)
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define NSEC_PER_SEC ((u64)1000000000)

/* These evaluate an argument twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define container_of(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define FALLTHROUGH __attribute__((fallthrough))
#define UNUSED __attribute__((unused))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* The bytes need not exist. */
static inline void prefetch_ahead(const void *from, size_t distance)
{
	__builtin_prefetch((const void *)((uintptr_t)from + distance));
}

/* `unit` is a power of two. */
static inline u64 align_up(u64 value, u64 unit)
{
	return (value + unit - 1) & ~(unit - 1);
}

/* `bits` is 1 to 64. */
static inline u64 zero_extend(u64 value, unsigned int bits)
{
	return value << (64 - bits) >> (64 - bits);
}

/* `bits` is 1 to 64. */
static inline s64 sign_extend(u64 value, unsigned int bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

static inline unsigned int count_bits(u64 value)
{
	return (unsigned int)__builtin_popcountll(value);
}

/* `value` is not zero. */
static inline unsigned int lowest_bit(u64 value)
{
	return (unsigned int)__builtin_ctzll(value);
}

/* Spreads a key over all 64 bits, for hash tables. The high bits are the best. */
static inline u64 hash_u64(u64 key)
{
	return (key ^ (key >> 32)) * 0x9e3779b97f4a7c15;
}

#endif
