// SPDX-License-Identifier: GPL-2.0-only
#include "base/span.h"

#define SPACES " \t\r\n\v\f"

static bool is_one_of(u8 c, const char *set)
{
	return c && strchr(set, c);
}

static void skip_spaces(struct span *text)
{
	while (text->size && is_one_of(text->data[0], SPACES))
		*text = span_after(*text, 1);
}

struct span span_trim(struct span span)
{
	skip_spaces(&span);
	while (span.size && is_one_of(span.data[span.size - 1], SPACES))
		span.size--;
	return span;
}

struct span span_trim_input(struct span span)
{
	skip_spaces(&span);
	span_take_prefix(&span, BYTE_ORDER_MARK);
	return span_trim(span);
}

/* 0 to 35, or more for what is neither a digit nor a letter. */
static unsigned int digit_value(u8 c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'z' ? c - 'a' + 10U : UINT8_MAX;
}

bool span_is_name(struct span span, const char *also)
{
	for (size_t i = 0; i < span.size; i++)
		if (!is_word_char((char)span.data[i]) && !is_one_of(span.data[i], also))
			return false;
	return span.size && !span_starts_with_digit(span);
}

bool span_to_u64(struct span span, u64 *value)
{
	unsigned int base = span.size && span.data[0] == '0' ? 8 : 10;

	if (span_take_prefix(&span, "0x") || span_take_prefix(&span, "0X"))
		base = 16;
	*value = 0;
	for (size_t i = 0; i < span.size; i++) {
		unsigned int digit = digit_value(span.data[i]);

		if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	}
	return span.size;
}

bool span_to_s64(struct span span, s64 *value)
{
	bool negative = !span_take_prefix(&span, "+") && span_take_prefix(&span, "-");
	u64 magnitude;

	if (!span_to_u64(span, &magnitude) || magnitude > (u64)INT64_MAX + negative)
		return false;
	*value = (s64)(negative ? -magnitude : magnitude);
	return true;
}

static bool split_at(struct span *text, const u8 *at, struct span *after)
{
	if (!at)
		return false;

	size_t before = (size_t)(at - text->data);

	*after = span_after(*text, before + 1);
	text->size = before;
	return true;
}

bool span_split(struct span *text, char c, struct span *after)
{
	return text->size && split_at(text, memchr(text->data, c, text->size), after);
}

bool span_split_last(struct span *text, char c, struct span *after)
{
	return text->size && split_at(text, memrchr(text->data, c, text->size), after);
}

bool span_strip_suffix(struct span *text, const char *suffix)
{
	size_t size = strlen(suffix);

	if (text->size < size || !span_equals(span_after(*text, text->size - size), suffix))
		return false;
	text->size -= size;
	return true;
}

bool span_take_prefix(struct span *text, const char *prefix)
{
	if (!span_starts_with(*text, prefix))
		return false;
	*text = span_after(*text, strlen(prefix));
	return true;
}

struct span span_take_until(struct span *text, const char *stops)
{
	struct span taken = { text->data, 0 };

	while (taken.size < text->size && !is_one_of(text->data[taken.size], stops))
		taken.size++;
	if (taken.size)
		*text = span_after(*text, taken.size);
	return taken;
}

bool span_take_word(struct span *text, struct span *word)
{
	skip_spaces(text);
	*word = span_take_until(text, SPACES);
	return word->size;
}

bool span_take_line(struct span *text, struct span *line, unsigned int *number)
{
	while (text->size) {
		span_take_prefix(text, BYTE_ORDER_MARK);
		*line = span_trim(span_take_until(text, "\r\n"));
		span_take_prefix(text, "\r");
		span_take_prefix(text, "\n");
		++*number;
		if (line->size)
			return true;
	}
	return false;
}
