/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * JSON values. Members are written with a comma before them, so an object starts with its
 * `kind`, or with json_field(), and has no state.
 */
#ifndef PTD_OUTPUT_JSON_H
#define PTD_OUTPUT_JSON_H

#include "base/escape.h"
#include "base/field.h"

/* `key` is a string literal that needs no escaping. */
#define put_json_key(out, key) put_literal(out, ",\"" key "\":")
#define json_key(b, key) buf_append(b, ",\"" key "\":", sizeof(key) + 3)

static inline char *put_json_hex(char *out, u64 value)
{
	return put_literal(put_hex(put_literal(out, "\"0x"), value), "\"");
}

#define JSON_MEMBER_MAX (64 + DIGITS_MAX)
#define json_member(b, key, put, value) \
	buf_commit(b, put(put_json_key(buf_reserve(b, JSON_MEMBER_MAX), key), value))
#define json_unsigned(b, key, value) json_member(b, key, put_unsigned, value)
#define json_signed(b, key, value) json_member(b, key, put_signed, value)
#define json_hex(b, key, value) json_member(b, key, put_json_hex, value)
#define json_bool(b, key, value) (json_key(b, key), buf_puts(b, (value) ? "true" : "false"))

static inline void json_known(struct buf *out, bool is_known, u64 value)
{
	if (is_known)
		buf_unsigned(out, value);
	else
		buf_puts(out, "null");
}

/* NULL becomes null. */
#define json_string(b, key, text) (json_key(b, key), json_string_value(b, text))
void json_string_value(struct buf *b, const char *text);

/* The value of a field. Bytes become a string of hexadecimal digits. */
void json_field(struct buf *b, const struct ptd_field *field);

/* An object with a member for each field. */
void json_fields(struct buf *b, const struct field_list *list);

#endif
