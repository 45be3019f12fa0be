/* SPDX-License-Identifier: GPL-2.0-only */
/* The encodings of values within a Parquet page, as the format's Encodings.md gives them. */
#ifndef PTD_OUTPUT_PARQUET_ENCODINGS_H
#define PTD_OUTPUT_PARQUET_ENCODINGS_H

#include "base/buf.h"

enum parquet_encoding {
	ENCODING_PLAIN = 0,
	ENCODING_RLE = 3,
	ENCODING_DELTA_BINARY_PACKED = 5,
	ENCODING_RLE_DICTIONARY = 8,
};

#define VARINT_MAX 10

static inline char *put_varint(char *out, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (char)(value | 0x80);
	*out++ = (char)value;
	return out;
}

static inline u64 zigzag(u64 value)
{
	return value << 1 ^ (u64)((s64)value >> 63);
}

static inline void buf_varint(struct buf *out, u64 value)
{
	buf_commit(out, put_varint(buf_reserve(out, VARINT_MAX), value));
}

static inline void buf_zigzag(struct buf *out, u64 value)
{
	buf_varint(out, zigzag(value));
}

/* Repetition or definition levels, as RLE runs. A zeroed one is empty. */
struct level_runs {
	struct buf runs;
	u64 count; /* of the run that is not in `runs` yet */
	u8 level;
};

void level_runs_start(struct level_runs *levels, u8 level);

static inline void level_runs_add(struct level_runs *levels, u8 level, u64 count)
{
	if (count && level != levels->level)
		level_runs_start(levels, level);
	levels->count += count;
}

/* All the levels of a page: of the rows from `first` up to `end`, 1 for `rows` and else 0. */
void level_runs_add_bitmap(struct level_runs *levels, u32 first, u32 end, const u32 *rows,
			   size_t count);

/* Appends them with their size before them, and empties `levels`. */
void level_runs_flush(struct level_runs *levels, struct buf *out);

/* PLAIN: the low `bits` of each value, with 1 for a bool and 64 for a double. */
void encode_plain(struct buf *out, const u64 *values, size_t count, unsigned int bits);

/* DELTA_BINARY_PACKED. `count` is not zero. */
void encode_deltas(struct buf *out, const u64 *values, size_t count);
void encode_equal_deltas(struct buf *out, u64 value, size_t count);

/* RLE_DICTIONARY, for indexes that fit in `bits`, which is 1 to 32. */
void encode_indexes(struct buf *out, const u64 *indexes, size_t count, unsigned int bits);
void encode_equal_indexes(struct buf *out, u64 index, size_t count, unsigned int bits);

static inline unsigned int significant_bits(u64 value)
{
	return value ? 64 - (unsigned int)__builtin_clzll(value) : 0;
}

#endif
