// SPDX-License-Identifier: GPL-2.0-only
#include "base/bytes.h"
#include "base/simd.h"

static const u8 *find_pair(const u8 *from, const u8 *end, u8 first, u8 second)
{
	return memmem(from, (size_t)(end - from), (const u8[]){ first, second }, 2);
}

static const u8 *find_pair_run(const u8 *from, const u8 *end, u8 first, u8 second)
{
	u64 pairs = (first | (u64)second << 8) * 0x0001000100010001;

	for (; end - from >= 16; from++)
		if (load_le64(from) == pairs && load_le64(from + 8) == pairs)
			return from;
	return NULL;
}

static const u8 *skip_zeros(const u8 *from, const u8 *end)
{
	while (from < end && !*from)
		from++;
	return from;
}

static void hex_row(char *out, const u8 *bytes, size_t count)
{
	memset(out, ' ', HEX_ROW_WIDTH);
	for (size_t i = 0; i < count; i++) {
		out[3 * i + 1] = "0123456789abcdef"[bytes[i] >> 4];
		out[3 * i + 2] = "0123456789abcdef"[bytes[i] & 0xf];
	}
}

static void ascii_row(char *out, const u8 *bytes, size_t count)
{
	memset(out, ' ', HEX_ROW_BYTES);
	for (size_t i = 0; i < count; i++)
		out[i] = bytes[i] >= ' ' && bytes[i] < 0x7f ? (char)bytes[i] : '.';
}

const struct simd simd_scalar = {
	"scalar", find_pair, find_pair_run, skip_zeros, hex_row, ascii_row
};
