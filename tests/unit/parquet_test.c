// SPDX-License-Identifier: GPL-2.0-only
#include "output/parquet_file.h"
#include "unit.h"

#define COLUMNS_MAX 30000

static int discard(void *ctx UNUSED, struct buf *bytes)
{
	bytes->size = 0;
	return 0;
}

static int write_table(size_t column_count, u32 footer_max, struct error *err)
{
	static struct table_column columns[COLUMNS_MAX + 1];
	const struct table_options options = { .format = FORMAT_PARQUET,
					       .columns = columns,
					       .column_count = column_count,
					       .jobs = 1,
					       .write = discard };
	struct parquet_file *file;

	for (size_t i = 0; i < column_count; i++)
		columns[i] = (struct table_column){ "samples", .types = BIT(PTD_FIELD_UNSIGNED) };

	int result = parquet_file_open(&file, &options, err);

	if (!result) {
		parquet_file_limit_footer(file, footer_max);
		result = parquet_file_finish(file);
	}
	parquet_file_free(file);
	return result;
}

/* Neither refusal is PTD_E_LIMIT, after which a command would keep the file. */
TEST(too_many_columns_are_refused)
{
	struct error err;

	assert_int_equal(write_table(COLUMNS_MAX, UINT32_MAX, &err), 0);
	assert_int_equal(write_table(COLUMNS_MAX + 1, UINT32_MAX, &err), PTD_E_FORMAT);
	assert_non_null(strstr(err.message, "30000 columns"));
}

TEST(too_large_a_footer_is_refused)
{
	struct error err;

	assert_int_equal(write_table(1, KIB, &err), 0);
	assert_int_equal(write_table(KIB, KIB, &err), PTD_E_FORMAT);
	assert_non_null(strstr(err.message, "footer is limited"));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(too_many_columns_are_refused),
					    cmocka_unit_test(too_large_a_footer_is_refused) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
