// SPDX-License-Identifier: GPL-2.0-only
#include "output/text_parts.h"

#include <time.h>

#include "base/escape.h"

#define MISC_WIDTH 6

static void render_thread(const struct ptd_event *event, u32 columns, struct buf *out)
{
	size_t start = out->size;

	if (columns & COLUMN_COMM) {
		buf_text_string(out, event->context->task->comm);
		buf_align_right(out, start, columns & STYLE_BARE_COMM ? 0 : 16);
		buf_putc(out, ' ');
	}
	if (columns & COLUMN_PID && columns & COLUMN_TID)
		buf_printf(out, "%7d/%-7d ", event->pid, event->tid);
	else if (columns & (COLUMN_PID | COLUMN_TID))
		buf_printf(out, "%7d ", columns & COLUMN_PID ? event->pid : event->tid);
	if (columns & COLUMN_CPU && event->cpu >= 0)
		buf_printf(out, "[%03d] ", event->cpu);
}

static void render_seconds(struct printer *printer, u64 seconds)
{
	char text[3 * DIGITS_MAX];
	struct label *label = &printer->seconds_text;

	label->size = (size_t)(put_literal(put_signed_column(text, (s64)seconds, 5), ".") - text);
	memcpy(label->text, text, label->size);
	printer->seconds = seconds + 1;
}

/* perf tests the mode's bits one by one, and so gives "KUH" for the hypervisor. */
static NOINLINE void misc_text(const struct ptd_event *event, struct buf *out)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		"", "K", "U", "KUH", "G", "KGg", "UG", "KUHGg",
	};
	const struct ptd_record *record = event->kind == PTD_EVENT_RECORD ? event->record : NULL;
	const u32 type = record ? record->type : PTD_RECORD_SAMPLE;
	const size_t start = out->size;
	u16 misc = record ? record->misc : 0;

	if (event_is_sample(event)) {
		misc = event->sample.misc;
	} else if (!record && event->kind != PTD_EVENT_LOST && event->kind != PTD_EVENT_ERROR) {
		u64 address = ptd_event_ip(event);

		if (!address && event->kind == PTD_EVENT_BRANCH)
			address = event->branch.to;
		misc = address >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	}
	buf_puts(out, modes[misc & PERF_RECORD_MISC_CPUMODE_MASK]);
	if ((type == PTD_RECORD_MMAP || type == PTD_RECORD_MMAP2) &&
	    misc & PERF_RECORD_MISC_MMAP_DATA)
		buf_putc(out, 'M');
	if (type == PTD_RECORD_COMM && misc & PERF_RECORD_MISC_COMM_EXEC)
		buf_putc(out, 'E');
	if ((type == PTD_RECORD_SWITCH || type == PTD_RECORD_SWITCH_CPU_WIDE) &&
	    misc & PERF_RECORD_MISC_SWITCH_OUT)
		buf_puts(out, misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
	buf_fill(out, ' ', MISC_WIDTH - MIN(out->size - start, MISC_WIDTH - 1));
}

void text_time_of_day(struct buf *out, u64 since_1970, bool nanoseconds)
{
	const time_t seconds = (time_t)(since_1970 / NSEC_PER_SEC);
	const u32 fraction = (u32)(since_1970 % NSEC_PER_SEC);
	struct tm local = { 0 };
	char date[64];

	localtime_r(&seconds, &local);
	buf_append(out, date, strftime(date, sizeof(date), "%F %T", &local));
	buf_printf(out, ".%0*u", nanoseconds ? 9 : 6, nanoseconds ? fraction : fraction / 1000);
}

/* A record that perf made up has the time zero, and is no origin. A late line counts as zero. */
static NOINLINE u64 relative_time(struct printer *printer, u64 time)
{
	struct line_heads *heads = &printer->heads;
	const u64 since = heads->origin && time > heads->origin ? time - heads->origin : 0;

	if (!heads->origin || printer->options->columns.time_origin == ORIGIN_PREVIOUS_LINE)
		heads->origin = time;
	return since;
}

size_t text_line_start(struct printer *printer, const struct ptd_event *event, u32 columns,
		       struct buf *out)
{
	u32 style = columns & (COLUMNS_OF_THREAD | STYLE_BARE_COMM);

	snippet_append(&printer->snippets, thread_key(event, style), out,
		       render_thread(event, style, out));
	if (columns & COLUMN_MISC)
		misc_text(event, out);
	if (columns & COLUMN_TOD && event->timed) {
		text_time_of_day(out, event->time + printer->options->columns.wall_clock_offset,
				 printer->options->nanoseconds);
		buf_putc(out, ' ');
	}
	if (!(columns & COLUMN_TIME) || !event->timed)
		return HEAD_HAS_NO_TIME;

