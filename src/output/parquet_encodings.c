// SPDX-License-Identifier: GPL-2.0-only
#include "output/parquet_encodings.h"

#include "base/bytes.h"

#define BLOCK_VALUES 128
#define MINIBLOCKS 4
#define MINIBLOCK_VALUES (BLOCK_VALUES / MINIBLOCKS)
#define INDEX_GROUP 8 /* indexes are packed in multiples of this */

void level_runs_start(struct level_runs *levels, u8 level)
{
	if (levels->count) {
		char *at =
			put_varint(buf_reserve(&levels->runs, VARINT_MAX + 1), levels->count << 1);

		*at++ = (char)levels->level;
		buf_commit(&levels->runs, at);
	}
	levels->level = level;
	levels->count = 0;
}

void level_runs_add_bitmap(struct level_runs *levels, u32 first, u32 end, const u32 *rows,
			   size_t count)
{
	size_t size = (end - first + 7) / 8;

	buf_varint(&levels->runs, size << 1 | 1);
	buf_fill(&levels->runs, 0, size);
	if (levels->runs.failed)
		return;

	u8 *bitmap = (u8 *)levels->runs.data + levels->runs.size - size;

	for (size_t i = 0; i < count; i++)
		bitmap[(rows[i] - first) / 8] |= (u8)(1 << (rows[i] - first) % 8);
}

void level_runs_flush(struct level_runs *levels, struct buf *out)
{
	char size[sizeof(u32)];

	level_runs_start(levels, 0);
	store_le32(size, (u32)levels->runs.size);
	buf_append(out, size, sizeof(size));
	buf_append(out, levels->runs.data, levels->runs.size);
	if (levels->runs.failed)
		buf_fail(out);
	levels->runs.size = 0;
}

/* Each value less `base` fits in `bits`, 1 to 64. It may write 8 bytes past what it returns. */
static ALWAYS_INLINE char *put_packed(char *out, const u64 *values, size_t count, u64 base,
				      unsigned int bits)
{
	unsigned int used = 0;
	u64 word = 0;

	for (size_t i = 0; i < count; i++) {
		u64 value = values[i] - base;

		word |= value << used;
		used += bits;
		if (used >= 64) {
			store_le64(out, word);
			out += sizeof(word);
			used -= 64;
			word = value >> 1 >> (bits - used - 1);
		}
	}
	store_le64(out, word);
	return out + (used + 7) / 8;
}

void encode_plain(struct buf *out, const u64 *values, size_t count, unsigned int bits)
{
	if (buf_has_room(out, count * bits / 8 + sizeof(u64)))
		buf_commit(out, put_packed(out->data + out->size, values, count, 0, bits));
}

/* `values[-1]` is the one before the block. */
static ALWAYS_INLINE char *put_delta_block(char *out, const u64 *values, size_t count)
{
	u64 deltas[BLOCK_VALUES];
	s64 least = INT64_MAX;

	for (size_t i = 0; i < count; i++) {
		deltas[i] = values[i] - (values - 1)[i];
		least = MIN(least, (s64)deltas[i]);
	}
	for (size_t i = count; i < BLOCK_VALUES; i++)
		deltas[i] = (u64)least;

	char *widths = put_varint(out, zigzag((u64)least));

	out = widths + MINIBLOCKS;
	for (const u64 *part = deltas; part < deltas + BLOCK_VALUES; part += MINIBLOCK_VALUES) {
		u64 all = 0;

		for (size_t i = 0; i < MINIBLOCK_VALUES; i++)
			all |= part[i] - (u64)least;
		*widths++ = (char)significant_bits(all);
		if (all)
			out = put_packed(out, part, MINIBLOCK_VALUES, (u64)least,
					 significant_bits(all));
	}
	return out;
}

static void start_deltas(struct buf *out, u64 first, size_t count)
{
	buf_varint(out, BLOCK_VALUES);
	buf_varint(out, MINIBLOCKS);
	buf_varint(out, count);
	buf_zigzag(out, first);
}

/* Each block is a least delta of zero, and a width of zero for each miniblock. */
void encode_equal_deltas(struct buf *out, u64 value, size_t count)
{
	start_deltas(out, value, count);
	buf_fill(out, 0, (count - 1 + BLOCK_VALUES - 1) / BLOCK_VALUES * (1 + MINIBLOCKS));
}

void encode_deltas(struct buf *out, const u64 *values, size_t count)
{
	start_deltas(out, values[0], count);
	for (size_t done = 1; done < count; done += BLOCK_VALUES) {
		if (!buf_has_room(out, VARINT_MAX + MINIBLOCKS + (BLOCK_VALUES + 1) * sizeof(u64)))
			return;
		buf_commit(out, put_delta_block(out->data + out->size, values + done,
						MIN(count - done, BLOCK_VALUES)));
	}
}

void encode_indexes(struct buf *out, const u64 *indexes, size_t count, unsigned int bits)
{
	size_t groups = (count + INDEX_GROUP - 1) / INDEX_GROUP;

	buf_putc(out, (char)bits);
	if (!count)
		return;
	buf_varint(out, groups << 1 | 1);

	size_t end = out->size + groups * bits;

	encode_plain(out, indexes, count, bits);
	buf_fill(out, 0, end - MIN(end, out->size));
}

void encode_equal_indexes(struct buf *out, u64 index, size_t count, unsigned int bits)
{
	buf_putc(out, (char)bits);
	buf_varint(out, count << 1);
	encode_plain(out, &index, 1, bits);
}
