// SPDX-License-Identifier: GPL-2.0-only
/* The vector routines against their scalar twins, and the twins against the C library. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/simd.h"
#include "unit.h"

#define LENGTH_MAX 160
#define RUN_SIZE 16

static const struct simd *vector_routines(void)
{
	if (simd_select() == &simd_scalar)
		skip();
	return simd_select();
}

static void fill_with_pairs(u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = i % 2 ? 0x82 : 0x02;
}

/* Buffers have their exact size, so that a sanitizer sees any read past the end. */
TEST(pair_runs_are_found_at_every_place)
{
	const struct simd *simd = vector_routines();
	u8 run[RUN_SIZE];

	fill_with_pairs(run, sizeof(run));
	for (size_t size = 1; size < LENGTH_MAX; size++) {
		u8 *bytes = malloc(size);

		for (size_t at = 0; at < size; at++) {
			for (size_t length = RUN_SIZE - 1; length <= RUN_SIZE + 3; length++) {
				memset(bytes, 0x82, size);
				fill_with_pairs(bytes + at, MIN(length, size - at));

				const u8 *expected = memmem(bytes, size, run, sizeof(run));

				assert_ptr_equal(
					simd->find_pair_run(bytes, bytes + size, 0x02, 0x82),
					expected);
				assert_ptr_equal(
					simd_scalar.find_pair_run(bytes, bytes + size, 0x02, 0x82),
					expected);
			}
		}
		free(bytes);
	}
}

TEST(a_pair_is_found_at_any_place)
{
	const struct simd *simd = vector_routines();

	for (size_t size = 2; size < LENGTH_MAX; size++) {
		u8 *bytes = malloc(size);

		memset(bytes, 0x02, size);
		assert_null(simd->find_pair(bytes, bytes + size, 0x02, 0xf3));
		bytes[0] = 0xf3;
		for (size_t at = size - 1; at > 1; at--) {
			bytes[at] = 0xf3;
			assert_ptr_equal(simd->find_pair(bytes, bytes + size, 0x02, 0xf3),
					 bytes + at - 1);
			assert_null(simd->find_pair(bytes, bytes + at, 0x02, 0xf3));
		}
		free(bytes);
	}
}

TEST(zeros_are_skipped_up_to_any_place)
{
	const struct simd *simd = vector_routines();

	for (size_t size = 1; size < LENGTH_MAX; size++) {
		u8 *bytes = calloc(size, 1);

		for (size_t at = size + 1; at--;) {
			if (at < size)
				bytes[at] = (u8)BIT(at % 8);
			assert_ptr_equal(simd->skip_zeros(bytes, bytes + size), bytes + at);
			assert_ptr_equal(simd_scalar.skip_zeros(bytes, bytes + size), bytes + at);
		}
		free(bytes);
	}
}

static void check_row(const struct simd *simd, const u8 *bytes, size_t count)
{
	char hex[HEX_ROW_WIDTH], ascii[HEX_ROW_BYTES];

	simd->hex_row(hex, bytes, count);
	simd->ascii_row(ascii, bytes, count);
	for (size_t i = 0; i < HEX_ROW_BYTES; i++) {
		char expected[4] = "   ";

		if (i < count)
			snprintf(expected, sizeof(expected), " %02x", bytes[i]);
		assert_memory_equal(hex + 3 * i, expected, 3);
		assert_int_equal(ascii[i], i >= count ? ' ' : isprint(bytes[i]) ? bytes[i] : '.');
	}
}

TEST(rows_show_every_byte_in_every_column)
{
	const struct simd *simd = vector_routines();
	u8 bytes[256 + HEX_ROW_BYTES];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (u8)i;
	for (size_t first = 0; first < 256; first++) {
		for (size_t count = 0; count <= HEX_ROW_BYTES; count++) {
			check_row(simd, bytes + first, count);
			check_row(&simd_scalar, bytes + first, count);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pair_runs_are_found_at_every_place),
		cmocka_unit_test(a_pair_is_found_at_any_place),
		cmocka_unit_test(zeros_are_skipped_up_to_any_place),
		cmocka_unit_test(rows_show_every_byte_in_every_column),
	};

	unsetenv("PTDUMP_SIMD");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