	u64 time = printer->options->columns.time_origin == ORIGIN_CLOCK
			   ? event->time
			   : relative_time(printer, event->time);
	u64 seconds = time / NSEC_PER_SEC;
	u32 fraction = (u32)(time % NSEC_PER_SEC);

	if (printer->seconds != seconds + 1)
		render_seconds(printer, seconds);

	char *at = put_label(buf_reserve(out, LABEL_SIZE + DIGITS_MAX), &printer->seconds_text);

	at = put_decimal_digits(at, fraction / 1000, 6);
	if (printer->options->nanoseconds)
		at = put_decimal_digits(at, fraction % 1000, 3);
	buf_commit(out, put_literal(at, ": "));
	return out->size - strlen(": ");
}

void text_number(struct buf *out, u64 value, size_t width)
{
	if (value > INT64_MAX)
		buf_unsigned(out, value);
	else
		buf_commit(out,
			   put_signed_column(buf_reserve(out, 2 * DIGITS_MAX), (s64)value, width));
}

void render_event_name(const struct printer *printer, const char *name, struct buf *out)
{
	size_t start = out->size;

	buf_text_string(out, name);
	buf_align_right(out, start, printer->options->name_width);
	buf_puts(out, ": ");
}

void render_symbol(struct location location, u32 columns, struct buf *out)
{
	if (!location.symbol) {
		buf_puts(out, "[unknown]");
		return;
	}
	buf_escape_text(out, location.symbol->name, location.symbol->length);
	if (columns & COLUMN_SYMOFF) {
		buf_putc(out, '+');
		buf_0x(out, location.offset);
	}
}

void render_dso(const struct mapping *mapping, struct buf *out)
{
	buf_puts(out, " (");
	buf_text_string(out, mapping ? binary_name(mapping->binary) : "[unknown]");
	buf_putc(out, ')');
}

/* Only in an ELF file does an offset mean something: not in kallsyms, or a JIT's memory. */
void render_dso_at(const struct mapping *mapping, u64 address, u32 columns, struct buf *out)
{
	render_dso(mapping, out);
	if (!(columns & COLUMN_DSOFF) || !mapping || out->failed ||
	    !(mapping->is_file || !strcmp(binary_name(mapping->binary), "[vdso]")) || address >> 63)
		return;
	out->size -= strlen(")");
	buf_putc(out, '+');
	buf_0x(out, address - mapping->bias);
	buf_putc(out, ')');
}

char *put_any_place(char *at, u64 address, struct located place, u32 columns, struct buf *out)
{
	buf_commit(out, put_hex_column(at, address));
	if (columns & COLUMN_SYM) {
		buf_putc(out, ' ');
		render_symbol(location_of(place), columns, out);
	}
	if (columns & COLUMN_DSO)
		render_dso_at(place.range->mapping, address, columns, out);
	return buf_reserve(out, LINE_ROOM);
}

void text_location(const struct ptd_event *event, struct frame frame, u32 columns, struct buf *out)
{
	char *at = put_literal(buf_reserve(out, LINE_ROOM), " ");

	buf_commit(out, put_place(at, event, frame, columns, out));
}

static void text_quoted(struct buf *out, char quote, const void *text, size_t size)
{
	buf_putc(out, quote);
	buf_escape_text(out, text, size);
	buf_putc(out, quote);
}

void text_value(struct buf *out, const struct ptd_field *field)
{
	switch (field->type) {
	case PTD_FIELD_NULL:
		buf_puts(out, "null");
		break;
	case PTD_FIELD_CHAR:
		text_quoted(out, '\'', &(u8){ (u8)field->value }, 1);
		break;
	case PTD_FIELD_STRING:
		text_quoted(out, '"', field->bytes, field->count);
		break;
	case PTD_FIELD_ARRAY:
	case PTD_FIELD_STRUCT:
		buf_putc(out, '{');
		for (size_t i = 0; i < field->count; i++) {
			buf_puts(out, i ? "," : "");
			text_value(out, &field->elements[i]);
		}
		buf_putc(out, '}');
		break;
	default:
		buf_field_value(out, field);
	}
}

void text_fields(struct buf *out, const struct field_list *list, size_t first)
{
	for (size_t i = first; i < list->fields.count; i++) {
		buf_putc(out, ' ');
		buf_text_string(out, list->fields.items[i].name);
		buf_putc(out, '=');
		text_value(out, &list->fields.items[i]);
	}
}
