// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"

#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <sanitizer/common_interface_defs.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#include <wchar.h>

#include "base/file.h"
#include "cli/message.h"

#define WORDS_MAX 32
#define LINE_SIZE 512

/* Checking costs more than printing, and a few bytes of input can print a great deal. */
#define CHECKED_MAX (256 * KIB)

#define UNINSTRUMENTED __attribute__((no_sanitize("coverage", "address", "undefined")))

static char last_command[LINE_SIZE];

void fail(const char *what)
{
	char summary[2 * LINE_SIZE];

	snprintf(summary, sizeof(summary), "FAILED: %s, after: %s", what, last_command);
	__sanitizer_report_error_summary(summary);
	abort();
}

/* scripts/fuzz runs a target at the top of the tree, with a $TMPDIR of its own. */
static const char *scratch_path(const char *name, char path[PATH_MAX])
{
	const char *folder = getenv("TMPDIR");

	require(folder && !access("testdata", F_OK));
	snprintf(path, PATH_MAX, "%s/%s", folder, name);
	return path;
}

void put_file(const char *name, struct span content)
{
	char path[PATH_MAX];
	int fd = open(scratch_path(name, path), O_WRONLY | O_CREAT | O_TRUNC, 0600);

	require(fd >= 0 && write_all(fd, content.data, content.size));
	close(fd);
}

void get_file(const char *name, struct buf *content)
{
	char path[PATH_MAX];
	struct error err;

	content->size = 0;
	require(!read_whole_file(scratch_path(name, path), SIZE_MAX / 2, content, &err));
}

void put_stream(struct span content)
{
	int ends[2];

	require(!pipe2(ends, O_NONBLOCK));
	require(!content.size || write(ends[1], content.data, content.size) > 0);
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
}

int run(const char *format, ...)
{
	static char paths[WORDS_MAX][PATH_MAX];
	char line[LINE_SIZE], *rest = line, *words[WORDS_MAX + 1] = { 0 };
	int count = 0;
	va_list args;

	va_start(args, format);
	vsnprintf(put_literal(line, "ptdump "), sizeof(line) - sizeof("ptdump "), format, args);
	va_end(args);
	memcpy(last_command, line, sizeof(line));

	for (char *word; (word = strsep(&rest, " ")); count++) {
		require(count < WORDS_MAX);
		if (word[0] == '@')
			scratch_path(word + 1, paths[count]);
		words[count] = word[0] == '@' ? paths[count] : word;
	}
	optind = 0;

	int status = ptdump_main(count, words);

	require(status >= EXIT_OK && status <= EXIT_DAMAGED);
	return status;
}

/* By the C library's decoder, which shares nothing with ours. */
UNINSTRUMENTED bool is_safe_text(struct span text)
{
	static bool has_locale;

	if (!has_locale)
		has_locale = setlocale(LC_CTYPE, "C.UTF-8");
	require(has_locale);
	for (size_t at = 0, length; at < text.size; at += length) {
		wchar_t c = text.data[at];

		length = c < 0x80 ? 1
				  : mbrtowc(&c, (const char *)text.data + at, text.size - at,
					    &(mbstate_t){ 0 });
		if (length > 4 || c > 0x10ffff || (c >= 0x7f && c < 0xa0))
			return false;

		bool ends_csv_row = c == '\r' && at + 1 < text.size && text.data[at + 1] == '\n';

		if (c < ' ' && c != '\t' && c != '\n' && !ends_csv_row)
			return false;
	}
	return true;
}

/* Each line is one object, whose strings and brackets close, with no control character. */
UNINSTRUMENTED static bool is_json_lines(struct span text)
{
	bool quoted = false;
	int depth = 0;

	for (const u8 *c = text.data; c < text.data + text.size; c++) {
		if (*c < ' ' ? *c != '\n' || quoted || depth : !depth && *c != '{')
			return false;
		if (quoted && *c == '\\')
			c++;
		else if (*c == '"')
			quoted = !quoted;
		else if (!quoted)
			depth += (*c == '{' || *c == '[') - (*c == '}' || *c == ']');
	}
	return !depth;
}

/* Every row has as many cells as the first. */
UNINSTRUMENTED static bool is_table(struct span text)
{
	size_t columns = 0, cells = 1;
	bool quoted = false;

	for (const u8 *c = text.data; c < text.data + text.size; c++) {
		quoted ^= *c == '"';
		cells += !quoted && *c == ',';
		if (quoted || *c != '\n')
			continue;
		if (columns && cells != columns)
			return false;
		columns = cells;
		cells = 1;
	}
	return !quoted;
}

void run_listing(const char *command, const char *input)
{
	struct buf out = { 0 };

	put_file("out", (struct span){ 0 });
	run("%s -j1 -i %s -o @out", command, input);
	get_file("out", &out);
	if (out.size && out.size <= CHECKED_MAX) {
		require(is_safe_text(buf_span(&out)));
		require(!strstr(command, "jsonl") || is_json_lines(buf_span(&out)));
		require(!strstr(command, "csv") || is_table(buf_span(&out)));
	}
	buf_free(&out);
}
