/* SPDX-License-Identifier: GPL-2.0-only */
/* The little of C that formats are written in: words, and the names of integer types. */
#ifndef PTD_TRACEPOINT_C_SYNTAX_H
#define PTD_TRACEPOINT_C_SYNTAX_H

#include "base/span.h"

struct c_type {
	u8 size; /* zero if unknown */
	bool is_signed;
};

#define C_INT ((struct c_type){ 4, true })

/* `name` holds words and stars; the first other character ends it. */
struct c_type c_type_named(const char *name, unsigned int long_size);

/* As a cast would, extended to 64 bits again. The size of `type` is known. */
static inline u64 c_convert(u64 value, struct c_type type)
{
	return type.is_signed ? (u64)sign_extend(value, 8U * type.size)
			      : zero_extend(value, 8U * type.size);
}

static inline bool is_integer_size(u64 size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static inline const char *skip_space(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* Each of these skips space, and moves `*text` past what it takes. */

/* Empty if no identifier or number comes next. */
struct span take_word(const char **text);
bool take_text(const char **text, const char *expected);
bool take_decimal(const char **text, u32 *value);

#endif
