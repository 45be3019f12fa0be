// SPDX-License-Identifier: GPL-2.0-only
#include "base/escape.h"

#include "base/padded_name.h"

enum style {
	STYLE_TEXT,
	STYLE_JSON,
	STYLE_CSV
};

/* The length of the well-formed sequence of two or more bytes at `s`, or 0. */
static size_t utf8_length(const u8 *s, size_t left)
{
	size_t length = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;
	u8 lowest = s[0] == 0xe0 ? 0xa0 : s[0] == 0xf0 ? 0x90 : 0x80;
	u8 highest = s[0] == 0xed ? 0x9f : s[0] == 0xf4 ? 0x8f : 0xbf;

	if (s[0] < 0xc2 || s[0] > 0xf4 || left < length || s[1] < lowest || s[1] > highest)
		return 0;
	for (size_t i = 2; i < length; i++)
		if ((s[i] & 0xc0) != 0x80)
			return 0;
	return length;
}

static ALWAYS_INLINE bool is_plain(u8 c, enum style style)
{
	return c >= ' ' && c < 0x7f && (style == STYLE_TEXT || c != '"') &&
	       (style != STYLE_JSON || c != '\\');
}

u16 name_plain_length(const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (!is_plain((u8)name[i], STYLE_JSON))
			return NAME_NOT_PLAIN;
	return (u16)MIN(length, NAME_NOT_PLAIN);
}

static void escape_byte(struct buf *b, u8 c, enum style style)
{
	char *out = buf_reserve(b, 2 * DIGITS_MAX);

	if (c == '"' || c == '\\') {
		*out++ = style == STYLE_CSV ? '"' : '\\';
		*out++ = (char)c;
	} else if (style == STYLE_CSV && (c == '\n' || c == '\t')) {
		*out++ = (char)c;
	} else if (c == '\n' || c == '\t' || c == '\r') {
		*out++ = '\\';
		*out++ = c == '\n' ? 'n' : c == '\t' ? 't' : 'r';
	} else if (style == STYLE_JSON) {
		out = put_hex_digits(put_literal(out, "\\u"), c, 4);
	} else {
		out = put_hex_digits(put_literal(out, "\\x"), c, 2);
	}
	buf_commit(b, out);
}

/* Writes the character at `s`, which is not plain ASCII, and returns its length. */
static size_t escape_character(struct buf *b, const u8 *s, size_t left, enum style style)
{
	size_t length = s[0] < 0x80 ? 0 : utf8_length(s, left);
	bool is_c1_control = length == 2 && s[0] == 0xc2 && s[1] < 0xa0;

	if (length && !is_c1_control) {
		buf_append(b, s, length);
		return length;
	}
	if (is_c1_control && style == STYLE_JSON) {
		escape_byte(b, s[1], style);
		return length;
	}
	if (s[0] >= 0x80 && style == STYLE_JSON)
		buf_puts(b, "\\ufffd");
	else
		escape_byte(b, s[0], style);
	return 1;
}

static ALWAYS_INLINE void escape(struct buf *b, const u8 *s, size_t size, enum style style)
{
	for (size_t done = 0; done < size;) {
		size_t end = done;

		while (end < size && is_plain(s[end], style))
			end++;
		buf_append(b, s + done, end - done);
		done = end < size ? end + escape_character(b, s + end, size - end, style) : end;
	}
}

void buf_escape_text(struct buf *b, const void *text, size_t size)
{
	escape(b, text, size, STYLE_TEXT);
}

void buf_escape_json(struct buf *b, const void *text, size_t size)
{
	buf_putc(b, '"');
	escape(b, text, size, STYLE_JSON);
	buf_putc(b, '"');
}

void buf_escape_csv(struct buf *b, const void *text, size_t size)
{
	const u8 *s = text;
	size_t first = 0;
	bool quoted = false;

	for (size_t i = 0; i < size && !quoted; i++)
		quoted = s[i] == ',' || !is_plain(s[i], STYLE_CSV);
	while (first < size && (s[first] == ' ' || s[first] == '\n'))
		first++;

	if (quoted)
		buf_putc(b, '"');
	if (first < size && s[first] && strchr("=+-@\t\r", s[first]))
		buf_putc(b, '\'');
	escape(b, s, size, STYLE_CSV);
	if (quoted)
		buf_putc(b, '"');
}

void buf_valid_utf8(struct buf *b, const void *text, size_t size)
{
	const u8 *s = text;
	size_t start = 0;

	for (size_t at = 0, length; at < size; at += MAX(length, 1)) {
		length = s[at] < 0x80 ? 1 : utf8_length(s + at, size - at);
		if (!length) {
			buf_append(b, s + start, at - start);
			buf_puts(b, "\xef\xbf\xbd");
			start = at + 1;
		}
	}
	if (start < size)
		buf_append(b, s + start, size - start);
}

void buf_hex_bytes(struct buf *b, const void *bytes, size_t size)
{
	const u8 *s = bytes;
	size_t done = 0;

	for (; done + 8 <= size; done += 8)
		buf_commit(b, put_hex_digits(buf_reserve(b, DIGITS_MAX),
					     load_u64(s + done, !HOST_IS_BIG_ENDIAN), 16));
	if (done == size)
		return;

	u64 last = 0;

	for (size_t i = done; i < size; i++)
		last = last << 8 | s[i];
	buf_commit(b, put_hex_digits(buf_reserve(b, DIGITS_MAX), last,
				     2 * (unsigned int)(size - done)));
}
