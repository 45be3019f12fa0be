/* SPDX-License-Identifier: GPL-2.0-only */
#include "truth.h"

#include <inttypes.h>

#include "base/vec.h"

struct line {
	u64 time;
	size_t start;
};

/* A NUL stands before each line's text. */
static struct journal {
	struct buf text;
	VEC(struct line) lines;
} objects, words;

static struct buf *start_line(struct journal *journal, u64 time)
{
	buf_putc(&journal->text, '\0');
	need_memory(vec_push(&journal->lines, (struct line){ time, journal->text.size }));
	return &journal->text;
}

struct buf *truth_object(const char *kind, struct moment when)
{
	struct buf *b = start_line(&objects, when.time);

	buf_printf(b, "{\"kind\":\"%s\",\"pid\":%u,\"tid\":%u,\"cpu\":%d,\"time\":%" PRIu64, kind,
		   when.pid, when.tid, when.cpu, when.time);
	return b;
}

void truth_word(struct moment when, u8 size, u64 ip, u64 payload)
{
	buf_printf(start_line(&words, when.time), "%" PRIu64 " %u %u %d %u %" PRIx64 " %" PRIx64,
		   when.time, when.pid, when.tid, when.cpu, size, ip, payload);
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->start, b->start);
}

static void write_journal(struct journal *journal, const char *name, const char *line_end)
{
	const char *text = buf_string(&journal->text);
	FILE *file = create_note("%s", name);

	need_memory(!journal->text.failed);
	vec_sort(&journal->lines, compare_lines);
	vec_for_each(line, &journal->lines)
		fprintf(file, "%s%s\n", text + line->start, line_end);
	close_file(file);
	buf_free(&journal->text);
	vec_free(&journal->lines);
}

void truth_write(void)
{
	write_journal(&objects, "truth.jsonl", "}");
	if (words.lines.count)
		write_journal(&words, "words.txt", "");
}
