// SPDX-License-Identifier: GPL-2.0-only
#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 static __m256i load_32(const u8 *bytes)
{
	return _mm256_loadu_si256((const void *)bytes);
}

AVX2 static const u8 *find_pair(const u8 *from, const u8 *end, u8 first, u8 second)
{
	const __m256i firsts = _mm256_set1_epi8((char)first),
		      seconds = _mm256_set1_epi8((char)second);

	for (; end - from > 32; from += 32) {
		u32 hits = (u32)_mm256_movemask_epi8(
			_mm256_and_si256(_mm256_cmpeq_epi8(load_32(from), firsts),
					 _mm256_cmpeq_epi8(load_32(from + 1), seconds)));

		if (hits)
			return from + lowest_bit(hits);
	}
	return simd_scalar.find_pair(from, end, first, second);
}

/* A run of 16 bytes covers a whole 8-byte lane, in one of two phases; then look closely. */
AVX2 static const u8 *find_pair_run(const u8 *from, const u8 *end, u8 first, u8 second)
{
	const __m256i even = _mm256_set1_epi16((short)(first | second << 8));
	const __m256i odd = _mm256_set1_epi16((short)(second | first << 8));
	const long lane = 8, reach = lane + 32 + 16;

	for (; end - from >= reach; from += 32) {
		__m256i lanes = load_32(from + lane);
		__m256i hits = _mm256_or_si256(_mm256_cmpeq_epi64(lanes, even),
					       _mm256_cmpeq_epi64(lanes, odd));

		if (_mm256_testz_si256(hits, hits))
			continue;

		const u8 *found = simd_scalar.find_pair_run(from, from + 32 + 15, first, second);

		if (found)
			return found;
	}
	return simd_scalar.find_pair_run(from, end, first, second);
}

AVX2 static const u8 *skip_zeros(const u8 *from, const u8 *end)
{
	for (; end - from >= 32; from += 32) {
		__m256i zeros = _mm256_cmpeq_epi8(load_32(from), _mm256_setzero_si256());
		u32 others = ~(u32)_mm256_movemask_epi8(zeros);

		if (others)
			return from + lowest_bit(others);
	}
	return simd_scalar.skip_zeros(from, end);
}

/* `characters`, with spaces from position `count` on. */
AVX2 static __m128i blank_from(__m128i characters, size_t count)
{
	const __m128i positions =
		_mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);

	return _mm_blendv_epi8(_mm_set1_epi8(' '), characters,
			       _mm_cmplt_epi8(positions, _mm_set1_epi8((char)count)));
}

AVX2 static __m128i hex_characters(__m128i nibbles, size_t count)
{
	const __m128i digits = _mm_loadu_si128((const void *)"0123456789abcdef");

	return blank_from(_mm_shuffle_epi8(digits, _mm_and_si128(nibbles, _mm_set1_epi8(0xf))),
			  count);
}

/* Every hexadecimal character has the bit of a space set, so the gaps can be filled by OR. */
AVX2 static void store_spaced(char *out, __m128i pairs, __m128i places)
{
	_mm_storeu_si128((void *)out,
			 _mm_or_si128(_mm_shuffle_epi8(pairs, places), _mm_set1_epi8(' ')));
}

AVX2 static void hex_row(char *out, const u8 *bytes, size_t count)
{
	__m128i row = _mm_loadu_si128((const void *)bytes);
	__m128i high = hex_characters(_mm_srli_epi16(row, 4), count);
	__m128i low = hex_characters(row, count);
	__m128i front = _mm_unpacklo_epi8(high, low);
	__m128i back = _mm_unpackhi_epi8(high, low);

	store_spaced(out, front,
		     _mm_setr_epi8(-1, 0, 1, -1, 2, 3, -1, 4, 5, -1, 6, 7, -1, 8, 9, -1));
	store_spaced(out + 16, _mm_alignr_epi8(back, front, 10),
		     _mm_setr_epi8(0, 1, -1, 2, 3, -1, 4, 5, -1, 6, 7, -1, 8, 9, -1, 10));
	store_spaced(out + 32, back,
		     _mm_setr_epi8(5, -1, 6, 7, -1, 8, 9, -1, 10, 11, -1, 12, 13, -1, 14, 15));
}

AVX2 static void ascii_row(char *out, const u8 *bytes, size_t count)
{
	__m128i row = _mm_loadu_si128((const void *)bytes);
	__m128i printable = _mm_and_si128(_mm_cmpgt_epi8(row, _mm_set1_epi8(' ' - 1)),
					  _mm_cmplt_epi8(row, _mm_set1_epi8(0x7f)));

	_mm_storeu_si128((void *)out,
			 blank_from(_mm_blendv_epi8(_mm_set1_epi8('.'), row, printable), count));
}

const struct simd simd_avx2 = { "avx2", find_pair, find_pair_run, skip_zeros, hex_row, ascii_row };
#endif
