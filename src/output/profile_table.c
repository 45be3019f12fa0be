// SPDX-License-Identifier: GPL-2.0-only
#include "output/profile_table.h"

#include <inttypes.h>

#include "output/call_rows.h"
#include "output/json.h"

#define TIME_WIDTH 14
#define BAR_WIDTH 40

static const struct statistic {
	const char *name;
	size_t member;
} statistics[] = {
	{ "total", offsetof(struct function_profile, total) },
	{ "self", offsetof(struct function_profile, self) },
	{ "min", offsetof(struct function_profile, min) },
	{ "median", offsetof(struct function_profile, quantiles[MEDIAN]) },
	{ "p99", offsetof(struct function_profile, quantiles[P99]) },
	{ "max", offsetof(struct function_profile, max) },
};

#define for_each_statistic(each)                        \
	for (const struct statistic *each = statistics; \
	     each < statistics + ARRAY_SIZE(statistics); each++)

static u64 value_of(const struct function_profile *entry, const struct statistic *statistic)
{
	return load_u64((const u8 *)entry + statistic->member, false);
}

static void time_column(struct buf *out, bool is_known, u64 nanoseconds)
{
	buf_putc(out, ' ');

	size_t start = out->size;

	if (is_known)
		buf_commit(out, put_microseconds(buf_reserve(out, 2 * DIGITS_MAX), nanoseconds));
	else
		buf_putc(out, '-');
	buf_align_right(out, start, TIME_WIDTH);
}

static void row_text(const struct function_profile *entry, struct buf *out)
{
	buf_printf(out, "%10" PRIu64 " %10" PRIu64, entry->count, entry->unreturned);
	for_each_statistic(each) time_column(out, entry->timed, value_of(entry, each));
	buf_puts(out, "  ");
	buf_text_string(out, entry->function->name);
	buf_putc(out, '\n');
}

static void histogram_text(const struct function_profile *entry, struct buf *out)
{
	u64 peak = 0;

	for (unsigned int bits = 0; bits < MAGNITUDES; bits++)
		peak = MAX(peak, entry->magnitudes[bits]);
	if (!peak)
		return;
	buf_putc(out, '\n');
	buf_text_string(out, entry->function->name);
	buf_printf(out, "\n %*s %10s\n", TIME_WIDTH, "from (us)", "count");
	for (unsigned int bits = 0; bits < MAGNITUDES && magnitude_floor(bits) <= entry->max;
	     bits++) {
		u64 count = entry->magnitudes[bits];

		if (!count && magnitude_floor(bits) < entry->min)
			continue;
		time_column(out, true, magnitude_floor(bits));
		buf_printf(out, " %10" PRIu64 "%s", count, count ? "  " : "");
		buf_fill(out, '#', (count * BAR_WIDTH + peak - 1) / peak);
		buf_putc(out, '\n');
	}
}

static void table_text(const struct profile *profile, bool histograms, struct buf *out)
{
	buf_printf(out, "%10s %10s", "count", "no return");
	for_each_statistic(each)
		buf_printf(out, " %*s (us)", TIME_WIDTH - (int)strlen(" (us)"), each->name);
	buf_puts(out, "  function\n");
	vec_for_each(entry, &profile->functions)
		row_text(entry, out);
	for (size_t i = 0; histograms && i < profile->functions.count; i++)
		histogram_text(&profile->functions.items[i], out);
}

static void histogram_json(const struct function_profile *entry, struct buf *out)
{
	const char *separator = "";

	json_key(out, "histogram");
	buf_putc(out, '[');
	for (unsigned int bits = 0; bits < MAGNITUDES; bits++) {
		if (!entry->magnitudes[bits])
			continue;
		buf_printf(out, "%s{\"from\":%" PRIu64 ",\"count\":%" PRIu64 "}", separator,
			   magnitude_floor(bits), entry->magnitudes[bits]);
		separator = ",";
	}
	buf_putc(out, ']');
}

static void row_json(const struct function_profile *entry, bool histogram, struct buf *out)
{
	buf_puts(out, "{\"kind\":\"summary\"");
	json_string(out, "function", entry->function->key);
	if (entry->function->is_syscall)
		json_string(out, "syscall", entry->function->name);
	json_unsigned(out, "count", entry->count);
	json_unsigned(out, "unreturned", entry->unreturned);
	for_each_statistic(each)
	{
		buf_printf(out, ",\"%s\":", each->name);
		json_known(out, entry->timed, value_of(entry, each));
	}
	if (histogram)
		histogram_json(entry, out);
	buf_puts(out, "}\n");
}

size_t profile_columns(struct table_column *columns, bool has_syscall)
{
	struct table_column *column = columns;

	*column++ = (struct table_column){ "kind", BIT(PTD_FIELD_STRING), .text_lasts = true };
	*column++ = (struct table_column){ "function", BIT(PTD_FIELD_STRING), .text_lasts = true };
	*column++ = (struct table_column){ "count", BIT(PTD_FIELD_UNSIGNED), .is_narrow = true };
	*column++ =
		(struct table_column){ "unreturned", BIT(PTD_FIELD_UNSIGNED), .is_narrow = true };
	for_each_statistic(each) *column++ =
		(struct table_column){ each->name, .types = BIT(PTD_FIELD_UNSIGNED) };
	if (has_syscall)
		*column++ = (struct table_column){ "syscall", BIT(PTD_FIELD_STRING),
						   .text_lasts = true };
	return (size_t)(column - columns);
}

void profile_row(const struct function_profile *entry, const struct table *table, struct buf *out)
{
	const struct function *function = entry->function;
	struct ptd_field cells[PROFILE_COLUMNS_MAX], *cell = cells;

	*cell++ = field_bytes(NULL, PTD_FIELD_STRING, "summary", strlen("summary"));
	*cell++ = field_bytes(NULL, PTD_FIELD_STRING, function->key, strlen(function->key));
	*cell++ = field_number(NULL, PTD_FIELD_UNSIGNED, entry->count);
	*cell++ = field_number(NULL, PTD_FIELD_UNSIGNED, entry->unreturned);
	for_each_statistic(each) *cell++ = field_number(
		NULL, entry->timed ? PTD_FIELD_UNSIGNED : PTD_FIELD_NULL, value_of(entry, each));
	*cell = function->is_syscall ? field_bytes(NULL, PTD_FIELD_STRING, function->name,
						   strlen(function->name))
				     : field_null(NULL);
	table_row(table, cells, out);
}

void print_profile(const struct profile *profile, enum output_format format, bool histograms,
		   struct buf *out)
{
	if (format == FORMAT_TEXT)
		table_text(profile, histograms, out);
	else
		vec_for_each(entry, &profile->functions)
			row_json(entry, histograms, out);
}
