// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "base/idmap.h"
#include "unit.h"

static void assert_formats_like_printf(u64 value)
{
	char expected[256], actual[256], *out = actual;

	snprintf(expected, sizeof(expected),
		 "%" PRIu64 " %" PRId64 " %" PRIx64 " %#" PRIx64 " %16" PRIx64 " %7" PRId64, value,
		 (s64)value, value, value, value, (s64)value);
	out = put_literal(put_unsigned(out, value), " ");
	out = put_literal(put_signed(out, (s64)value), " ");
	out = put_literal(put_hex(out, value), " ");
	out = put_literal(put_alt_hex(out, value), " ");
	out = put_literal(put_hex_column(out, value), " ");
	*put_signed_column(out, (s64)value, 7) = '\0';
	assert_string_equal(actual, expected);
}

TEST(numbers_match_printf)
{
	for (u64 power = 1, i = 0; i < 20; i++, power *= 10) {
		assert_formats_like_printf(power - 1);
		assert_formats_like_printf(power);
		assert_formats_like_printf(-power);
	}
	for (u64 i = 0; i < 100000; i++)
		assert_formats_like_printf(hash_u64(i) >> (i % 64));
}

TEST(three_digits_match_printf)
{
	for (u32 value = 0; value < 1000; value++) {
		char expected[16], actual[8] = "";

		snprintf(expected, sizeof(expected), "%03" PRIu32 ":", value);
		put_three_digits(actual, value, ':');
		assert_string_equal(actual, expected);
	}
}

TEST(an_overrun_is_sticky_and_keeps_its_offset)
{
	struct cursor c = cursor_over("\x01\x02\x03\x04\x05", 5, !HOST_IS_BIG_ENDIAN);

	assert_int_equal(cursor_u16(&c), 0x0102);
	assert_int_equal(cursor_u32(&c), 0);
	assert_int_equal(cursor_u8(&c), 0);
	assert_true(c.overran);
	assert_int_equal(cursor_offset(&c), 2);
}

static void assert_escapes(void (*escape)(struct buf *, const void *, size_t), const char *text,
			   const char *expected)
{
	struct buf b = { 0 };

	escape(&b, text, strlen(text));
	assert_string_equal(buf_string(&b), expected);
	buf_free(&b);
}

TEST(text_is_escaped_for_its_destination)
{
	const char *hostile = "\x1b[\"\xc3\xa9\xff\xc2\x9b\n";

	assert_escapes(buf_escape_text, hostile, "\\x1b[\"\xc3\xa9\\xff\\xc2\\x9b\\n");
	assert_escapes(buf_escape_json, hostile, "\"\\u001b[\\\"\xc3\xa9\\ufffd\\u009b\\n\"");
	assert_escapes(buf_escape_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
	assert_escapes(buf_escape_csv, "=1+1", "'=1+1");
}

TEST(removal_keeps_the_other_keys_reachable)
{
	static char values[1000];
	struct idmap map = { 0 };

	for (u64 key = 0; key < sizeof(values); key++)
		assert_true(idmap_put(&map, key * key, &values[key]));
	for (u64 key = 0; key < sizeof(values); key += 3)
		assert_ptr_equal(idmap_remove(&map, key * key), &values[key]);
	for (u64 key = 0; key < sizeof(values); key++)
		assert_ptr_equal(idmap_get(&map, key * key), key % 3 ? &values[key] : NULL);
	idmap_free(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_match_printf),
		cmocka_unit_test(three_digits_match_printf),
		cmocka_unit_test(an_overrun_is_sticky_and_keeps_its_offset),
		cmocka_unit_test(text_is_escaped_for_its_destination),
		cmocka_unit_test(removal_keeps_the_other_keys_reachable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
