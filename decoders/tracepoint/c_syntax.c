// SPDX-License-Identifier: GPL-2.0-only
#include "tracepoint/c_syntax.h"

#define LONG_SIZED 0

/* The names are separated by spaces. The kernel also spells many with "__" in front. */
static const struct {
	struct c_type type;
	const char *names;
} named_types[] = {
	{ { 1, false }, "char u8 uint8_t u_char bool _Bool blk_status_t" },
	{ { 1, true }, "s8 int8_t" },
	{ { 2, false }, "u16 uint16_t le16 be16 umode_t" },
	{ { 2, true }, "short s16 int16_t" },
	{ { 4, false }, "u32 uint32_t le32 be32 uint enum gfp_t dev_t uid_t gid_t fmode_t" },
	{ { 4, true }, "s32 int32_t pid_t clockid_t" },
	{ { 8, false }, "u64 uint64_t le64 be64 sector_t" },
	{ { 8, true }, "s64 int64_t loff_t ktime_t" },
	{ { LONG_SIZED, false }, "size_t ulong uintptr_t cpumask_t" },
	{ { LONG_SIZED, true }, "ssize_t" },
};

struct span take_word(const char **text)
{
	const char *start = skip_space(*text);

	for (*text = start; is_word_char(**text);)
		++*text;
	return (struct span){ (const u8 *)start, (size_t)(*text - start) };
}

bool take_text(const char **text, const char *expected)
{
	size_t length = strlen(expected);

	*text = skip_space(*text);
	if (strncmp(*text, expected, length) != 0)
		return false;
	*text += length;
	return true;
}

bool take_decimal(const char **text, u32 *value)
{
	struct span word = take_word(text);
	u64 sum = 0;

	for (size_t i = 0; i < word.size; i++) {
		sum = sum * 10 + word.data[i] - '0';
		if (!is_digit((char)word.data[i]) || sum > UINT32_MAX)
			return false;
	}
	*value = (u32)sum;
	return word.size;
}

static bool is_listed(const char *names, struct span word)
{
	for (struct span name; (name = take_word(&names)).size;)
		if (span_same(name, word))
			return true;
	return false;
}

static void look_up(struct span word, unsigned int long_size, struct c_type *type)
{
	span_take_prefix(&word, "__");
	for (size_t i = 0; i < ARRAY_SIZE(named_types); i++) {
		if (!is_listed(named_types[i].names, word))
			continue;
		*type = named_types[i].type;
		if (type->size == LONG_SIZED)
			type->size = (u8)long_size;
		return;
	}
}

struct c_type c_type_named(const char *name, unsigned int long_size)
{
	struct c_type type = { 0 };
	bool says_signed = false, says_unsigned = false, says_int = false;
	unsigned int longs = 0;

	for (struct span word; (word = take_word(&name)).size;) {
		says_signed |= span_equals(word, "signed");
		says_unsigned |= span_equals(word, "unsigned");
		says_int |= span_equals(word, "int");
		longs += span_equals(word, "long");
		look_up(word, long_size, &type);
	}
	if (*name == '*')
		return (struct c_type){ (u8)long_size, false };
	if (longs)
		type = (struct c_type){ longs > 1 ? 8 : (u8)long_size, true };
	else if (!type.size && (says_int || says_signed || says_unsigned))
		type = C_INT;
	type.is_signed = says_signed || (type.is_signed && !says_unsigned);
	return type;
}
